#include "support/glob.h"

#include <optional>

namespace unheap {
namespace {

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// How many bytes at the start of `text` one pattern character other than `*` takes; 0 where it does not match.
size_t glob_step(char wanted, std::string_view text, bool dot_is_any_separator) {
    if (wanted == '?') {
        size_t length = 1;
        while (length < text.size() && continues_a_character(text[length])) ++length;
        return length;
    }
    if (wanted == '.' && dot_is_any_separator) {
        if (text.starts_with("::")) return 2;
        if (text.starts_with('+')) return 1;
    }
    return text.starts_with(wanted) ? 1 : 0;
}

// Only the last star is ever retried, which bounds the work by the product of the two lengths.
bool glob_matches_whole(std::string_view pattern, std::string_view text, bool dot_is_any_separator) {
    std::optional<std::string_view> pattern_after_star;
    std::string_view text_after_star;
    while (!text.empty()) {
        if (pattern.starts_with('*')) {
            pattern.remove_prefix(1);
            pattern_after_star = pattern;
            text_after_star = text;
        } else if (const size_t taken = pattern.empty() ? 0 : glob_step(pattern[0], text, dot_is_any_separator)) {
            pattern.remove_prefix(1);
            text.remove_prefix(taken);
        } else if (pattern_after_star) {
            text_after_star.remove_prefix(1);
            pattern = *pattern_after_star;
            text = text_after_star;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view text) { return glob_matches_whole(pattern, text, false); }

bool method_glob_matches(std::string_view pattern, std::string_view method) {
    while (!glob_matches_whole(pattern, method, true)) {
        const size_t separator = method.find_first_of(".+:");
        if (separator == std::string_view::npos) return false;
        method.remove_prefix(separator + 1);
    }
    return true;
}

}  // namespace unheap
