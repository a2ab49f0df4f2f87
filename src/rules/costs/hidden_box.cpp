// hidden-box: a struct is boxed where the source shows no conversion: for a method that it inherits, for a delegate, or
// by the default comparer of a collection.
#include <algorithm>

#include "analysis/callees/runtime_models.h"
#include "analysis/generated_code.h"
#include "analysis/ranking.h"
#include "rules/costs/checks.h"
#include "support/error.h"
#include "support/words.h"
#include "types/hierarchy.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

std::string advice_for_inherited(const Type* type, const Method& method) {
    const std::string_view name = method.def->name;
    if (name == "GetType") return "Use typeof";
    if (name == "HasFlag") return "Test the bits with &";
    if (!type->is_enum()) {
        if (method.owner->is_interface()) return fmt::format("Implement {} in the struct", name);
        return name == "Equals" ? "Implement IEquatable<T>" : fmt::format("Override {} in the struct", name);
    }
    if (name == "ToString") return "Use nameof in a switch, or keep the names in a table";
    return name == "Equals" ? "Compare with ==" : "Cast it to its underlying type first";
}

// What the one user of a `box` needs it for, if the source does not show that.
std::optional<std::string> hidden_purpose(const MethodCheck& check, const Site& box, Value user) {
    const ir::Body& body = check.body();
    const ir::Instruction& instruction = body[user];
    if (instruction.op == Op::NewObject && instruction.type->is_delegate()) {
        return "to make a delegate of its method. Keep the delegate, or use a static method";
    }
    if (!instruction.is_call()) return std::nullopt;
    const Method& method = *instruction.method;
    const bool on_receiver = !method.def->is_static() && body.argument(user, 0) == box.value;
    const bool inherited = method.owner->primitive == ElementType::Object || method.owner->is("System", "Enum");
    // A virtual method of Object is reached through `box` only by a cast that the programmer wrote.
    if (on_receiver && inherited && (!method.def->is_virtual() || method.def->name == "CompareTo")) {
        return fmt::format("to call {}. {}", user_name(*method.def), advice_for_inherited(box.type, method));
    }
    // With an inherited Equals the receiver is boxed too, and has its own finding.
    const Type* receiver = body.constraint(user) != nullptr ? body.constraint(user) : method.owner;
    if (!on_receiver && method.def->name == "Equals" && !method.def->is_static() && receiver == box.type) {
        if (receiver->is_variable()) return "for Equals(object). Constrain it to IEquatable<T>";
        if (receiver->primitive != ElementType::End) return "for Equals(object). Compare with ==";
        const Method* target = resolve_virtual(receiver, &method);
        if (target != nullptr && target->owner == receiver) return "for Equals(object). Implement IEquatable<T>";
    }
    return std::nullopt;
}

struct ComparerUse {
    const Type* key;
    bool hashes;
};

bool takes_comparer(const ir::Body& body, Value call) {
    const TypeList parameters = signature_of(*body[call].method).parameters;
    const size_t first = body[call].argument_count - parameters.size();
    for (size_t position = 0; position < parameters.size(); ++position) {
        if (parameters[position]->is("System.Collections.Generic", "IEqualityComparer`1")) {
            return body[body.argument(call, first + position)].op != Op::Null;
        }
    }
    return false;
}

std::optional<ComparerUse> default_comparer_use(const Method& method) {
    const TypeDef& owner = *method.def->owner;
    const std::string_view name = method.def->name;
    if (owner.name_space.starts_with("System.Collections") && !method.owner->arguments.empty()) {
        const Type* key = method.owner->arguments[0];
        if (name == ".ctor" &&
            lists_word("Dictionary`2 HashSet`1 ConcurrentDictionary`2 OrderedDictionary`2", owner.name)) {
            return ComparerUse{key, true};
        }
        if (owner.name == "EqualityComparer`1" && name == "get_Default") return ComparerUse{key, false};
        if (lists_word("List`1 Queue`1 Stack`1 LinkedList`1", owner.name) &&
            lists_word("Contains IndexOf LastIndexOf Remove", name)) {
            // Removing a node compares nothing.
            const TypeList parameters = signature_of(method).parameters;
            if (!parameters.empty() && parameters[0] == key) return ComparerUse{key, false};
        }
    }
    if (method.arguments.empty() || (owner.name != "Enumerable" && owner.name != "Array")) return std::nullopt;
    if (!owner.name_space.starts_with("System")) return std::nullopt;
    if (lists_word("Contains IndexOf LastIndexOf SequenceEqual", name)) {
        return ComparerUse{method.arguments[0], false};
    }
    if (lists_word("Distinct ToHashSet Except Intersect Union", name)) {
        return ComparerUse{method.arguments[0], true};
    }
    if (method.arguments.size() > 1 && lists_word("ToDictionary ToLookup GroupBy DistinctBy", name)) {
        const bool from_pairs = std::ranges::none_of(signature_of(method).parameters, &Type::is_delegate);
        return ComparerUse{method.arguments[from_pairs ? 0 : 1], true};
    }
    return std::nullopt;
}

