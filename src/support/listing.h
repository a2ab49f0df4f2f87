#pragma once

#include <fmt/core.h>

#include <string>

namespace unheap {

constexpr size_t max_listed_in_note = 5;

// "A, B, C, D, E and 3 more"
template <typename Names>
std::string list_a_few(const Names& names) {
    std::string text;
    size_t count = 0;
    for (const auto& name : names) {
        if (count == max_listed_in_note) return fmt::format("{} and {} more", text, names.size() - count);
        text.append(count++ == 0 ? "" : ", ").append(name);
    }
    return text;
}

}  // namespace unheap
