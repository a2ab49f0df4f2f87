#include "support/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "support/error.h"

namespace unheap {

TemporaryFolder::TemporaryFolder() {
    std::error_code error;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (error) fail("the folder for temporary files, which TMPDIR names, cannot be used: {}", error.message());
    path_ = std::filesystem::absolute(parent / "unheap-XXXXXX").string();
    if (mkdtemp(path_.data()) == nullptr) {
        fail("{}: cannot make a folder there: {}", parent.string(), std::generic_category().message(errno));
    }
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace unheap
