// Text that is a list of words or columns.
#pragma once

#include <algorithm>
#include <string_view>

namespace unheap {

// `words` are separated by spaces.
constexpr bool lists_word(std::string_view words, std::string_view word) {
    if (word.empty()) return false;
    for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
        const size_t end = at + word.size();
        if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
    }
    return false;
}

// Takes the text before the next `separator` off the front, and trims it.
inline std::string_view take_until(std::string_view& text, char separator) {
    const size_t end = std::min(text.find(separator), text.size());
    std::string_view taken = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    taken.remove_prefix(std::min(taken.find_first_not_of(' '), taken.size()));
    return taken.substr(0, taken.find_last_not_of(" \r") + 1);
}

}  // namespace unheap
