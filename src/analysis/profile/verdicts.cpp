#include "analysis/profile/verdicts.h"

#include <algorithm>

#include "analysis/escape/escape.h"
#include "analysis/find_sites.h"
#include "ir/import.h"
#include "support/error.h"
#include "support/parallel.h"
#include "types/universe.h"

namespace unheap {
namespace {

void add_escape_verdict(const ProfileBuilder::Line& line, const EscapeAnalysis& escapes) {
    ProfileEntry& entry = *line.entry;
    const ir::Body body = ir::import_body(line.method->self);
    std::vector<Site> sites;
    find_sites(body, sites);
    const auto site = std::ranges::find(sites, entry.place.offset, &Site::offset);
    // What a constructor or a callee allocates on the way is not the object that the analysis follows.
    const bool is_own_object =
        site != sites.end() && (entry.via.empty() || (site->kind == SiteKind::String && entry.type == "System.String"));
    entry.kind = is_own_object ? site->kind : SiteKind::Call;
    if (!is_own_object) return;
    const EscapePath path = escapes.path_of(body, site->value);
    entry.escape = path.escape;
    entry.escape_reason.clear();
    for (const EscapeStep& step : path.steps)
        entry.escape_reason += (&step == path.steps.data() ? "" : ", ") + step.text;
}

}  // namespace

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

void add_escape_verdicts(std::span<const ProfileBuilder::Line> lines) {
    std::map<const Universe*, EscapeAnalysis> analyses;
    for (const ProfileBuilder::Line& line : lines) {
        Universe& universe = line.method->assembly().universe();
        analyses.try_emplace(&universe, universe);
    }
    parallel_for(lines.size(), [&](size_t index) {
        try {
            add_escape_verdict(lines[index], analyses.at(&lines[index].method->assembly().universe()));
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a run's measurements must not be lost over a verdict.
        }
    });
}

}  // namespace unheap
