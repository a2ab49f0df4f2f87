// What `measure` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/cost/cost.h"

namespace unheap {

class Output;

enum class MeasuredTier : uint8_t { First, Optimized, Steady, Mono };

// The bytes of several warmed-up calls, or why there are none.
struct Reading {
    uint64_t least = 0, most = 0;
    std::string problem;     // Continues a sentence that starts with the method's name.
    bool is_unfit = false;   // The problem is that it cannot be called with these arguments.
    bool is_settled = true;  // False where calls were too slow to reach the steady state.
};

struct TierReading {
    MeasuredTier tier;
    Reading reading;
    std::optional<ByteBounds> predicted;  // None for the steady state, which depends on the run.
    std::optional<Reading> after_optimize;
};

struct MeasuredMethod {
    const MethodDef* method;
    std::string runtime;
    std::vector<TierReading> tiers;

    // The first reading of the method as it is that has a problem, or null.
    const Reading* failure() const;
};

void write_measure_text(Output& output, std::span<const MeasuredMethod> methods);
void write_measure_json(Output& output, std::span<const MeasuredMethod> methods);

}  // namespace unheap
