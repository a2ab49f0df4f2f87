#include "semantics/framework_effects.h"

namespace unheap {
namespace {

// The framework can call none of the program's code through a value of this type.
bool carries_no_code(const Type* type) {
    return (type->primitive != ElementType::End && type->primitive != ElementType::Object) || type->is_enum() ||
           type->is("System", "Decimal");
}

}  // namespace

FrameworkEffects framework_effects_of(const Method& method) {
    const MemberFacts& facts = facts_of(method);
    const TypeList keys = method.arguments.empty() ? method.owner->arguments : method.arguments;
    if (facts.has(MemberTrait::HashesTypeArguments)) return {facts.effects, keys, KeyUse::Hashing};
    if (facts.has(MemberTrait::ComparesTypeArguments)) return {facts.effects, keys, KeyUse::Comparing};

    // A line of the table does not know what a type parameter stands for. The method may call into such a value, as
    // ThrowIfEqual calls its Equals.
    const TypeList declared = signature_of(method.def->self).parameters;
    for (size_t position = 0; position < declared.size(); ++position) {
        if (declared[position]->is_variable() && !carries_no_code(signature_of(method).parameters[position])) return {};
    }
    return {facts.effects};
}

bool never_returns_null(const Method& method) { return facts_of(method).has(MemberTrait::NeverGivesNull); }

bool is_plain_key(const Type* type) {
    if (type->primitive != ElementType::End) return type->primitive != ElementType::Object;
    return type->def != nullptr && facts_of(*type->def).has(MemberTrait::PlainKey);
}

StackUse stack_use_of(const Method& method) {
    const StackUse listed = facts_of(method).stack;
    const bool is_flagged = (method.def->flags & method_flag::require_security_object) != 0;
    return listed == StackUse::None && is_flagged ? StackUse::OwnFrame : listed;
}

}  // namespace unheap
