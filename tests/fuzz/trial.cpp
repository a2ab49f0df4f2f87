#include "fuzz/trial.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "support/error.h"
#include "support/folders.h"

namespace unheap::test {
namespace {

constexpr size_t no_case = SIZE_MAX;
constexpr int max_shrinking_rounds = 4;

// What Runner.cs prints of one call.
struct ObservedCall {
    int64_t bytes;  // -1 where it was not measured.
    std::string trace;
};

struct ObservedCase {
    std::vector<ObservedCall> calls;
    int64_t depth = 0;  // That its recursion would reach; 0 where it has none.
    std::string crash;
};

size_t case_named_in(const std::string& text) {
    const size_t found = text.find("Case");
    return found != std::string::npos && std::isdigit(text[found + 4]) != 0 ? std::stoul(text.substr(found + 4))
                                                                            : no_case;
}

// With the class library of the setup's runtime, unless the point is that it sees a newer one.
std::string ask_unheap(const Words& arguments, const TrialSetup& setup) {
    Environment environment;
    if (setup.older_runtime != 0 && setup.pack.empty())
        environment = {{"DOTNET_ROOT", older_dotnet_root(setup.older_runtime)}};
    ProcessResult result = run_unheap(arguments, environment);
    if (result.status > 1) fail("unheap {} failed: {}", arguments.front(), result.errors);
    return std::move(result.output);
}

// After a crash, the program is started again with the next case.
std::vector<ObservedCase> observe(Host host, int older_runtime, const std::string& program, size_t count,
                                  size_t first = 0) {
    std::vector<ObservedCase> cases(count);
    for (size_t next = first; next < count;) {
        const ProcessResult result = run_program(host, program, {std::to_string(next), std::to_string(count)},
                                                 is_mono(host) ? 0 : older_runtime);
        std::istringstream lines(result.output);
        for (std::string line; std::getline(lines, line);) {
            if (line == "done") ++next;
            if (line.starts_with("depth ")) cases[next].depth = std::stoll(line.substr(6));
            if (line.starts_with("call "))
                cases[next].calls.push_back({std::stoll(line.substr(5)), line.substr(line.find(' ', 5))});
        }
        if (next < count)
            cases[next++].crash = fmt::format("status {}: {}", result.status, result.errors.substr(0, 400));
    }
    return cases;
}

std::string first_difference(const ObservedCase& before, const ObservedCase& after) {
    if (!after.crash.empty()) return "crashed with " + after.crash;
    for (size_t call = 0; call < before.calls.size(); ++call) {
        const std::string &expected = before.calls[call].trace, &found = after.calls.at(call).trace;
        if (expected != found) return fmt::format("\n  before:{}\n  after: {}", expected, found);
    }
    return {};
}

std::string first_growth(const ObservedCase& before, const ObservedCase& after) {
    for (size_t call = 0; call < std::min(before.calls.size(), after.calls.size()); ++call) {
        const ObservedCall &old = before.calls[call], &now = after.calls[call];
        if (old.bytes >= 0 && now.bytes > old.bytes)
            return fmt::format("{} bytes became {}:{}", old.bytes, now.bytes, old.trace);
    }
    return {};
}

// After any edit of a method, the JIT may choose to save one more register, which makes the frame 16 bytes larger.
std::string loss_of_depth(const ObservedCase& before, const ObservedCase& after) {
    if (before.depth == 0 || after.depth == 0) return "";
    const auto bytes_per_level = [](const ObservedCase& observed) {
        return (1 << 20) / static_cast<double>(observed.depth);
    };
    // The first levels, which run rewritten, may take a few hundredths of the stack besides.
    const bool is_lost =
        10 * after.depth < 9 * before.depth && bytes_per_level(after) > 1.03 * (bytes_per_level(before) + 16);
    return is_lost ? fmt::format("a recursion of {} levels now ends at {}", before.depth, after.depth) : "";
}

void compare_on(Host host, const TrialSetup& setup, const std::string& original, const std::string& optimized,
                const std::vector<ObservedCase>& before, TrialResult& result) {
    const std::vector<ObservedCase> after = observe(host, setup.older_runtime, optimized, before.size());
    for (size_t number = 0; number < before.size(); ++number) {
        const auto alone = [&](const std::string& program) {
            return observe(host, setup.older_runtime, program, number + 1, number).back();
        };
        const auto fault = [&](FaultKind kind, const std::string& text) {
            if (!text.empty())
                result.faults.insert({number, {kind, fmt::format("{}: {}", describe(host), text), host}});
        };
        const ObservedCase& expected = before[number];
        const std::string difference = expected.crash.empty() ? first_difference(expected, after[number]) : "";
        // Where the original meets a fault of the runtime's own, it differs between runs, or between that runtime's
        // tiers.
        const auto varies_on = [&](Host other) {
            return is_mono(other) == is_mono(host) &&
                   !first_difference(expected, observe(other, setup.older_runtime, original, number + 1, number).back())
                        .empty();
        };
        if (!expected.crash.empty() || (!difference.empty() && std::ranges::any_of(hosts_of(setup), varies_on))) {
            result.discarded.insert(number);
            continue;
        }
        fault(FaultKind::Behaviour, difference);
        if (!difference.empty() || result.faults.contains(number)) continue;
        result.compared_recursions += expected.depth != 0 && after[number].depth != 0 ? 1 : 0;
        fault(FaultKind::Depth, loss_of_depth(expected, after[number]));
        // The runtime grows its own tables at random moments, so it has to happen twice.
        if (!first_growth(expected, after[number]).empty())
            fault(FaultKind::Allocation, first_growth(expected, alone(optimized)));
    }
}

int count_cuts(const std::string& program, const TrialSetup& setup) {
    const std::string listing = ask_unheap({"il", program}, setup);
    int count = 0;
    for (const char* call : {"String::Substring", "String::Trim", "String::Remove", "String::Split"}) {
        for (size_t at = 0; (at = listing.find(call, at)) != std::string::npos; ++at) ++count;
    }
    return count;
}

std::string optimize_cases(const std::string& program, const TrialSetup& setup, TrialResult& result) {
    const auto optimize = [&](const std::string& folder, Words words) {
        words.insert(words.begin(),
                     {"optimize", test::folder_of(program), "--output", folder, "--exclude", "Runner::*"});
        return ask_unheap(words, setup);
    };
    const std::string folder = scratch_folder() + "/optimized", optimized = join_path(folder, file_name_of(program));
    const Json report = parse_json(optimize(folder, {"--format", "json", "--why-not"}));
    result.over_budget = static_cast<int>(report["left"].where("reason", "the assembly would grow too much").size());
    for (const Json& removed : report["removed"]) {
        if (case_named_in(removed["method"].text()) != no_case) ++result.removals[removed["pass"].text()];
    }
    for (const Json& assembly : report["assemblies"]) {
        for (const Json& fault : assembly["faults"]) {
            result.faults.insert({case_named_in(fault.text()), {FaultKind::Verifier, fault.text()}});
        }
    }
    // A report lists each site under the method that has it in the input, and this pass works only on clones.
    if (setup.counts_removals) {
        optimize(folder + "-less", {"--skip", "local-slices"});
        result.removals["local-slices"] +=
            count_cuts(join_path(folder + "-less", file_name_of(program)), setup) - count_cuts(optimized, setup);
    }
    return optimized;
}

void check_bounds(const std::string& program, const TrialSetup& setup, const std::vector<ObservedCase>& observed,
                  TrialResult& result) {
    const Json report =
        parse_json(ask_unheap({"explain", test::folder_of(program), "--method", "Case*.Subject::Run", "--depth", "0",
                               "--format", "json", "--tier", setup.host == Host::FirstTier ? "first" : "optimized"},
                              setup));
    for (const Json& method : report["methods"]) {
        if (!method["method"].text().ends_with("Subject::Run")) continue;
        const size_t number = case_named_in(method["method"].text());
        const Json &least = method["min_bytes"], &most = method["max_bytes"];
        const auto is_outside = [&](const ObservedCall& call) {
            return call.bytes >= 0 &&
                   (call.bytes < least.integer() || (!most.is_null() && call.bytes > most.integer()));
        };
        const std::vector<ObservedCall>& calls = observed.at(number).calls;
        const auto measured =
            static_cast<int>(std::ranges::count_if(calls, [](const auto& call) { return call.bytes >= 0; }));
        result.measured_calls += measured;
        result.calls_with_maximum += most.is_null() ? 0 : measured;
        if (std::ranges::none_of(calls, is_outside)) continue;
        // The runtime grows its own tables at random moments, so it has to happen twice.
        const ObservedCase again = observe(setup.host, setup.older_runtime, program, number + 1).back();
        const auto outside = std::ranges::find_if(again.calls, is_outside);
        if (outside == again.calls.end()) continue;
        const std::string description = fmt::format("{} bytes, where explain says {} to {}:{}", outside->bytes,
                                                    least.text(), most.text(), outside->trace);
        result.faults.insert({number, {FaultKind::Bounds, description}});
    }
}

// The positions of those texts that show the fault.
std::vector<size_t> still_failing(const std::vector<std::string>& texts, FaultKind kind, const TrialSetup& setup) {
    std::vector<size_t> failing;
    if (texts.empty()) return failing;
    for (const auto& [number, fault] : run_trial(texts, setup).faults) {
        if (fault.kind == kind && number != no_case) failing.push_back(number);
    }
    return failing;
}

}  // namespace

TrialResult run_trial(const std::vector<std::string>& cases, const TrialSetup& setup) {
    TrialResult result{.program = compile_cases(cases, setup)};
    std::string original = result.program, optimized = optimize_cases(original, setup, result);
    if (setup.trims) {
        original = trimmed_copy(original, cases);
        optimized = trimmed_copy(optimized, cases);
    }
    for (const Host host : hosts_of(setup)) {
        const std::vector<ObservedCase> before = observe(host, setup.older_runtime, original, cases.size());
        compare_on(host, setup, original, optimized, before, result);
        if (setup.checks_bounds && host == setup.host) check_bounds(original, setup, before, result);
    }
    return result;
}

// Compiling is what takes time, so a round tries all single steps in one program, and in a second one ever longer runs
// of the steps that kept the fault.
std::string shrink_case(const RandomCase& failing, const TrialFault& fault, TrialSetup setup) {
    const FaultKind kind = fault.kind;
    setup.only_host = fault.host.value_or(setup.host);
    setup.checks_bounds = kind == FaultKind::Bounds;
    setup.counts_removals = false;
    // The trimmer is slow, and most faults show without it.
    if (std::exchange(setup.trims, false)) setup.trims = still_failing({failing.text}, kind, setup).empty();
    std::vector<bool> taken(failing.expansions.size());
    for (int round = 0; round < max_shrinking_rounds; ++round) {
        const std::string current = simplified_text(failing, taken);
        std::vector<std::string> texts;
        std::vector<size_t> steps;
        for (size_t step = 0; step < taken.size(); ++step) {
            std::vector<bool> tried = taken;
            tried[step] = true;
            std::string text = simplified_text(failing, tried);
            if (text.empty() || text.size() + 3 >= current.size()) continue;
            texts.push_back(std::move(text));
            steps.push_back(step);
        }
        std::vector<size_t> harmless = still_failing(texts, kind, setup);
        if (harmless.empty()) break;
        std::ranges::stable_sort(harmless, {}, [&](size_t position) { return texts[position].size(); });

        std::vector<std::vector<bool>> runs;
        texts.clear();
        for (std::vector<bool> tried = taken; const size_t position : harmless) {
            tried[steps[position]] = true;
            std::string text = simplified_text(failing, tried);
            if (!texts.empty() && text == texts.back()) continue;
            texts.push_back(std::move(text));
            runs.push_back(tried);
        }
        const std::vector<size_t> good_runs = still_failing(texts, kind, setup);
        taken = runs[good_runs.empty() ? 0 : good_runs.back()];
    }
    return simplified_text(failing, taken);
}

}  // namespace unheap::test
