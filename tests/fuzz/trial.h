// Compiles many cases into one program, optimizes it, and compares what the runtimes do before and after.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fuzz/setup.h"

namespace unheap::test {

enum class FaultKind : uint8_t { Behaviour, Verifier, Bounds, Allocation, Depth };

struct TrialFault {
    FaultKind kind;
    std::string description;
    std::optional<Host> host;  // That showed it, if it took a run.
};

struct TrialResult {
    std::string program;                  // As it was compiled.
    std::map<size_t, TrialFault> faults;  // The first of each case.
    std::set<size_t> discarded;           // Cases that crash or hang as they were written.
    std::map<std::string, int> removals;  // By pass.
    int over_budget = 0;  // Removals that were withdrawn, and so not tried, as the program is too large.
    int measured_calls = 0, calls_with_maximum = 0, compared_recursions = 0;
};

TrialResult run_trial(const std::vector<std::string>& cases, const TrialSetup& setup);

// A smaller text with a fault of the same kind.
std::string shrink_case(const RandomCase& failing, const TrialFault& fault, TrialSetup setup);

}  // namespace unheap::test
