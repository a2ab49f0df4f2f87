#include "cli/profile_verdicts.h"

#include <algorithm>

#include "analysis/find_sites.h"
#include "ir/import.h"
#include "support/error.h"
#include "support/parallel.h"
#include "transform/optimize.h"
#include "types/universe.h"

namespace unheap {
namespace {

struct ProfileJudges {
    explicit ProfileJudges(Universe& universe) : scanner(universe), optimizer(scanner) {}

    Scanner scanner;
    transform::Optimizer optimizer;
};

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
    const std::vector<uint32_t> removable = judges.optimizer.removable_offsets(body);
    for (ProfileEntry* entry : entries) {
        add_escape_verdict(*entry, body, sites, judges.scanner.escapes());
        entry->removable = std::ranges::count(removable, entry->place.offset) != 0;
    }
}

}  // namespace

void add_profile_verdicts(std::span<const ProfileBuilder::Line> lines) {
    std::map<const Universe*, ProfileJudges> judges;
    std::map<const MethodDef*, std::vector<ProfileEntry*>> by_method;
    for (const ProfileBuilder::Line& line : heavy_lines(lines)) {
        Universe& universe = line.method->assembly().universe();
        judges.try_emplace(&universe, universe);
        by_method[line.method].push_back(line.entry);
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
