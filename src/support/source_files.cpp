#include "support/source_files.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/text_file.h"

namespace unheap {
namespace {

// A PDB can name any file on the machine, and a report must not quote from those that are not source code.
bool is_source_file(std::string_view path) {
    constexpr std::array<std::string_view, 10> endings = {".cs", ".csx",   ".vb",     ".fs",   ".fsx",
                                                          ".il", ".razor", ".cshtml", ".xaml", ".tt"};
    return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

std::vector<std::string_view> split_source_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(end);
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
    }
    return lines;
}

}  // namespace

std::span<const std::string_view> SourceFiles::lines_of(std::string_view path) const {
    if (!is_source_file(path)) return {};
    const std::scoped_lock guard(lock_);
    auto found = files_.find(path);
    if (found == files_.end()) {
        found = files_.try_emplace(std::string(path)).first;
        try {
            found->second.text = read_text_file(found->first);
            found->second.lines = split_source_lines(found->second.text);
        } catch (const Error&) {
            return {};  // Built on another machine, most likely. The report does without the text.
        }
    }
    return found->second.lines;
}

uint32_t SourceFiles::find_line(std::string_view path, const std::function<bool(std::string_view)>& matches) const {
    const auto lines = lines_of(path);
    const auto found = std::ranges::find_if(lines, matches);
    return found != lines.end() ? static_cast<uint32_t>(found - lines.begin()) + 1 : 0;
}

std::string_view SourceFiles::line(std::string_view path, uint32_t number) const {
    if (number == 0) return {};
    const auto lines = lines_of(path);
    return number <= lines.size() ? lines[number - 1] : std::string_view();
}

std::string_view SourceFiles::trimmed_line(std::string_view path, uint32_t number) const {
    std::string_view text = line(path, number);
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace unheap
