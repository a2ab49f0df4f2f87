// UNHEAP_FUZZ_SEEDS=FIRST-LAST and UNHEAP_FUZZ_CASES=N choose the programs, and UNHEAP_FUZZ_JOBS=N how many are tried
// at once. UNHEAP_FUZZ_SHRINK=N says how many faults of each are made smaller. Use many seeds rather than more
// than about 120 cases: in a larger program, the budget for growth withdraws the most intricate rewrites.
// UNHEAP_FUZZ_FIRST_CASE=N skips the cases before N, so one case can be tried alone.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "fuzz/trial.h"
#include "transform/optimize.h"

namespace unheap::test {
namespace {

std::string fuzz_setting(const char* name, const char* fallback) {
    const std::string value = environment_variable(name);
    return value.empty() ? fallback : value;
}

struct FuzzTotals {
    int cases = 0, methods = 0, discarded = 0, over_budget = 0, measured_calls = 0, calls_with_maximum = 0,
        recursions = 0;
    std::map<std::string, int> removals;
    std::map<FaultKind, int> faults;

    void add(const std::vector<RandomCase>& tried, const TrialResult& result) {
        for (size_t number = 0; number < tried.size(); ++number) {
            const bool is_discarded = result.discarded.contains(number);
            ++(is_discarded ? discarded : cases);
            methods += is_discarded ? 0 : tried[number].methods;
        }
        for (const auto& [pass, count] : result.removals) removals[pass] += count;
        for (const auto& [number, fault] : result.faults) ++faults[fault.kind];
        recursions += result.compared_recursions;
        over_budget += result.over_budget;
        measured_calls += result.measured_calls;
        calls_with_maximum += result.calls_with_maximum;
    }
};

void fuzz_seed(const Grammar& grammar, uint32_t seed, const TrialSetup& setup, FuzzTotals& totals,
               std::mutex& totals_lock) {
    std::vector<RandomCase> cases(std::stoul(fuzz_setting("UNHEAP_FUZZ_CASES", "50")));
    std::vector<std::string> texts;
    const auto first = static_cast<uint32_t>(std::stoul(fuzz_setting("UNHEAP_FUZZ_FIRST_CASE", "0")));
    for (uint32_t number = 0; number < cases.size(); ++number) {
        cases[number] = random_case(grammar, seed, first + number, themes_of(setup));
        texts.push_back(cases[number].text);
    }
    const TrialResult result = run_trial(texts, setup);

    int left_to_shrink = std::stoi(fuzz_setting("UNHEAP_FUZZ_SHRINK", "1"));
    for (const auto& [number, fault] : result.faults) {
        std::string text;
        if (number < cases.size())
            text = left_to_shrink-- > 0 ? shrink_case(cases[number], fault, setup) : texts[number];
        ADD_FAILURE() << fmt::format("seed {}, case {}: {}\n{}", seed, first + number, fault.description, text);
    }
    const std::scoped_lock guard(totals_lock);
    fmt::print("seed {} ({}): {} faults in {}\n", seed, describe(setup), result.faults.size(), result.program);
    totals.add(cases, result);
}

FuzzTotals fuzz_seeds(uint32_t first, uint32_t last) {
    const Grammar grammar = read_grammar(fixture_path("fuzz"));
    std::vector<TrialSetup> setups;
    for (uint32_t seed = first; seed <= last; ++seed) setups.push_back(setup_for_seed(seed));
    FuzzTotals totals;
    std::mutex totals_lock;
    std::atomic<uint32_t> next = first;
    std::vector<std::future<void>> jobs(std::stoul(fuzz_setting("UNHEAP_FUZZ_JOBS", "1")));
    for (std::future<void>& job : jobs) {
        job = std::async(std::launch::async, [&] {
            for (uint32_t seed = next++; seed <= last; seed = next++)
                fuzz_seed(grammar, seed, setups[seed - first], totals, totals_lock);
        });
    }
    for (std::future<void>& job : jobs) job.get();
    return totals;
}

TEST(RandomPrograms, BehaveTheSameWhenOptimized) {
    const std::string seeds = fuzz_setting("UNHEAP_FUZZ_SEEDS", "1-4");
    FuzzTotals totals = fuzz_seeds(static_cast<uint32_t>(std::stoul(seeds)),
                                   static_cast<uint32_t>(std::stoul(seeds.substr(seeds.find('-') + 1))));
    fmt::print("{} cases with {} methods; {} discarded\n", totals.cases, totals.methods, totals.discarded);
    fmt::print("{} calls measured; {} have a maximum\n", totals.measured_calls, totals.calls_with_maximum);
    fmt::print("{} cases behave differently, {} fail verification, {} are outside their bounds\n",
               totals.faults[FaultKind::Behaviour], totals.faults[FaultKind::Verifier],
               totals.faults[FaultKind::Bounds]);
    fmt::print("{} allocate more; {} lose depth, in {} recursions compared\n", totals.faults[FaultKind::Allocation],
               totals.faults[FaultKind::Depth], totals.recursions);
    fmt::print("{} removals were past the budget for growth\n", totals.over_budget);
    for (const transform::PassDescription& pass : transform::pass_descriptions()) {
        const int count = totals.removals[std::string(pass.name)];
        fmt::print("{:8} removed by {}\n", count, pass.name);
        // Programs that a pass does not touch prove nothing about it.
        EXPECT_GE(count, totals.methods / 200) << pass.name;
    }
    EXPECT_GT(totals.recursions, totals.cases / 10);
    EXPECT_LT(totals.discarded, totals.cases / 20 + 1);
}

}  // namespace
}  // namespace unheap::test
