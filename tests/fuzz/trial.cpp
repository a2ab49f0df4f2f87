#include "fuzz/trial.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "support/error.h"
#include "support/folders.h"

namespace unheap::test {
namespace {

constexpr size_t no_case = SIZE_MAX;
constexpr int max_shrinking_rounds = 4;

// What Runner.cs prints of one call.
struct ObservedCall {
    int64_t bytes;  // -1 where an exception was thrown.
    std::string trace;
};

struct ObservedCase {
    std::vector<ObservedCall> calls;
    std::string crash;
};

size_t case_named_in(const std::string& text) {
    const size_t found = text.find("Case");
    return found != std::string::npos && std::isdigit(text[found + 4]) != 0 ? std::stoul(text.substr(found + 4))
                                                                            : no_case;
}

std::string compile_cases(const std::vector<std::string>& cases, const TrialSetup& setup) {
    std::string source =
        "#pragma warning disable\nusing System;\nusing System.Collections;\nusing System.Collections.Generic;\n"
        "using System.Linq;\nusing System.Text;\nusing System.Threading.Tasks;\n";
    for (size_t number = 0; number < cases.size(); ++number)
        source += fmt::format("namespace Case{} {{ {} }}\n", number, cases[number]);

    CompileOptions options{.target = setup.host == Host::Mono ? Target::Mono : Target::Net, .debug = setup.debug};
    std::string library = read_file(fixture_path("fuzz/Library.cs"));
    if (setup.has_separate_library) {
        options.references = {compile_text("Library", library, options)};
    } else {
        for (size_t at = 0; (at = library.find("\npublic ", at)) != std::string::npos;)
            library.replace(at, 7, "\ninternal");
        options.more_sources = {save_source("Library.cs", library)};
    }
    options.more_sources.emplace_back("fuzz/Runner.cs");
    options.executable = true;
    return compile_text("Cases", source, options);
}

// After a crash, the program is started again with the next case.
std::vector<ObservedCase> observe(Host host, const std::string& program, size_t count, size_t first = 0) {
    std::vector<ObservedCase> cases(count);
    for (size_t next = first; next < count;) {
        const ProcessResult result = run_program(host, program, {std::to_string(next), std::to_string(count)});
        std::istringstream lines(result.output);
        for (std::string line; std::getline(lines, line);) {
            if (line == "done") ++next;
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

std::string optimize_cases(const std::string& program, TrialResult& result) {
    const std::string folder = scratch_folder() + "/optimized";
    const Json report =
        unheap_json({"optimize", test::folder_of(program), "--output", folder, "--exclude", "Runner::*"});
    for (const Json& removed : report["removed"]) {
        if (case_named_in(removed["method"].text()) != no_case) ++result.removals[removed["pass"].text()];
    }
    for (const Json& assembly : report["assemblies"]) {
        for (const Json& fault : assembly["faults"]) {
            result.faults.insert({case_named_in(fault.text()), {FaultKind::Verifier, fault.text()}});
        }
    }
    return join_path(folder, file_name_of(program));
}

void check_bounds(const std::string& program, Host host, const std::vector<ObservedCase>& observed,
                  TrialResult& result) {
    const Json report =
        unheap_json({"explain", test::folder_of(program), "--method", "Case*.Subject::Run", "--depth", "0", "--runtime",
                     host == Host::Mono ? "mono" : "net10", "--tier", host == Host::FirstTier ? "first" : "optimized"});
    for (const Json& method : report["methods"]) {
        if (!method["method"].text().ends_with("Subject::Run")) continue;
        const size_t number = case_named_in(method["method"].text());
        const Json &least = method["min_bytes"], &most = method["max_bytes"];
        for (const ObservedCall& call : observed.at(number).calls) {
            if (call.bytes < 0) continue;
            ++result.measured_calls;
            result.calls_with_maximum += most.is_null() ? 0 : 1;
            result.calls_below_minimum += call.bytes < least.integer() ? 1 : 0;
            if (most.is_null() || call.bytes <= most.integer()) continue;
            const std::string description = fmt::format("{} bytes, where explain says {} to {}:{}", call.bytes,
                                                        least.text(), most.text(), call.trace);
            result.faults.insert({number, {FaultKind::Bounds, description}});
        }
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

TrialSetup setup_for_seed(uint32_t seed) {
    constexpr std::array<TrialSetup, 8> setups = {{
        {.host = Host::FirstTier},
        {.host = Host::Mono},
        {.host = Host::Optimized},
        {.host = Host::FirstTier, .has_separate_library = true},
        {.host = Host::Mono, .debug = true},
        {.host = Host::FirstTier, .debug = true},
        {.host = Host::Mono, .has_separate_library = true},
        {.host = Host::FirstTier},
    }};
    return setups[seed % setups.size()];
}

TrialResult run_trial(const std::vector<std::string>& cases, const TrialSetup& setup) {
    TrialResult result;
    const std::string original = compile_cases(cases, setup), optimized = optimize_cases(original, result);
    const std::vector<ObservedCase> before = observe(setup.host, original, cases.size());
    for (size_t number = 0; number < cases.size(); ++number) {
        if (!before[number].crash.empty()) result.discarded.push_back(number);
    }
    for (const Host host : {Host::FirstTier, Host::Optimized, Host::Mono}) {
        if ((host == Host::Mono) != (setup.host == Host::Mono)) continue;
        const std::vector<ObservedCase> after = observe(host, optimized, cases.size());
        const char* where = host == Host::Mono        ? "on Mono"
                            : host == Host::FirstTier ? "in the first tier"
                                                      : "in the last tier";
        for (size_t number = 0; number < cases.size(); ++number) {
            if (!before[number].crash.empty()) continue;
            std::string difference = first_difference(before[number], after[number]);
            // The tiers of the JIT do not always agree on the original either.
            if (!difference.empty() && host != setup.host)
                difference = first_difference(observe(host, original, number + 1, number).back(), after[number]);
            if (!difference.empty())
                result.faults.insert({number, {FaultKind::Behaviour, fmt::format("{}: {}", where, difference)}});
        }
    }
    if (setup.checks_bounds) check_bounds(original, setup.host, before, result);
    return result;
}

// Compiling is what takes time, so a round tries all single steps in one program, and in a second one ever longer runs
// of the steps that kept the fault.
std::string shrink_case(const RandomCase& failing, FaultKind kind, TrialSetup setup) {
    setup.checks_bounds = kind == FaultKind::Bounds;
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
