#include "cli/profile_verdicts.h"

#include <algorithm>

#include "analysis/find_sites.h"
#include "ir/import.h"
#include "rules/hot/call_targets.h"
#include "support/error.h"
#include "support/parallel.h"
#include "transform/optimize.h"
#include "types/universe.h"

namespace unheap {
namespace {

constexpr size_t max_judged_callers = 16;

// An instruction that calls a method or takes its address.
struct MethodUse {
    const MethodDef* user;
    uint32_t offset;
};

struct ProfileJudges {
    explicit ProfileJudges(Universe& universe) : scanner(universe), optimizer(scanner) {}

    Scanner scanner;
    transform::Optimizer optimizer;
    std::map<const MethodDef*, std::vector<MethodUse>> uses;  // Of the methods that have heavy lines.
};

void find_method_uses(const Universe& universe, ProfileJudges& judges) {
    const auto is_judged = [&](Opcode, const Method& used) { return judges.uses.contains(used.def); };
    for_each_method_using(universe, is_judged, [&](const BodyIndex& index) {
        for (const ir::Instruction& use : index.body.instructions) {
            const bool names_method = use.is_call() || use.op == ir::Op::NewObject || use.op == ir::Op::FunctionAddress;
            if (names_method && is_judged(use.opcode, *use.method))
                judges.uses[use.method->def].push_back({index.body.method->def, use.offset});
        }
    });
}

// The types that a method allocates and that every one of its callers then does without, each as often as they do.
std::vector<const TypeDef*> types_removed_in_all_callers(const MethodDef& method, const ProfileJudges& judges) {
    const std::vector<MethodUse>& uses = judges.uses.at(&method);
    if (method.is_virtual() || uses.size() > max_judged_callers) return {};
    std::optional<std::vector<const TypeDef*>> common;
    for (const MethodUse& use : uses) {
        std::vector<const TypeDef*> removed, in_both;
        for (const transform::Outcome& outcome : judges.optimizer.removals(ir::import_body(use.user->self))) {
            if (outcome.offset == use.offset && outcome.made_in == &method && outcome.type != nullptr)
                removed.push_back(outcome.type->def);
        }
        std::ranges::sort(removed);
        std::ranges::set_intersection(removed, common.value_or(removed), std::back_inserter(in_both));
        if (in_both.empty()) return {};
        common = std::move(in_both);
    }
    return common.value_or(std::vector<const TypeDef*>());
}

std::vector<ProfileBuilder::Line> heavy_lines(std::span<const ProfileBuilder::Line> lines) {
    constexpr size_t always_kept = 40;
    constexpr uint64_t neglected_fraction = 1000;
    const auto bytes_of = [](const ProfileBuilder::Line& line) { return line.entry->allocated.bytes; };
    std::vector<ProfileBuilder::Line> heavy(lines.begin(), lines.end());
    std::erase_if(heavy, [](const auto& line) { return !line.entry->place.offset || !line.method->has_body(); });
    std::ranges::stable_sort(heavy, std::greater(), bytes_of);
    uint64_t total = 0;
    for (const ProfileBuilder::Line& line : heavy) total += bytes_of(line);
    while (heavy.size() > always_kept && bytes_of(heavy.back()) < total / neglected_fraction) heavy.pop_back();
    return heavy;
}

void add_escape_verdict(ProfileEntry& entry, const ir::Body& body, std::span<const Site> sites,
                        const EscapeAnalysis& escapes) {
    const auto site = std::ranges::find(sites, entry.place.offset, &Site::offset);
    entry.kind = SiteKind::Call;
    if (site == sites.end()) return;
    // What a constructor or another callee allocates on the way is not the object that the analysis follows.
    if (!entry.via.empty() && (site->kind != SiteKind::String || entry.type != "System.String")) return;
    const EscapePath path = escapes.path_of(body, site->value);
    entry.kind = site->kind;
    entry.escape = path.escape;
    // The last step is the one that decides; `scan --paths` has them all.
    entry.escape_reason = path.steps.empty() ? "" : path.steps.back().text;
}

void judge_profiled_method(const MethodDef& method, std::span<ProfileEntry* const> entries,
                           const ProfileJudges& judges) {
    const ir::Body body = ir::import_body(method.self);
    std::vector<Site> sites;
    find_sites(body, sites);
    const std::vector<transform::Outcome> removed = judges.optimizer.removals(body);
    for (ProfileEntry* entry : entries) {
        add_escape_verdict(*entry, body, sites, judges.scanner.escapes());
        entry->removable = std::ranges::count(removed, entry->place.offset, &transform::Outcome::offset) != 0;
    }
    const std::vector<const TypeDef*> handed_out = types_removed_in_all_callers(method, judges);
    const auto type_of = [](const Site& site) { return site.type != nullptr ? site.type->def : nullptr; };
    for (ProfileEntry* entry : entries) {
        const auto site = std::ranges::find(sites, entry->place.offset, &Site::offset);
        if (site == sites.end() || !entry->via.empty() || type_of(*site) == nullptr) continue;
        // The callers do not say which of several such objects they removed.
        const TypeDef* type = type_of(*site);
        entry->removable |= std::ranges::count(handed_out, type) >= std::ranges::count(sites, type, type_of);
    }
}

}  // namespace

void add_profile_verdicts(std::span<const ProfileBuilder::Line> lines) {
    std::map<const Universe*, ProfileJudges> judges;
    std::map<const MethodDef*, std::vector<ProfileEntry*>> by_method;
    for (const ProfileBuilder::Line& line : heavy_lines(lines)) {
        Universe& universe = line.method->assembly().universe();
        judges.try_emplace(&universe, universe).first->second.uses.try_emplace(line.method);
        by_method[line.method].push_back(line.entry);
    }
    for (auto& [universe, judge] : judges) {
        try {
            find_method_uses(*universe, judge);
        } catch (const Error&) {
            for (auto& [method, uses] : judge.uses) uses.clear();  // Some may be missing.
        }
    }
    const std::vector methods(by_method.begin(), by_method.end());
    parallel_for(methods.size(), [&](size_t index) {
        const auto& [method, entries] = methods[index];
        try {
            judge_profiled_method(*method, entries, judges.at(&method->assembly().universe()));
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a run's measurements must not be lost over a verdict.
        }
    });
}

}  // namespace unheap
