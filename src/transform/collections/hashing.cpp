#include "transform/collections/hashing.h"

#include <algorithm>

#include "transform/collections/members.h"
#include "types/hierarchy.h"

namespace unheap::transform::collections {
namespace {

using namespace ir;

constexpr unsigned max_quiet_depth = 6;

class QuietKeys {
public:
    enum class Of : uint8_t { Hashing, Comparing };

    QuietKeys(Callees& callees, Of subject, bool must_last = false)
        : callees_(callees), is_comparing_(subject == Of::Comparing), must_last_(must_last) {}

    bool holds_for(const Type* key, unsigned depth) {
        if (key->is_enum() || key->is_array()) return true;
        if (key->def == nullptr || key->incomplete || depth > max_quiet_depth || key->is_interface()) return false;
        if (std::ranges::count(assumed_, key) != 0) return true;
        assumed_.push_back(key);
        const auto holds = [&](const Type* part) { return holds_for(part, depth + 1); };
        if (is_framework_code(*key->def)) {
            const bool is_plain =
                key->is_value_type() || key->primitive == ElementType::String || key->is("System", "Type");
            return is_plain && key->def->name_space == "System" && std::ranges::all_of(key->arguments, holds);
        }
        const std::vector<const Type*> exact_types = callees_.hierarchies().exact_types_of(key);
        return !exact_types.empty() &&
               std::ranges::all_of(exact_types, [&](const Type* exact) { return holds_for_exact(exact, depth); });
    }

private:
    bool holds_for_exact(const Type* exact, unsigned depth) {
        if (is_comparing_ && !own_equals_are_quiet(exact, depth)) return false;
        const Method* chosen = resolve_virtual(exact, find_method(exact->universe->primitive(ElementType::Object),
                                                                  is_comparing_ ? "Equals" : "GetHashCode"));
        if (chosen == nullptr || chosen->owner->primitive == ElementType::Object) return chosen != nullptr;
        if (!chosen->owner->is("System", "ValueType")) return is_quiet(*chosen, depth);
        return std::ranges::all_of(fields_of(*exact->def), [&](const FieldDef& field) {
            return field.is_static() || holds_for(instantiate(field, exact)->type, depth + 1);
        });
    }

    // The default comparer prefers IEquatable<T>, which may be implemented under any name.
    bool own_equals_are_quiet(const Type* exact, unsigned depth) {
        return std::ranges::all_of(all_interfaces(exact), [&](const Type* implemented) {
            if (!implemented->is("System", "IEquatable`1")) return true;
            const Method* equals = resolve_virtual(exact, find_method(implemented, "Equals"));
            return equals != nullptr && is_quiet(*equals, depth);
        });
    }

    bool is_quiet(const Method& method, unsigned depth) {
        const IndexedBody* callee = depth > max_quiet_depth ? nullptr : callees_.body_of(method);
        if (callee == nullptr) return false;
        const Body& body = callee->body;
        for (const Value at : body.values()) {
            if (!is_quiet(body, at, depth)) return false;
        }
        return true;
    }

    bool cannot_be_null(const Body& body, Value receiver) const {
        const Instruction& source = body[receiver];
        if (is_comparing_ || !source.type->is_reference()) return true;
        if (source.op == Op::Call) return source.method->def->name == "get_Default";
        return source.op == Op::LoadVariable && index_of(source.variable) == 0 && !body.method->def->is_static();
    }

    bool is_quiet(const Body& body, Value at, unsigned depth) {
        const Instruction& instruction = body[at];
        switch (instruction.op) {
            case Op::Integer:
            case Op::Float:
            case Op::Null:
            case Op::TypeToken:
            case Op::LoadVariable:
            case Op::StoreVariable:
            case Op::VariableAddress:
            case Op::IsInstance:
            case Op::Load:
            case Op::Compare:
            case Op::Jump:
            case Op::Branch:
            case Op::Return: return true;
            case Op::UnboxAny:
            case Op::CastClass: return is_comparing_;
            case Op::Unary:
            case Op::Binary: return !may_throw(instruction.opcode);
            case Op::LoadField:
            case Op::FieldAddress:
                return (!must_last_ || cannot_change(*instruction.field)) && cannot_be_null(body, body.argument(at, 0));
            case Op::Call:
            case Op::CallVirtual: return is_quiet_call(body, at, depth);
            default: return false;
        }
    }

