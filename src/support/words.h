// Membership in the short lists of names that tables of framework members are made of.
#pragma once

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

}  // namespace unheap
