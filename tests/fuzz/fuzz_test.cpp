// UNHEAP_FUZZ_SEEDS=FIRST-LAST and UNHEAP_FUZZ_CASES=N choose the programs; UNHEAP_FUZZ_SHRINK=N says how many faults
// of each are made smaller.
#include <fmt/core.h>

#include <algorithm>

#include "fuzz/trial.h"

namespace unheap::test {
namespace {

std::string fuzz_setting(const char* name, const char* fallback) {
    const std::string value = environment_variable(name);
    return value.empty() ? fallback : value;
}

struct FuzzTotals {
    int cases = 0, methods = 0, discarded = 0, measured_calls = 0, calls_with_maximum = 0, calls_below_minimum = 0;
    std::map<std::string, int> removals;
};

void fuzz_seed(const Grammar& grammar, uint32_t seed, FuzzTotals& totals) {
    const TrialSetup setup = setup_for_seed(seed);
    std::vector<RandomCase> cases(std::stoul(fuzz_setting("UNHEAP_FUZZ_CASES", "100")));
    std::vector<std::string> texts;
    for (uint32_t number = 0; number < cases.size(); ++number) {
        cases[number] = random_case(grammar, seed, number, setup.host == Host::Mono);
        texts.push_back(cases[number].text);
    }
    const TrialResult result = run_trial(texts, setup);

    int left_to_shrink = std::stoi(fuzz_setting("UNHEAP_FUZZ_SHRINK", "1"));
    for (const auto& [number, fault] : result.faults) {
        std::string text;
        if (number < cases.size())
            text = left_to_shrink-- > 0 ? shrink_case(cases[number], fault.kind, setup) : texts[number];
        ADD_FAILURE() << fmt::format("seed {}, case {}: {}\n{}", seed, number, fault.description, text);
    }
    for (size_t number = 0; number < cases.size(); ++number) {
        const bool is_discarded = std::ranges::count(result.discarded, number) != 0;
        ++(is_discarded ? totals.discarded : totals.cases);
        totals.methods += is_discarded ? 0 : cases[number].methods;
    }
    for (const auto& [pass, count] : result.removals) totals.removals[pass] += count;
    totals.calls_below_minimum += result.calls_below_minimum;
    totals.measured_calls += result.measured_calls;
    totals.calls_with_maximum += result.calls_with_maximum;
}

TEST(RandomPrograms, BehaveTheSameWhenOptimized) {
    const Grammar grammar = read_grammar(fixture_path("fuzz"));
    const std::string seeds = fuzz_setting("UNHEAP_FUZZ_SEEDS", "1-3");
    FuzzTotals totals;
    for (auto seed = std::stoul(seeds); seed <= std::stoul(seeds.substr(seeds.find('-') + 1)); ++seed) {
        fuzz_seed(grammar, static_cast<uint32_t>(seed), totals);
    }
    fmt::print("{} cases with {} methods; {} discarded\n", totals.cases, totals.methods, totals.discarded);
    fmt::print("{} calls measured; {} have a maximum, {} are below their minimum\n", totals.measured_calls,
               totals.calls_with_maximum, totals.calls_below_minimum);
    for (const auto& [pass, count] : totals.removals) fmt::print("{:8} removed by {}\n", count, pass);
    // Programs that no pass touches would prove nothing.
    EXPECT_GT(totals.removals["stack"], totals.cases / 2);
    EXPECT_LE(totals.calls_below_minimum, totals.measured_calls / 25);
    EXPECT_LT(totals.discarded, totals.cases / 20 + 1);
}

}  // namespace
}  // namespace unheap::test
