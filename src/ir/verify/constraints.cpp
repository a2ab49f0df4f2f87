// Generic arguments against their constraints. The runtime checks these on loading a type or method, so a clone or a
// twin that has lost one fails only when it is first run. What is in doubt passes.
#include <algorithm>

#include "ir/operands.h"
#include "ir/verify/checks.h"
#include "types/hierarchy.h"
#include "types/names.h"

namespace unheap::ir {
namespace {

using GenericParameters = std::span<const GenericParameter>;

// What the type variables stand for.
struct GenericScope {
    GenericParameters of_type, of_method;

    const GenericParameter* behind(const Type* variable) const {
        const GenericParameters list = variable->kind == TypeKind::TypeVariable ? of_type : of_method;
        return variable->index < list.size() ? &list[variable->index] : nullptr;
    }
};

// A struct can implement an interface, and derive from Object, ValueType or Enum. The `class` flag of another variable
// does not help either, as that variable may stand for one of those.
bool constraints_may_demand_class(const GenericParameter& parameter, const GenericScope& scope) {
    std::vector<const GenericParameter*> reached{&parameter};
    for (size_t next = 0; next < reached.size(); ++next) {
        for (const Type* constraint : reached[next]->constraints) {
            if (constraint->is_variable()) {
                const GenericParameter* other = scope.behind(constraint);
                if (other == nullptr) return true;
                if (std::ranges::count(reached, other) == 0) reached.push_back(other);
            } else if (constraint->incomplete ||
                       (!constraint->is_interface() && !constraint->is("System", "Object") &&
                        !constraint->is("System", "ValueType") && !constraint->is("System", "Enum"))) {
                return true;
            }
        }
    }
    return false;
}

bool variable_may_satisfy(const GenericParameter& given, const GenericParameter& wanted, const GenericScope& scope) {
    using namespace generic_flag;
    const bool is_value = (given.flags & value_type) != 0;
    const unsigned implied =
        (is_value ? default_constructor : 0) | (constraints_may_demand_class(given, scope) ? reference_type : 0);
    if ((wanted.flags & (reference_type | value_type | default_constructor) & ~(given.flags | implied)) != 0)
        return false;
    if ((given.flags & ~wanted.flags & allow_byref_like) != 0) return false;
    return !given.constraints.empty() || std::ranges::all_of(wanted.constraints, [&](const Type* constraint) {
        return constraint->def == nullptr || constraint->is("System", "Object") ||
               (is_value && constraint->is("System", "ValueType"));
    });
}

bool type_may_satisfy(const Type* given, const GenericParameter& wanted, const Substitution& substitution) {
    if (given->incomplete) return true;
    if ((given->def == nullptr && !given->is_array()) || given->is_void()) return false;
    if (is_byref_like(given) && (wanted.flags & generic_flag::allow_byref_like) == 0) return false;
    if ((wanted.flags & generic_flag::reference_type) != 0 && !given->is_reference()) return false;
    const bool is_plain_value = given->is_value_type() && nullable_argument(given) == nullptr;
    if ((wanted.flags & generic_flag::value_type) != 0 && !is_plain_value) return false;
    return std::ranges::none_of(wanted.constraints, [&](const Type* constraint) {
        return is_instance_of(given, substitute(constraint, substitution)) == Answer::No;
    });
}

class ConstraintChecker {
public:
    ConstraintChecker(Verification& check, Value at) : check_(check), at_(at) {}

    void check_type(const Type* type, const GenericScope& scope) {
        while (type->element != nullptr) type = type->element;
        if (type->kind != TypeKind::Instance || type->def->missing) return;
        check_arguments(generic_parameters(*type->def), type->arguments, {type->arguments}, scope);

        // Nothing else looks at the fields of an added struct.
        const TypeDef& def = *type->def;
        if (def.token || def.cached_fields.peek() == nullptr || std::ranges::count(opened_, &def) != 0) return;
        opened_.push_back(&def);
        for (const FieldDef& field : fields_of(def)) check_type(field_of(field)->type, {generic_parameters(def)});
    }

    void check_method(const Method& method, const GenericScope& scope) {
        check_type(method.owner, scope);
        if (method.arguments.empty() || method.def->missing) return;
        check_arguments(generic_parameters(*method.def), method.arguments, method.substitution(), scope);
    }

private:
    void check_arguments(GenericParameters parameters, TypeList arguments, const Substitution& substitution,
                         const GenericScope& scope) {
        for (size_t at = 0; at < std::min(parameters.size(), arguments.size()); ++at) {
            const Type* argument = arguments[at];
            check_type(argument, scope);
            const GenericParameter* own = argument->is_variable() ? scope.behind(argument) : nullptr;
            const bool passes = argument->is_variable()
                                    ? own == nullptr || variable_may_satisfy(*own, parameters[at], scope)
                                    : type_may_satisfy(argument, parameters[at], substitution);
            if (passes) continue;
            check_.report(at_, "{} does not meet the constraints on {}", full_name(argument), parameters[at].name);
        }
    }

    Verification& check_;
    Value at_;
    std::vector<const TypeDef*> opened_;
};

}  // namespace

void check_constraints(Verification& check, Value value) {
    const MethodDef& user = *check.body.method->def;
    const GenericScope scope{user.owner->generic_count != 0 ? generic_parameters(*user.owner) : GenericParameters(),
                             user.generic_count != 0 ? generic_parameters(user) : GenericParameters()};
    const Instruction& it = check.body[value];
    if (it.op == Op::MethodToken || it.op == Op::FieldToken) return;  // These may name a generic definition.
    ConstraintChecker checker(check, value);
    switch (operand_of(it.op)) {
        case Operand::Type: return checker.check_type(it.operand_type, scope);
        case Operand::Field: return checker.check_type(it.field->owner, scope);
        case Operand::Method: return checker.check_method(*it.method, scope);
        case Operand::Variable: return checker.check_type(check.body[it.variable].type, scope);
        default: return;
    }
}

}  // namespace unheap::ir