bool inherits_hash_code(const Type* type) {
    const Method* hash = find_method(type->universe->primitive(ElementType::Object), "GetHashCode");
    const Method* target = hash != nullptr ? resolve_virtual(type, hash) : nullptr;
    return target != nullptr && target->owner != type;
}

// The struct that the default comparer of `key` boxes, or null.
const Type* boxed_by_comparer(const Type* key, bool hashes) {
    if (key->stack != StackKind::Struct || key->def == nullptr || key->is_enum()) return nullptr;
    if (key->def->missing || has_missing_ancestor(key)) return nullptr;
    if (nullable_argument(key) != nullptr ||
        (key->def->name_space == "System" && key->def->name.starts_with("ValueTuple`"))) {
        for (const Type* part : key->arguments) {
            if (const Type* boxed = boxed_by_comparer(part, hashes)) return boxed;
        }
        return nullptr;
    }
    return lacks_equatable(key) || (hashes && inherits_hash_code(key)) ? key : nullptr;
}

}  // namespace

void check_hidden_box(const MethodCheck& check, const Site& box) {
    // A type variable that may stand for a class has a detail that says so.
    if (!is_recurring(box) || (box.type->is_variable() ? !box.detail.empty() : !box.type->is_value_type())) return;
    const ir::Body& body = check.body();
    std::optional<std::string> purpose;
    if (body[box.value].is_call()) {
        const Method& method = *body[box.value].method;
        purpose = fmt::format("to call the inherited {}. {}", method.def->name, advice_for_inherited(box.type, method));
    } else if (const auto users = check.index.uses().of(box.value); !users.empty() && users.size() <= 2) {
        purpose = hidden_purpose(check, box, users.back());
    }
    if (!purpose) return;
    const std::string name = check.type_name(box.type);
    check.report(Rule::HiddenBox, box.value, fmt::format("{} is boxed{} {}.", name, bytes_aside(box.bytes), *purpose),
                 name, box.bytes);
}

void check_boxing_comparer(const MethodCheck& check, Value call) {
    const Method& method = *check.body()[call].method;
    const auto use = default_comparer_use(method);
    const Type* boxed = use ? boxed_by_comparer(use->key, use->hashes) : nullptr;
    if (boxed == nullptr || takes_comparer(check.body(), call)) return;
    if (check.method.frequency_of(call) == Frequency::Throw) return;
    // A record compares its members in code that the user cannot change.
    if (method.def->name == "get_Default" &&
        find_attribute(check.method.def, {compiler_services, "CompilerGeneratedAttribute"}))
        return;
    const std::string name = check.type_name(boxed);
    const auto bytes = heap_size(boxed);
    const bool equatable = !lacks_equatable(boxed);
    const bool names_type = method.def->is_constructor() || method.def->name == "get_Default";
    check.report(
        Rule::HiddenBox, call,
        fmt::format("{} {}, so {} boxes it{} for every {}. {}, or pass a comparer.", name,
                    equatable ? "inherits GetHashCode" : "does not implement IEquatable<T>",
                    names_type ? check.type_name(method.owner) : user_name(*method.def), bytes_aside(bytes),
                    use->hashes ? "lookup" : "comparison", equatable ? "Override it" : "Implement it with GetHashCode"),
        name + " in a default comparer", bytes);
}

}  // namespace unheap
