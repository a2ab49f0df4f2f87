#include "harness/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/folders.h"
#include "support/mapped_file.h"

namespace unheap::test {
namespace {

std::string make_folder_like(std::string pattern) {
    if (mkdtemp(pattern.data()) == nullptr) fail("{}: cannot be made", pattern);
    return pattern;
}

}  // namespace

std::string fixture_path(std::string_view relative) {
    return std::filesystem::path(project_path("tests/fixtures")) / relative;
}

const std::string& scratch_root() {
    static const std::string root =
        make_folder_like(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "unheap-test-XXXXXX");
    return root;
}

std::string scratch_folder() { return make_folder_like(scratch_root() + "/XXXXXX"); }

std::string read_file(const std::string& path) { return std::string(MappedFile::open(path)->bytes().text()); }

bool file_exists(const std::string& path) { return std::filesystem::exists(path); }

std::string folder_of(const std::string& path) { return std::string(unheap::folder_of(path)); }

std::string copy_with_folder(const std::string& path) {
    const std::filesystem::path copy = scratch_folder();
    std::filesystem::copy(folder_of(path), copy, std::filesystem::copy_options::recursive);
    return copy / std::filesystem::path(path).filename();
}

int line_of(std::string_view fixture, std::string_view mark) {
    const std::string text = read_file(fixture_path(fixture));
    const size_t found = text.find(mark);
    if (found == std::string::npos || found != text.rfind(mark)) fail("{}: '{}' must occur once", fixture, mark);
    return 1 + static_cast<int>(std::ranges::count(std::string_view(text).substr(0, found), '\n'));
}

}  // namespace unheap::test
