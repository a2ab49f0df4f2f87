#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace unheap {

// Which of a method's compilations is modelled. Optimized is without PGO. Mono has only one.
enum class Tier : uint8_t { First, Optimized };

constexpr std::array<std::string_view, 2> tier_names = {"first", "optimized"};

constexpr std::string_view name_of(Tier tier) { return tier_names[static_cast<size_t>(tier)]; }

}  // namespace unheap
