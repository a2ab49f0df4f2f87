#pragma once

#include <string>
#include <string_view>

#include "support/output.h"

namespace unheap::test {

// Absolute paths under the repository, under tests/fixtures, and under the build folder that holds `unheap`.
std::string project_path(std::string_view relative);
std::string fixture_path(std::string_view relative);
std::string binary_path(std::string_view relative);

// Holds all that a test program and its children write, outside the repository. It is kept if any test fails.
const std::string& scratch_root();
// A new empty folder in it.
std::string scratch_folder();

std::string read_file(const std::string& path);
bool file_exists(const std::string& path);
std::string folder_of(const std::string& path);
// Copies the folder that holds `path` to a scratch folder, and returns the file's path there.
std::string copy_with_folder(const std::string& path);

// The 1-based number of the only line of a fixture that contains `mark`.
int line_of(std::string_view fixture, std::string_view mark);

}  // namespace unheap::test
