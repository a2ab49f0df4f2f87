#pragma once

#include <string>

namespace unheap {

// A new folder that only this user can enter. It is removed, with all that it holds, when the object dies.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    // Absolute.
    const std::string& path() const { return path_; }

private:
    std::string path_;
};

}  // namespace unheap
