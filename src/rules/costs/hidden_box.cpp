// hidden-box: a struct is boxed where the source shows no conversion.
//
//     cell.GetHashCode()               // The struct inherits the method, which needs an object.
//     Action step = cell.Step;         // A delegate's target is an object.
//     new Dictionary<Cell, int>()      // Without IEquatable<Cell>, the default comparer boxes for every lookup.
#include <algorithm>

#include "analysis/callees/runtime_models.h"
#include "analysis/source/generated_code.h"
#include "rules/checks.h"
#include "rules/common/comparers.h"
#include "rules/costs/advice.h"
#include "support/error.h"
#include "support/words.h"
#include "types/hierarchy.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

// For a comparison that goes through Equals(object).
std::string_view advice_for_equals(const Type* type) {
    if (type->is_variable()) return "Use EqualityComparer<T>.Default.Equals";
    const Type* value = nullable_argument(type) != nullptr ? nullable_argument(type) : type;
    if (value->is_enum() || value->primitive != ElementType::End) return "Compare with ==";
    if (value != type) return "Test HasValue, and compare the values";
    if (!lacks_equatable(type))
        return "It has a typed Equals: give that an argument of the struct's own type, and not an object or a nullable";
    return is_users_type(type) ? "Implement IEquatable<T>" : "Compare its members, as it has no typed Equals";
}

std::string advice_for_inherited(const Type* type, const Method& method) {
    const std::string_view name = method.def->name;
    if (name == "GetType") return nullable_argument(type) != nullptr ? "Test HasValue, and use typeof" : "Use typeof";
    if (name == "Equals") return std::string(advice_for_equals(type));
    if (type->is_variable()) {
        if (name == "GetHashCode") return "Use EqualityComparer<T>.Default.GetHashCode";
        if (name == "CompareTo") return "Use Comparer<T>.Default.Compare";
        return name == "ToString" ? "Keep the text of each value in a table" : "Convert it to a number with Unsafe.As";
    }
    if (name == "HasFlag") return "Test the bits with &";
    if (!type->is_enum()) {
        if (!is_users_type(type))
            return fmt::format("Work it out from the struct's members, as it has no {} of its own", name);
        return fmt::format("{} {} in the struct", method.owner->is_interface() ? "Implement" : "Override", name);
    }
    if (name != "ToString") return "Cast it to its underlying type first";
    // A combination of flags has no name of its own.
    const bool has_flags = find_attribute(*type->def, {"System", "FlagsAttribute"}).has_value();
    return has_flags ? "Keep the text of each value in a table"
                     : "Use nameof in a switch, or keep the names in a table";
}

// What the one user of a `box` needs it for, if the source does not show that.
std::optional<std::string> hidden_purpose(const MethodCheck& check, const Site& box, Value user) {
    const ir::Body& body = check.body();
    const ir::Instruction& instruction = body[user];
    if (instruction.op == Op::NewObject && instruction.type->is_delegate()) {
        return "to make a delegate of its method. Keep the delegate, or call the method in a loop of your own";
    }
    if (!instruction.is_call()) return std::nullopt;
    const Method& method = *instruction.method;
    const bool on_receiver = !method.def->is_static() && body.argument(user, 0) == box.value;
    const bool inherited = method.owner->primitive == ElementType::Object || method.owner->is("System", "Enum");
    // A virtual method of Object is reached through `box` only by a cast that the programmer wrote.
    if (on_receiver && inherited && (!method.def->is_virtual() || method.def->name == "CompareTo")) {
        return fmt::format("to call {}. {}", user_name(*method.def), advice_for_inherited(box.type, method));
    }
    // `base.GetHashCode()` in a struct calls ValueType's, which needs an object.
    if (on_receiver && instruction.op == Op::Call && box.type->def == check.method.def.owner &&
        (inherited || method.owner->is("System", "ValueType"))) {
        return fmt::format("to call base.{}. Work it out from the struct's fields", method.def->name);
    }
    // With an inherited Equals the receiver is boxed too, and has its own finding.
    const Type* receiver = body.constraint(user) != nullptr ? body.constraint(user) : method.owner;
    if (!on_receiver && method.def->name == "Equals" && !method.def->is_static() && receiver == box.type) {
        const Method* target = receiver->is_variable() ? nullptr : resolve_virtual(receiver, &method);
        if (receiver->is_variable() || (target != nullptr && target->owner == receiver))
            return fmt::format("for Equals(object). {}", advice_for_equals(receiver));
    }
    return std::nullopt;
}

