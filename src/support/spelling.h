#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace unheap {

// The fewest letters to insert, delete or replace to turn one word into the other, ignoring the case of ASCII letters.
size_t edit_distance(std::string_view first, std::string_view second);

// "; did you mean 'NEAREST'?" for a word that is close to a known one, and otherwise "; expected one of ...".
std::string spelling_hint(std::string_view word, std::span<const std::string_view> known);

}  // namespace unheap
