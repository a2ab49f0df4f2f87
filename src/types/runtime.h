#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace unheap {

// The runtime whose layout and JIT are modelled. Mono also stands for IL2CPP.
enum class Runtime : uint8_t { Net10, Net9, Net8, Mono };

constexpr std::array<std::string_view, 4> runtime_names = {"net10", "net9", "net8", "mono"};

constexpr std::string_view name_of(Runtime runtime) { return runtime_names[static_cast<size_t>(runtime)]; }

// The JIT's quick first compilation of a method, or the optimizing one that hot methods get later.
enum class Tier : uint8_t { First, Optimized };

constexpr std::array<std::string_view, 2> tier_names = {"first", "optimized"};

constexpr std::string_view name_of(Tier tier) { return tier_names[static_cast<size_t>(tier)]; }

}  // namespace unheap
