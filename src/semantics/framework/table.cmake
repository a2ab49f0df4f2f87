# The table of framework members is compiled into the program as text.
file(GLOB table_parts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.txt)
set(table_embedded ${CMAKE_CURRENT_BINARY_DIR}/framework_table_text.cpp)
add_custom_command(
  OUTPUT ${table_embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${table_embedded} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${table_parts} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  COMMENT "Embedding the table of framework members"
  VERBATIM)
target_sources(unheap_semantics PRIVATE ${table_embedded})
set_source_files_properties(${table_embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
