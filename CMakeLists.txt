cmake_minimum_required(VERSION 3.25)
project(unheap VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

option(UNHEAP_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(UNHEAP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  # Only with the compiler that CI uses, so that another's new warning stops nobody from building.
  add_compile_options(-Werror)
endif()
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package for libzip insists on programs that are packaged separately.
find_library(LIBZIP zip REQUIRED)

include(cmake/csharp.cmake)
add_subdirectory(src)
add_subdirectory(profiler)
add_subdirectory(measure-host)
add_subdirectory(packaging)

option(BUILD_TESTING "Offer the `tests` target" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