struct ComparerUse {
    const Type* key;
    bool hashes;
};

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
    if (const Type* inner = nullable_argument(key); inner != nullptr && inner->is_enum())
        return lacks_equatable(key) ? inner : nullptr;
    if (nullable_argument(key) != nullptr ||
        (key->def->name_space == "System" && key->def->name.starts_with("ValueTuple`"))) {
        for (const Type* part : key->arguments) {
            if (const Type* boxed = boxed_by_comparer(part, hashes)) return boxed;
        }
        return nullptr;
    }
    return lacks_equatable(key) || (hashes && inherits_hash_code(key)) ? key : nullptr;
}

std::string advice_for_comparer(const Method& method, const Type* boxed) {
    // The searches of lists and arrays have no overload with a comparer.
    const bool can_pass = method.def->is_constructor() || method.owner->is("System.Linq", "Enumerable");
    const std::string_view other =
        can_pass || method.def->name == "get_Default" ? "a comparer of your own" : "a loop of your own";
    if (boxed->is_enum() || !is_users_type(boxed)) return fmt::format("Use {}", other);
    return fmt::format("{}, or use {}", lacks_equatable(boxed) ? "Implement it with GetHashCode" : "Override it",
                       other);
}

void check_hidden_box(const MethodCheck& check, const Site& box) {
    if (!is_avoidable_box(box) || (!box.type->is_variable() && !box.type->is_value_type())) return;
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

bool has_struct_argument(const Method& method) {
    const auto is_struct = [](const Type* type) { return type->stack == StackKind::Struct; };
    return std::ranges::any_of(method.arguments.empty() ? method.owner->arguments : method.arguments, is_struct);
}

void check_boxing_comparer(const MethodCheck& check, Value call) {
    const Method& method = *check.body()[call].method;
    if (!has_struct_argument(method)) return;
    const auto use = default_comparer_use(method);
    const Type* boxed = use ? boxed_by_comparer(use->key, use->hashes) : nullptr;
    if (boxed == nullptr || passes_comparer(check.body(), call)) return;
    if (check.method.frequency_of(call) == Frequency::Throw) return;
    // A record compares its members in code that the user cannot change.
    if (method.def->name == "get_Default" &&
        find_attribute(check.method.def, {compiler_services, "CompilerGeneratedAttribute"}))
        return;
    const std::string name = check.type_name(boxed);
    const auto bytes = heap_size(boxed);
    const bool names_type = method.def->is_constructor() || method.def->name == "get_Default";
    const std::string user = names_type ? check.type_name(method.owner) : user_name(*method.def);
    const std::string_view cause = boxed->is_enum() ? "is a nullable enum here, for which Mono has no typed comparer"
                                   : lacks_equatable(boxed) ? "does not implement IEquatable<T>"
                                                            : "inherits GetHashCode";
    check.report(Rule::HiddenBox, call,
                 fmt::format("{} {}, so {} boxes it{} for every {}. {}.", name, cause, user, bytes_aside(bytes),
                             use->hashes ? "lookup" : "comparison", advice_for_comparer(method, boxed)),
                 {}, bytes);
}

}  // namespace

constexpr RuleInfo hidden_box_rule = {
    .code = "UH0004",
    .name = "hidden-box",
    .kind = RuleKind::SmallCost,
    .severity = Severity::Warning,
    .summary = "A struct is boxed where the source shows no conversion",
    .description =
        "A struct is boxed where the source shows no conversion: for an inherited method, a delegate or a default "
        "comparer.",
    .remedy = "Give the struct its own Equals and GetHashCode, or use a typed comparison.",
    .checks = {.site = check_hidden_box,
               .ops = op_set({Op::NewObject, Op::Call, Op::CallVirtual}),
               .instruction = check_boxing_comparer},
};

}  // namespace unheap
