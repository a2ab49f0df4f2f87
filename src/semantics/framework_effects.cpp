#include "semantics/framework_effects.h"

#include <algorithm>

#include "semantics/origin.h"
#include "support/words.h"

namespace unheap {
namespace {

constexpr std::string_view generic_namespace = "System.Collections.Generic";

// These hold for the overloads that take only numbers, strings, enums and types, which can run none of the program's
// code.
struct EffectRow {
    std::string_view name_space, type, methods;  // No methods stands for all.
    Effects effects;
};

constexpr Effects accesses_memory = Effect::ReadsMemory | Effect::WritesMemory | Effect::Throws;

constexpr EffectRow effect_rows[] = {
    {"System", "Object", ".ctor GetType", {}},
    {"System", "EventArgs", ".ctor", {}},
    {"System", "Type", "GetTypeFromHandle op_Equality op_Inequality", {}},
    {"System", "Math", "Min Max Sqrt", {}},
    {"System", "Math", "", Effect::Throws},
    {"System", "MathF", "", Effect::Throws},
    {"System", "Decimal",
     ".ctor op_Addition op_Subtraction op_Multiply op_Division op_Modulus op_UnaryNegation "
     "op_Implicit op_Explicit op_LessThan op_LessThanOrEqual op_GreaterThan op_GreaterThanOrEqual",
     Effect::Throws | Effect::WritesReceiver},
    {"System", "Nullable`1", "get_HasValue GetValueOrDefault", Effect::ReadsReceiver},
    {"System", "Enum", "HasFlag", Effect::Throws},
    {"System", "String", "get_Length IsNullOrEmpty IsNullOrWhiteSpace op_Equality op_Inequality", {}},
    {"System", "String", "get_Chars", Effect::Throws},
    {"System", "String", "Concat", Effect::Allocates},
    {"System", "ArgumentOutOfRangeException",
     "ThrowIfZero ThrowIfNegative ThrowIfNegativeOrZero ThrowIfEqual "
     "ThrowIfNotEqual ThrowIfGreaterThan ThrowIfGreaterThanOrEqual ThrowIfLessThan ThrowIfLessThanOrEqual",
     Effect::Throws},
    {"System.Threading", "Interlocked", "", accesses_memory},
    {"System.Threading", "Volatile", "", accesses_memory},
    {generic_namespace, "List`1", "get_Item get_Count", Effect::ReadsReceiver | Effect::Throws},
    {generic_namespace, "Dictionary`2", "get_Count", Effect::ReadsReceiver},
    {generic_namespace, "HashSet`1", "get_Count", Effect::ReadsReceiver},
    {generic_namespace, "Queue`1", "get_Count", Effect::ReadsReceiver},
    {generic_namespace, "Stack`1", "get_Count", Effect::ReadsReceiver},
    {generic_namespace, "EqualityComparer`1", "get_Default", {}},
};

bool carries_no_code(const Type* type) {
    if (type->kind == TypeKind::ByRef) return true;
    return (type->primitive != ElementType::End && type->primitive != ElementType::Object) || type->is_enum() ||
           type->is("System", "Decimal") || type->is("System", "Type") || type->is("System", "Enum") ||
           type->is("System", "RuntimeTypeHandle");
}

bool takes_first(const Method& method, ElementType code) {
    const TypeList parameters = signature_of(method).parameters;
    return !parameters.empty() && parameters[0]->primitive == code;
}

}  // namespace

FrameworkEffects framework_effects_of(const Method& method) {
    const Type* owner = method.owner;
    const std::string_view name = method.def->name;
    const TypeList parameters = signature_of(method).parameters;
    if (method.is("System", "ArgumentNullException", "ThrowIfNull")) return {Effect::Throws};
    if (method.is("System", "HashCode", "Combine")) return {{}, method.arguments};
    const KeyUse use = name == "GetHashCode" ? KeyUse::Hashing : KeyUse::Comparing;
    if (owner->is(generic_namespace, "EqualityComparer`1") && lists_word("Equals GetHashCode", name))
        return {{}, owner->arguments, use};
    const auto is_own_type = [&](const Type* type) { return type == owner; };
    if (is_plain_key(owner) && lists_word("Equals GetHashCode op_Equality op_Inequality", name) &&
        std::ranges::all_of(parameters, is_own_type)) {
        return {owner->is_value_type() ? Effect::ReadsReceiver : Effects(), owner->arguments, use};
    }
    if (!std::ranges::all_of(parameters, carries_no_code)) return {};
    const bool takes_address = std::ranges::count(parameters, TypeKind::ByRef, &Type::kind) != 0;
    for (const EffectRow& row : effect_rows) {
        if (owner->is(row.name_space, row.type) && (row.methods.empty() || lists_word(row.methods, name)))
            return {takes_address ? row.effects | accesses_memory : row.effects};
    }
    return {};
}

bool never_returns_null(const Method& method) {
    return method.is(generic_namespace, "EqualityComparer`1", "get_Default") && is_framework_code(*method.def->owner);
}

bool is_plain_key(const Type* type) {
    if (type->primitive != ElementType::End) return type->primitive != ElementType::Object;
    return type->def != nullptr && type->def->name_space == "System" &&
           (type->def->name.starts_with("ValueTuple`") ||
            lists_word(
                "DateOnly DateTime DateTimeOffset Decimal Guid Half Int128 Nullable`1 TimeOnly TimeSpan Type UInt128",
                type->def->name));
}

StackUse stack_use_of(const Method& method) {
    const MethodDef& def = *method.def;
    const std::string_view name_space = def.owner->name_space;
    if (name_space == "System.Diagnostics" && def.is_constructor()) {
        const bool skips_frames = takes_first(method, ElementType::I4);
        const bool takes_flag_at_most =
            signature_of(method).parameters.empty() || takes_first(method, ElementType::Boolean);
        if (def.owner->name == "StackFrame")
            return skips_frames ? StackUse::NumberedFrame : takes_flag_at_most ? StackUse::OwnFrame : StackUse::None;
        if (def.owner->name == "StackTrace" && (skips_frames || takes_flag_at_most)) return StackUse::WholeTrace;
        if (def.owner->name == "StackTrace" && signature_of(method).parameters[0]->is("System", "Exception"))
            return StackUse::ThrowersFrame;
    } else if (name_space == "System.Reflection") {
        if (def.name == "GetCallingAssembly") return StackUse::CallersFrame;
        if (def.name == "GetCurrentMethod" || def.name == "GetExecutingAssembly") return StackUse::OwnFrame;
    } else if (name_space == "System") {
        if (method.is("System", "Environment", "get_StackTrace")) return StackUse::WholeTrace;
        if (method.is("System", "Exception", "get_TargetSite")) return StackUse::ThrowersFrame;
        // Mono does not flag these, though they look for the name in their caller's assembly.
        if ((method.is("System", "Type", "GetType") || method.is("System", "Activator", "CreateInstance")) &&
            takes_first(method, ElementType::String)) {
            return StackUse::OwnFrame;
        }
    }
    return (def.flags & method_flag::require_security_object) != 0 ? StackUse::OwnFrame : StackUse::None;
}

}  // namespace unheap