    // A table has its own copy of a struct.
    static bool cannot_change(const Field& field) { return field.def->is_readonly() || field.owner->is_value_type(); }

    static bool may_throw(Opcode opcode) {
        const std::string_view name = info_of(opcode).name;
        return name.find("ovf") != name.npos || name.starts_with("div") || name.starts_with("rem") ||
               name == "ckfinite";
    }

    bool is_quiet_call(const Body& body, Value call, unsigned depth) {
        const Method& method = *body[call].method;
        if (method.def->missing || (!method.def->is_static() && !cannot_be_null(body, body.argument(call, 0))))
            return false;
        const auto holds = [&](const Type* part) { return holds_for(part, depth + 1); };
        if (!is_framework_code(*method.def->owner)) {
            const auto targets =
                body[call].op == Op::Call ? std::vector{&method} : callees_.hierarchies().targets_of(method);
            return !targets.empty() &&
                   std::ranges::all_of(targets, [&](const Method* each) { return is_quiet(*each, depth + 1); });
        }
        if (method.is("System", "HashCode", "Combine")) return std::ranges::all_of(method.arguments, holds);
        if (method.owner->is("System.Collections.Generic", "EqualityComparer`1"))
            return holds(method.owner->arguments[0]);
        const Type* receiver = body.constraint(call) != nullptr ? body.constraint(call) : method.owner;
        const std::string_view name = method.def->name;
        const bool hashes_or_compares =
            name == "GetHashCode" || name == "Equals" || name == "op_Equality" || name == "op_Inequality";
        return name == "GetTypeFromHandle" || name == "GetType" || (hashes_or_compares && holds(receiver));
    }

    Callees& callees_;
    bool is_comparing_, must_last_;
    std::vector<const Type*> assumed_;
};

}  // namespace

bool hashes_quietly(Callees& callees, const Type* key) {
    return QuietKeys(callees, QuietKeys::Of::Hashing).holds_for(key, 0);
}

bool compares_quietly(Callees& callees, const Type* key) {
    return QuietKeys(callees, QuietKeys::Of::Comparing).holds_for(key, 0);
}

bool may_be_inserted_again(Callees& callees, const Type* key) {
    return QuietKeys(callees, QuietKeys::Of::Hashing, true).holds_for(key, 0) &&
           QuietKeys(callees, QuietKeys::Of::Comparing, true).holds_for(key, 0);
}

bool is_filled_at_once(const Body& body, const Uses& uses, Value table) {
    // In the same block, through variables whose address nobody has.
    std::vector<Value> aliases{table};
    std::vector<VariableId> holders;
    for (Value at = body[table].next; at != Value::None; at = body[at].next) {
        const Instruction& instruction = body[at];
        const auto is_alias = [&](Value value) { return std::ranges::count(aliases, value) != 0; };
        if (instruction.op == Op::LoadVariable && std::ranges::count(holders, instruction.variable) != 0)
            aliases.push_back(at);
        if (std::ranges::none_of(body.arguments(at), is_alias)) continue;
        if (instruction.op == Op::StoreVariable && uses.only_value_of(body, instruction.variable) != Value::None) {
            holders.push_back(instruction.variable);
            continue;
        }
        if (!instruction.is_call() || instruction.method->def->is_static() || !is_alias(body.argument(at, 0)))
            return false;
        const std::optional<MemberUse> use = use_as_receiver(*instruction.method, Role::Itself);
        return use && use->effects == effect::inserts;
    }
    return false;
}

bool is_permanent(Callees& callees, const Body& body, Value value) {
    const auto is_constant = [](const Instruction& load) {
        return load.op == Op::LoadStatic && load.field->def->is_readonly();
    };
    const Instruction& source = body[value];
    if (source.op != Op::Call || source.argument_count != 0) return is_constant(source);
    if (source.method->is("System.Collections.Generic", "EqualityComparer`1", "get_Default")) return true;
    const IndexedBody* getter = callees.body_of(*source.method);
    return getter != nullptr && getter->body.instructions.size() == 2 && is_constant(getter->body.instructions[0]);
}

}  // namespace unheap::transform::collections
