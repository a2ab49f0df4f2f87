# Joins the page's files and its chart library into one text, written as the bytes of a C++ array.
# Needs SOURCE (this folder), PACKAGES (node_modules) and OUTPUT.
file(READ ${SOURCE}/page.css STYLE)
file(READ ${PACKAGES}/d3-hierarchy/LICENSE CHART_LICENCE)
file(READ ${PACKAGES}/d3-hierarchy/dist/d3-hierarchy.min.js CHART_LIBRARY)
foreach(name elements table charts details views main)
  file(READ ${SOURCE}/${name}.js part)
  string(APPEND SCRIPT "${part}\n")
endforeach()

file(READ ${SOURCE}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
file(WRITE ${OUTPUT} "#include \"report/html_template.h\"

static const unsigned char page_bytes[] = {${page}};

std::string_view unheap::html_template() { return {reinterpret_cast<const char*>(page_bytes), sizeof(page_bytes)}; }
")
