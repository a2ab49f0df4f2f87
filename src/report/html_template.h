#pragma once

#include <string_view>

namespace unheap {

// The whole page, with %DATA% where its JSON goes. The build makes it from the files in report/page.
std::string_view html_template();

}  // namespace unheap
