#pragma once

#include <string>

namespace unheap {

// A Unicode text file as UTF-8, without a byte order mark. Fails with the path and the cause.
std::string read_text_file(const std::string& path);

}  // namespace unheap
