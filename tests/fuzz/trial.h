// Compiles many cases into one program, optimizes it, and compares what the runtimes do before and after.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fuzz/grammar.h"
#include "harness/harness.h"

namespace unheap::test {

struct TrialSetup {
    Host host = Host::FirstTier;  // Runs the original. On .NET, the optimized program runs in both tiers.
    bool debug = false;
    bool has_separate_library = false;  // The types that the cases use are then public, and in another assembly.
    bool checks_bounds = true;
};

// Any eight seeds in a row cover all the setups.
TrialSetup setup_for_seed(uint32_t seed);

enum class FaultKind : uint8_t { Behaviour, Verifier, Bounds };

struct TrialFault {
    FaultKind kind;
    std::string description;
};

struct TrialResult {
    std::map<size_t, TrialFault> faults;  // The first of each case.
    std::vector<size_t> discarded;        // Cases that crash or hang as they were written.
    std::map<std::string, int> removals;  // By pass.
    int measured_calls = 0, calls_with_maximum = 0;
    int calls_below_minimum = 0;  // The JIT removed more than the model knows.
};

TrialResult run_trial(const std::vector<std::string>& cases, const TrialSetup& setup);

// A smaller text with a fault of the same kind.
std::string shrink_case(const RandomCase& failing, FaultKind kind, TrialSetup setup);

}  // namespace unheap::test
