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
    int older_runtime = 0;              // 8 or 9, in place of .NET 10.
    bool checks_bounds = true, counts_removals = true;
};

// Any twelve seeds in a row cover all the setups. .NET 10 stands in for an older one that is not installed.
TrialSetup setup_for_seed(uint32_t seed);
// ".NET 9, optimized tier, two assemblies"
std::string describe(const TrialSetup& setup);

enum class FaultKind : uint8_t { Behaviour, Verifier, Bounds };

struct TrialFault {
    FaultKind kind;
    std::string description;
};

struct TrialResult {
    std::string program;                  // As it was compiled.
    std::map<size_t, TrialFault> faults;  // The first of each case.
    std::vector<size_t> discarded;        // Cases that crash or hang as they were written.
    std::map<std::string, int> removals;  // By pass.
    int over_budget = 0;  // Removals that were withdrawn, and so not tried, as the program is too large.
    int measured_calls = 0, calls_with_maximum = 0;
};

TrialResult run_trial(const std::vector<std::string>& cases, const TrialSetup& setup);

// A smaller text with a fault of the same kind.
std::string shrink_case(const RandomCase& failing, FaultKind kind, TrialSetup setup);

}  // namespace unheap::test
