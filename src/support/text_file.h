#pragma once

#include <string>

namespace unheap {

// A text file as UTF-8 without a byte order mark. UTF-16 is known by its mark. Fails with the path and the cause.
std::string read_text_file(const std::string& path);

}  // namespace unheap
