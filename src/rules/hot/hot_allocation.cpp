// hot-allocation: an object goes to the heap in code that runs every frame.
#include <algorithm>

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

bool tests_field(const BodyIndex& index, ir::Value branch, const FieldDef& field) {
    constexpr size_t max_tested_values = 16;
    Values tested{branch};
    for (size_t next = 0; next < tested.size() && next < max_tested_values; ++next) {
        const ir::Instruction& instruction = index.body[tested[next]];
        if (instruction.op == ir::Op::LoadField || instruction.op == ir::Op::LoadStatic) {
            if (instruction.field->def == &field) return true;
        } else if (instruction.op == ir::Op::LoadVariable) {
            for (const ir::Value source : index.sources(tested[next])) {
                if (source != tested[next]) tested.push_back(source);
            }
        } else if (instruction.op != ir::Op::LoadElement) {
            for (const ir::Value argument : index.body.arguments(tested[next])) tested.push_back(argument);
        }
    }
    return false;
}

// `if (buffer.Length < count) buffer = new int[count]` ends as a collection's growth does.
bool regrows_kept_array(const BodyIndex& index, ir::Value array) {
    const ir::Body& body = index.body;
    const auto tests = index.graph().predecessors(body[array].block);
    return !tests.empty() && std::ranges::any_of(index.consumers(array), [&](ir::Value user) {
        if (body[user].op != ir::Op::StoreField && body[user].op != ir::Op::StoreStatic) return false;
        return std::ranges::all_of(
            tests, [&](ir::BlockId test) { return tests_field(index, body[test].last, *body[user].field->def); });
    });
}

}  // namespace

void check_hot_site(const HotCheck& check, const Site& site) {
    if (!is_recurring(site)) return;
    // A collection that is reused soon stops growing, and a type variable may stand for a class.
    const bool uncertain = site.kind == SiteKind::Call || (site.type != nullptr && site.type->is_variable());
    if (uncertain && !site.detail.empty()) return;
    // A type of a missing assembly, such as Vector3, may be a struct.
    if (site.type != nullptr && site.type->def != nullptr && site.type->def->category == Category::Unknown) return;

    if (site.kind == SiteKind::Array && regrows_kept_array(check.index, site.value)) return;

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
