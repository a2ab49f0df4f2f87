#include "rules/hot/hot_sites.h"

#include <algorithm>

#include "analysis/source/generated_code.h"
#include "rules/common/annotations.h"
#include "rules/common/comparers.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

// A collection that is reused soon stops growing, and pools and getters mostly hand out what they have. But a method
// that can make its result, as ToArray, Split and Where do, makes it for all but empty inputs.
bool call_usually_allocates(const ir::Instruction& call, const Site& site) {
    if (site.occasion != Occasion::Sometimes)
        return site.occasion == Occasion::Always || site.occasion == Occasion::Enumerator;
    const Type* result = call.type;
    const MethodDef& callee = *call.method->def;
    if (result == nullptr || !result->is_reference()) return false;
    if (result->primitive == ElementType::Object)
        return site.type != nullptr && (site.type->is_value_type() || site.type == result);
    if (is_getter(callee) || callee.owner->name.find("Pool") != std::string_view::npos || callee.name == "GetOrAdd")
        return false;
    return result->is_array() || result->primitive == ElementType::String ||
           (callee.owner->name == "Enumerable" && result->is_interface()) ||
           (site.type != nullptr && is_instance_of(site.type, result) == Answer::Yes);
}

// The first time that it is enumerated, an iterator or a query is its own enumerator.
bool enumerates_fresh_iterator(const BodyIndex& index, ir::Value call) {
    if (index.body[call].argument_count == 0) return false;
    return std::ranges::all_of(index.sources(index.body.argument(call, 0)), [&](ir::Value source) {
        if (!index.body[source].is_call()) return false;
        const MethodDef& maker = *index.body[source].method->def;
        return maker.owner->self->is("System.Linq", "Enumerable") ? index.body[source].type->is_interface()
                                                                  : move_next_of(maker) != nullptr;
    });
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

// `if (buffer.Length < count) buffer = new int[count]` stops allocating once the array has reached its working size.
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

bool usually_allocates(ProgramCode& code, const BodyIndex& index, const Site& site) {
    if (site.kind != SiteKind::Call) return true;
    if (site.occasion == Occasion::KeyBox) return has_default_comparer(code, {&index, site.value});
    if (site.occasion == Occasion::Enumerator && enumerates_fresh_iterator(index, site.value)) return false;
    return call_usually_allocates(index.body[site.value], site);
}

bool is_beyond_doubt(const BodyIndex& index, const Site& site) {
    // A type variable may stand for a class, which needs no box.
    if (site.kind == SiteKind::Box && site.type->is_variable() && !site.detail.empty()) return false;
    // A type of a missing assembly, such as Vector3, may be a struct.
    if (site.type != nullptr && site.type->def != nullptr && site.type->def->category == Category::Unknown)
        return false;
    return site.kind != SiteKind::Array || !regrows_kept_array(index, site.value);
}

}  // namespace unheap
