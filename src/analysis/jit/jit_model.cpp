#include "analysis/jit/jit_model.h"

#include <algorithm>

#include "analysis/jit/box_patterns.h"

namespace unheap {
namespace {

// The others are allocated by a callee.
bool is_made_by_jit(const ir::Body& body, const Site& site) {
    return site.kind == SiteKind::Box || !body[site.value].is_call();
}

}  // namespace

bool profile_may_help(const ObjectFate& fate) {
    return fate.cause.refusal == Refusal::TooLarge || fate.cause.refusal == Refusal::TooManyBranches;
}

std::string_view fate_reason(Universe& universe, const ObjectFate& fate, const ObjectFate* profiled) {
    if (fate.cause.callee == nullptr) return fate.cause.text;
    std::string reason = describe(fate.cause);
    if (profiled != nullptr && profiled->fate != Fate::Heap) reason += "; only PGO would remove it";
    return universe.arena().copy_text(reason);
}

void JitModel::annotate(const ir::Body& body, std::vector<Site>& sites) const {
    if (!sites.empty()) set_fates(body, sites);
    library_.find_sites(body, tier_, sites);
}

void JitModel::set_fates(const ir::Body& body, std::span<Site> sites) const {
    std::vector<ir::Value> wanted;
    for (Site& site : sites) {
        if (site.kind == SiteKind::Box) site.fate_reason = box_pattern(body, site.value);
        if (!site.fate_reason.empty()) {
            site.fate = Fate::Elided;
        } else if (site.escape != Escape::Escapes && is_made_by_jit(body, site)) {
            wanted.push_back(site.value);
        }
    }
    if (wanted.empty()) return;
    std::ranges::sort(wanted);

    const std::string_view unoptimized = why_unoptimized(*body.method->def, tier_);
    const Compilation plain = unoptimized.empty() ? compile({body, bodies_, models_, wanted}) : Compilation(1);
    std::optional<Compilation> profiled;
    for (Site& site : sites) {
        if (!std::ranges::binary_search(wanted, site.value)) continue;
        const ObjectFate* fate = plain.front().fate_of(site.value);
        if (fate != nullptr) site.fate = fate->fate;
        // Why the JIT keeps an object on the heap is of interest only where it could leave.
        if (site.fate == Fate::Heap && site.escape != Escape::Local) continue;
        if (fate == nullptr) {
            site.fate_reason = unoptimized;
            continue;
        }
        if (profile_may_help(*fate) && !profiled) profiled = compile({body, bodies_, models_, wanted, true});
        site.fate_reason =
            fate_reason(body.universe(), *fate, profiled ? profiled->front().fate_of(site.value) : nullptr);
    }
}

}  // namespace unheap
