# Bundles every shared library that unheap needs but the C library, with the terms of all that it is built from.
cmake_policy(VERSION 3.25)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${unheap} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

set(used_files /usr/include/CLI/App.hpp /usr/include/boost/version.hpp /usr/include/rapidjson/writer.h
               /usr/include/toml++/toml.h /usr/include/utf8cpp/utf8.h)
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(INSTALL DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/unheap TYPE FILE RENAME ${name} FILES ${real})
  # Debian lists some libraries under /lib, and others under /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${real})
  list(APPEND used_files ${pattern})
endforeach()

# Debian keeps each package's terms in one known place.
execute_process(COMMAND dpkg-query --search ${used_files} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX REPLACE ":[^\n]*\n" ";" packages "${owners}")
list(REMOVE_DUPLICATES packages)
set(notices "unheap is built from, or bundles, these Debian packages; `apt-get source` gives their source.\n")
foreach(package ${packages})
  if(EXISTS /usr/share/doc/${package}/copyright)
    execute_process(COMMAND dpkg-query --show ${package} OUTPUT_VARIABLE version)
    file(READ /usr/share/doc/${package}/copyright terms)
    string(APPEND notices "\n======== ${version}\n${terms}")
  endif()
endforeach()
cmake_path(REPLACE_FILENAME unheap src/page/node_modules OUTPUT_VARIABLE npm_folder)
file(GLOB npm_packages RELATIVE ${npm_folder} ${npm_folder}/[a-z]*)
foreach(package ${npm_packages})
  file(READ ${npm_folder}/${package}/LICENSE terms)
  string(APPEND notices "\n======== ${package}, from npm, in HTML reports\n\n${terms}")
endforeach()

cmake_path(REPLACE_FILENAME unheap generated/THIRD-PARTY-NOTICES OUTPUT_VARIABLE generated)
file(WRITE ${generated} "${notices}")
file(INSTALL ${generated} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/unheap)
