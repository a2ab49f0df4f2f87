#include "transform/stack/list_safety.h"

#include <algorithm>

#include "analysis/generated_code.h"
#include "ir/operands.h"
#include "ir/sound_body.h"
#include "support/concurrent_map.h"
#include "types/hierarchy.h"

namespace unheap::transform::stack {
namespace {

using namespace ir;

constexpr size_t max_methods_reached = 64;

struct ListSafetyMemo {
    explicit ListSafetyMemo(Workshop&) {}
    ConcurrentMap<const MethodDef*, bool> may_change;
};

// A value that carries no code of the user's.
bool is_plain_data(const Type* type) {
    if (type->element != nullptr) return is_plain_data(type->element);
    if (type->is_enum() || type->primitive != ElementType::End) return type->primitive != ElementType::Object;
    return type->is_value_type() && is_framework_code(*type->def) &&
           std::ranges::all_of(type->arguments, is_plain_data);
}

bool is_known_collection(const Type* type) {
    return type->kind == TypeKind::Vector || type->is("System.Collections.Generic", "List`1");
}

// LINQ only calls the delegates that it is given, and those are followed where their addresses are taken.
bool is_harmless_query(const Body& body, Value call) {
    const auto is_seen = [&](Value value) {
        const Instruction& it = body[value];
        if (it.type->is_delegate()) {
            const bool is_cached = it.op == Op::LoadStatic || it.op == Op::LoadField;
            return it.op == Op::NewObject || (is_cached && is_delegate_cache(*it.field->def)) ||
                   (it.op == Op::LoadVariable && body[it.variable].kind == VariableKind::Temporary);
        }
        return is_known_collection(it.type) || is_plain_data(it.type) ||
               (it.is_call() && it.method->owner->is("System.Linq", "Enumerable"));
    };
    constexpr std::array<std::string_view, 11> without_comparers = {
        "All", "Any", "Count", "First", "FirstOrDefault", "Range", "Select", "Skip", "Sum", "Take", "Where"};
    const Method& method = *body[call].method;
    const bool compares_numbers =
        (method.def->name == "Max" || method.def->name == "Min") && is_plain_data(body[call].type);
    return (compares_numbers || std::ranges::count(without_comparers, method.def->name) != 0) &&
           std::ranges::all_of(body.arguments(call), is_seen);
}

bool is_harmless_framework_call(const Body& body, Value call) {
    const Method& method = *body[call].method;
    const Type* owner = method.owner;
    const std::string_view name = method.def->name;
    if (owner->is("System.Linq", "Enumerable")) return is_harmless_query(body, call);
    if (body[call].op == Op::NewObject && (owner->is_delegate() || owner->def->name.ends_with("Exception")))
        return true;
    if (owner->is("System.Collections.Generic", "List`1"))
        return name == "get_Count" || name == "get_Item" || name == "GetEnumerator";
    if (owner->primitive == ElementType::Object) return name == ".ctor" || name == "GetType";
    const bool only_reads =
        name.starts_with("get_") || name == "MoveNext" || name == "GetValueOrDefault" || name == ".ctor";
    if (owner->is_value_type() && only_reads && owner->def->name_space != "System.Threading.Tasks") return true;
    const bool computes = is_plain_data(owner) || owner->is("System", "Math") || owner->is("System", "MathF");
    return computes && std::ranges::all_of(signature_of(method).parameters, is_plain_data);
}

// Adds the methods that the body calls. False where one cannot be followed.
bool follow_calls(const Body& body, std::vector<const MethodDef*>& reached) {
    for (const Value id : body.values()) {
        const Instruction& it = body[id];
        if (it.op == Op::CallIndirect) return false;
        if (operand_of(it.op) != Operand::Method || it.op == Op::MethodToken || it.method->owner->is_array()) continue;
        const Method* callee = it.method;
        if (const Type* constraint = body.constraint(id)) {
            callee = constraint->is_value_type() ? resolve_virtual(constraint, callee) : nullptr;
            if (callee != nullptr && callee->def->name == "Dispose" && callee->owner->def->name == "Enumerator" &&
                is_framework_code(*callee->def->owner))
                continue;
        } else if ((it.op == Op::CallVirtual || it.op == Op::VirtualFunctionAddress) &&
                   (!is_final(*callee) || callee->owner->is_delegate())) {
            return false;
        }
        if (callee == nullptr || callee->def->missing) return false;
        if (is_framework_code(*callee->def->owner)) {
            if (callee != it.method || !is_harmless_framework_call(body, id)) return false;
        } else if (std::ranges::count(reached, callee->def) == 0) {
            reached.push_back(callee->def);
        }
    }
    return true;
}

}  // namespace

bool may_change_a_list(Workshop& shop, const MethodDef& method) {
    return shop.state<ListSafetyMemo>().may_change.get(&method, [&] {
        std::vector<const MethodDef*> reached{&method};
        for (size_t next = 0; next < reached.size(); ++next) {
            const MethodDef& def = *reached[next];
            const bool is_ours = def.has_body() && def.assembly().is_input() && !is_framework_code(*def.owner);
            if (!is_ours || next == max_methods_reached || !follow_calls(import_sound_body(def.self), reached))
                return true;
        }
        return false;
    });
}

}  // namespace unheap::transform::stack
