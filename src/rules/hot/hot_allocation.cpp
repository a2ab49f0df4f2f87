// hot-allocation: an object goes to the heap in code that runs every frame.
#include "analysis/ranking.h"
#include "rules/hot/hot_paths.h"
#include "support/error.h"

namespace unheap {
namespace {

std::string_view advice_for_site(const Site& site) {
    switch (site.kind) {
        case SiteKind::Box: return "Keep the value in its own type, with a generic method if need be";
        case SiteKind::Object: return "Make it once and reuse it, or make it a struct";
        case SiteKind::Array: return "Keep the array, or use stackalloc or ArrayPool<T>";
        case SiteKind::Closure: return "Capture nothing: pass the state as an argument to a static lambda";
        case SiteKind::Delegate: return "Keep the delegate in a field";
        case SiteKind::StateMachine: return "Start it once, or use a plain method or a struct enumerator";
        case SiteKind::String: return "Build the text only when it changes";
        case SiteKind::Call: break;
    }
    return "Keep the result, or use a form that fills your own storage";
}

}  // namespace

void check_hot_site(const HotCheck& check, const Site& site) {
    if (!is_recurring(site)) return;
    // A collection that is reused soon stops growing, and a type variable may stand for a class.
    const bool uncertain = site.kind == SiteKind::Call || (site.type != nullptr && site.type->is_variable());
    if (uncertain && !site.detail.empty()) return;
    // A type of a missing assembly, such as Vector3, may be a struct.
    if (site.type != nullptr && site.type->def != nullptr && site.type->def->category == Category::Unknown) return;

    const std::string what = describe_allocation(site);
    check.report(
        Rule::HotAllocation, site.value,
        fmt::format("Allocates {}: {}{}. {}.", check.when, what, bytes_aside(site.bytes), advice_for_site(site)), what,
        site.bytes);
    if (const auto bytes = large_object_bytes(check.index, site)) {
        check.report(Rule::LargeObject, site.value, large_object_message(site, *bytes, check.when), what, bytes);
    }
}

}  // namespace unheap
