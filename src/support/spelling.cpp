#include "support/spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/folders.h"

namespace unheap {

size_t edit_distance(std::string_view first, std::string_view second) {
    const std::string target = lower_case(second);
    std::vector<size_t> row(target.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char letter : lower_case(first)) {
        size_t diagonal = row[0]++;
        for (size_t at = 1; at < row.size(); ++at) {
            const size_t replaced = diagonal + (letter == target[at - 1] ? 0 : 1);
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

std::string spelling_hint(std::string_view word, std::span<const std::string_view> known) {
    const auto distance = [&](std::string_view candidate) { return edit_distance(word, candidate); };
    const auto nearest = std::ranges::min_element(known, {}, distance);
    if (nearest != known.end() && distance(*nearest) <= std::max<size_t>(2, nearest->size() / 2)) {
        return "; did you mean '" + std::string(*nearest) + "'?";
    }
    std::string hint = "; expected one of";
    for (const std::string_view candidate : known) {
        hint.append(hint.ends_with(" of") ? " " : ", ").append(candidate);
    }
    return hint;
}

}  // namespace unheap
