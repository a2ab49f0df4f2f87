# The program in which `unheap measure` calls a method. It targets .NET Standard 2.0, so one file serves .NET and Mono.
find_program(DOTNET dotnet HINTS ENV DOTNET_ROOT REQUIRED)
file(REAL_PATH ${DOTNET} dotnet_program)
cmake_path(GET dotnet_program PARENT_PATH dotnet_root)
file(GLOB compilers ${dotnet_root}/sdk/*/Roslyn/bincore/csc.dll)
if(NOT compilers)
  message(FATAL_ERROR "No .NET SDK was found in ${dotnet_root}")
endif()
list(SORT compilers COMPARE NATURAL)
list(GET compilers -1 compiler)
cmake_path(SET netstandard NORMALIZE ${compiler}/../../../ref/netstandard.dll)

file(GLOB sources CONFIGURE_DEPENDS *.cs)
set(host ${PROJECT_BINARY_DIR}/unheap-measure-host.exe)
add_custom_command(OUTPUT ${host}
  COMMAND ${DOTNET} ${compiler} -nologo -noconfig -nostdlib -optimize -deterministic -warnaserror -nullable:enable
          -reference:${netstandard} -out:${host} ${sources}
  DEPENDS ${sources}
  COMMENT "Compiling the host of unheap measure"
  VERBATIM)
add_custom_target(unheap_measure_host DEPENDS ${host})

add_dependencies(unheap unheap_measure_host)
install(FILES ${host} DESTINATION lib/unheap)
