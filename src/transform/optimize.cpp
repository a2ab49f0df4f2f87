#include "transform/optimize.h"

#include <algorithm>

#include "ir/import.h"
#include "ir/verify.h"
#include "metadata/il_body.h"
#include "semantics/annotations.h"
#include "semantics/newer_runtime.h"
#include "semantics/program.h"
#include "support/parallel.h"
#include "transform/copied_sites.h"
#include "transform/linker.h"
#include "transform/passes.h"
#include "transform/placement.h"

namespace unheap::transform {
namespace {

constexpr uint32_t methods_per_task = 128;
// Clones may add this share of an assembly's IL, and a small assembly may grow by the allowance.
constexpr double max_growth = 0.5;
constexpr size_t growth_allowance = size_t{256} * 1024;
constexpr size_t il_bytes_per_instruction = 3;

struct Attempt {
    const MethodDef* method;
    std::unique_ptr<Rewrite> rewrite;
    std::string fault;

    bool changed() const { return rewrite && rewrite->changed(); }
};

struct MethodRange {
    size_t input;
    uint32_t first_row, end_row;
    std::vector<Attempt> attempts;
    size_t il_size = 0;
};

std::string_view why_left_alone(const Assembly& assembly) {
    const Assembly* core = assembly.universe().core_library();
    if (core == nullptr) return "its framework was not found";
    if (&assembly == core) return "it is the runtime's core library";
    if (assembly.is_reference_assembly()) return "it is a reference assembly";
    if (targets_newer_runtime(assembly)) return "its version of .NET is newer than unheap knows";
    if (assembly.module().is_mixed_mode()) return "it holds native code";
    if (must_stay_verifiable(assembly))
        return "it is security-transparent, so .NET Framework needs it to stay verifiable";
    if (patching_in(assembly.universe()) == Patching::Instructions)
        return "the program carries patches that search for instructions";
    return holds_generated_code(assembly) ? "it is optimized already" : "";
}

bool may_change(const PassEnvironment& env, const MethodDef& method) {
    constexpr uint16_t as_written = impl_flag::no_optimization | impl_flag::async;
    return method.has_body() && !method.is_static_constructor() && (method.impl_flags & as_written) == 0 &&
           !env.is_excluded(method);
}

Attempt attempt_rewrite(PassEnvironment& env, const ir::Body& body) {
    Attempt attempt{body.method->def};
    try {
        attempt.rewrite = rewrite_method(env, body);
        if (attempt.rewrite && !attempt.rewrite->faults.empty()) attempt.fault = attempt.rewrite->faults.front();
    } catch (const RewriteFault& fault) {
        attempt.fault = fault.what();
    } catch (const InvalidIl&) {
        // The IL of the method or of a callee is invalid. Reporting that is the job of `verify`.
        return attempt;
    }
    // Code that was invalid to begin with is not our fault.
    if (!attempt.fault.empty() && !ir::verify(body).empty()) attempt.fault.clear();
    return attempt;
}

// Tries the methods of the range that are wanted, or else all the others.
void attempt_range(PassEnvironment& env, MethodRange& range, bool wanted) {
    const Assembly& assembly = *env.universe.inputs()[range.input];
    ir::Body body;
    for (uint32_t row = range.first_row; row < range.end_row; ++row) {
        const MethodDef& method = assembly.method_def(row);
        const bool is_wanted = !env.options.wanted || env.options.wanted(method);
        if (is_wanted != wanted || !may_change(env, method)) continue;
        try {
            ir::import_body(method.self, body);
        } catch (const InvalidIl&) {
            continue;
        }
        range.il_size += body.il_size;
        Attempt attempt = attempt_rewrite(env, body);
        // Most attempts change nothing, and only their reasons are needed.
        if (attempt.rewrite && !attempt.changed()) attempt.rewrite->body = {};
        if (attempt.rewrite || !attempt.fault.empty()) range.attempts.push_back(std::move(attempt));
    }
    std::ranges::sort(range.attempts, {}, [](const Attempt& attempt) { return attempt.method->token; });
}

bool refers_to(const Assembly& user, const Assembly& used) {
    const Metadata& metadata = user.metadata();
    for (uint32_t row = 1; row <= metadata.row_count(Table::AssemblyRef); ++row) {
        if (metadata.string(metadata.row<AssemblyRefRow>(row).name) == used.name()) return true;
    }
    return false;
}

// The inputs whose other methods can affect the outcomes of the wanted ones. A method that changes shares the budget
// for growth with the rest of its assembly, and may be copied there or in any input that depends on it.
std::vector<bool> inputs_that_matter(const Universe& universe, std::span<const MethodRange> ranges) {
    std::vector<bool> matters(universe.inputs().size());
    std::vector<size_t> found;
    const auto add = [&](size_t input) {
        if (!matters[input]) found.push_back(input);
        matters[input] = true;
    };
    for (const MethodRange& range : ranges) {
        if (std::ranges::any_of(range.attempts, &Attempt::changed)) add(range.input);
    }
    for (size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): the list grows.
        for (size_t user = 0; user < matters.size(); ++user) {
            if (!matters[user] && refers_to(*universe.inputs()[user], *universe.inputs()[found[next]])) add(user);
        }
    }
    return matters;
}

void attempt_ranges(PassEnvironment& env, std::span<MethodRange> ranges) {
    const auto advance = [&](const MethodRange& range) {
        if (env.options.progress) env.options.progress(range.end_row - range.first_row);
    };
    parallel_for(ranges.size(), [&](size_t index) {
        attempt_range(env, ranges[index], true);
        if (!env.options.wanted) advance(ranges[index]);
    });
    if (!env.options.wanted) return;
    const std::vector<bool> matters = inputs_that_matter(env.universe, ranges);
    parallel_for(ranges.size(), [&](size_t index) {
        if (matters[ranges[index].input]) attempt_range(env, ranges[index], false);
        advance(ranges[index]);
    });
}

// Measured bytes come first, then what removes the most for the least code.
void keep_within_growth_budget(const PassEnvironment& env, std::vector<Attempt>& attempts, size_t il_size) {
    std::vector<std::pair<std::pair<uint64_t, double>, Rewrite*>> ranked;
    for (const Attempt& attempt : attempts) {
        if (!attempt.changed() || attempt.rewrite->added_instructions == 0) continue;
        const uint64_t measured = env.options.measured_bytes ? env.options.measured_bytes(*attempt.method) : 0;
        const auto removed = static_cast<double>(std::ranges::count_if(attempt.rewrite->outcomes, &Outcome::removed));
        ranked.push_back(
            {{measured, removed / static_cast<double>(attempt.rewrite->added_instructions)}, attempt.rewrite.get()});
    }
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
    size_t budget = std::max(growth_allowance, static_cast<size_t>(max_growth * static_cast<double>(il_size)));
    for (const auto& [merit, rewrite] : ranked) {
        const size_t cost = rewrite->added_instructions * il_bytes_per_instruction;
        if (cost <= budget) {
            budget -= cost;
        } else {
            rewrite->withdraw("the assembly would grow too much");
        }
    }
}

// Keeps one outcome for each site. A removal wins over a withdrawn removal, and that wins over the first refusal.
void append_outcomes(std::vector<Outcome>& all, std::vector<Outcome> outcomes) {
    std::ranges::stable_sort(outcomes, {}, [](const Outcome& outcome) {
        return std::tuple(outcome.offset, !outcome.removed(), !outcome.was_withdrawn);
    });
    for (const Outcome& outcome : outcomes) {
        const bool is_told = !all.empty() && all.back().method == outcome.method && all.back().offset == outcome.offset;
        if (outcome.removed() || !is_told) all.push_back(outcome);
    }
}

void collect(const PassEnvironment& env, std::vector<Attempt>& attempts, size_t& ordinal, OptimizedAssembly& result) {
    for (Attempt& attempt : attempts) {
        if (!attempt.fault.empty()) result.faults.push_back({attempt.method, std::move(attempt.fault)});
        if (!attempt.rewrite) continue;
        result.listing += attempt.rewrite->listing;
        if (attempt.changed()) ++result.numbered;
        if (attempt.changed() && (++ordinal < env.options.first_rewrite || ordinal > env.options.last_rewrite)) {
            attempt.rewrite->withdraw("it is outside the range of rewrites that was asked for");
        }
        if (attempt.changed()) {
            result.rewritten.push_back(attempt.method);
            if (attempt.rewrite->forbids_inlining) result.edits.never_inlined.push_back(attempt.method);
            result.edits.bodies.push_back(std::move(attempt.rewrite->body));
        }
        append_outcomes(result.outcomes, std::move(attempt.rewrite->outcomes));
    }
}

}  // namespace

