// The text of the source lines that PDBs point to.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace unheap {

// Reads each file once. Threads may share it.
class SourceFiles {
public:
    // As UTF-8, without its line break, and not yet printable. Empty where the file or the line is not there.
    std::string_view line(std::string_view path, uint32_t number) const;
    // The same without the white space around it.
    std::string_view trimmed_line(std::string_view path, uint32_t number) const;
    // The number of the first line that `matches`; 0 where there is none.
    uint32_t find_line(std::string_view path, const std::function<bool(std::string_view)>& matches) const;

private:
    std::span<const std::string_view> lines_of(std::string_view path) const;

    struct File {
        std::string text;
        std::vector<std::string_view> lines;
    };

    mutable std::mutex lock_;
    mutable std::map<std::string, File, std::less<>> files_;
};

}  // namespace unheap