std::vector<PassDescription> pass_descriptions() {
    std::vector<PassDescription> descriptions;
    for (const Pass& pass : all_passes()) {
        if (!pass.summary.empty()) descriptions.push_back({pass.name, pass.summary});
    }
    return descriptions;
}

Optimizer::Optimizer(const Scanner& scanner, OptimizeOptions options)
    : env_(std::make_unique<PassEnvironment>(scanner, std::move(options))) {
    for (const std::string& name : env_->options.skipped) {
        if (std::ranges::count(all_passes(), name, &Pass::name) == 0) fail("there is no pass named '{}'", name);
    }
}

Optimizer::~Optimizer() = default;

void Optimizer::free_caches() { env_->forget_states(); }

std::vector<OptimizedAssembly> Optimizer::optimize_inputs() const {
    PassEnvironment& env = *env_;
    std::vector<OptimizedAssembly> results;
    std::vector<MethodRange> ranges;
    for (const Assembly* input : env.universe.inputs()) {
        std::string_view reason = why_left_alone(*input);
        if (reason.empty() && env.options.why_not_writable) reason = env.options.why_not_writable(*input);
        results.push_back({.assembly = input, .left_alone = reason});
        const uint32_t end = results.back().left_alone.empty() ? input->metadata().row_count(Table::MethodDef) + 1 : 1;
        for (uint32_t row = 1; row < end; row += methods_per_task) {
            ranges.push_back({results.size() - 1, row, std::min(row + methods_per_task, end)});
        }
    }
    attempt_ranges(env, ranges);

    size_t ordinal = 0;
    auto range = ranges.begin();
    for (size_t input = 0; input < results.size(); ++input) {
        std::vector<Attempt> attempts;
        size_t il_size = 0;
        for (; range != ranges.end() && range->input == input; ++range) {
            std::ranges::move(range->attempts, std::back_inserter(attempts));
            il_size += range->il_size;
        }
        keep_within_growth_budget(env, attempts, il_size);
        collect(env, attempts, ordinal, results[input]);
    }
    qualify_copied_sites(env, results);
    parallel_for(results.size(),
                 [&](size_t input) { link_generated_code(env, *results[input].assembly, results[input].edits); });
    return results;
}

}  // namespace unheap::transform
