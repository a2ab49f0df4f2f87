// The types and members that an instruction names: that it may name them, and uses each as what it is.
#include <algorithm>

#include "ir/operands.h"
#include "ir/verify/checks.h"
#include "types/access.h"
#include "types/assembly.h"
#include "types/names.h"

namespace unheap::ir {
namespace {

bool moves_value(Op op) { return op == Op::Load || op == Op::Store || op == Op::LoadElement || op == Op::StoreElement; }

bool has_only_variables_of(const MethodDef& method, const Type* type) {
    if (!type->open) return true;
    if (type->kind == TypeKind::TypeVariable) return type->index < method.owner->generic_count;
    if (type->kind == TypeKind::MethodVariable) return type->index < method.generic_count;
    return (type->element == nullptr || has_only_variables_of(method, type->element)) &&
           std::ranges::all_of(type->arguments, [&](const Type* part) { return has_only_variables_of(method, part); });
}

template <typename Named>
bool is_accessible(const Verification& check, const Named& named) {
    return !check.checks_access || can_access(*check.body.method->def->owner, named);
}

// .NET skips its access checks for an assembly that asks for that, as test and modding tools do.
void report_no_access(Verification& check, Value at, const std::string& name) {
    const TypeDef& from = *check.body.method->def->owner;
    const TypeName waiver{compiler_services, "IgnoresAccessChecksToAttribute"};
    if (find_attribute(from.assembly->metadata(), {Table::Assembly, 1}, waiver)) return;
    check.report(at, "{} is not accessible from {}", name, full_name(from));
}

void check_named_type(Verification& check, Value at, const Type* type) {
    check_generic_variables(check, at, type);
    if (!is_accessible(check, type)) report_no_access(check, at, full_name(type));
}

void check_named_field(Verification& check, Value at, const Field& field) {
    const Op op = check.body[at].op;
    const MethodDef& user = *check.body.method->def;
    const FieldDef& def = *field.def;
    if (op == Op::FieldToken && field.owner == def.owner->self) return;
    check_generic_variables(check, at, field.owner);
    if (!is_accessible(check, field)) report_no_access(check, at, full_name(def));
    if (def.missing || op == Op::FieldToken) return;
    if ((def.flags & field_flag::literal) != 0)
        check.report(at, "{} is a constant, and has no storage", full_name(def));
    if (op >= Op::LoadStatic && !def.is_static()) check.report(at, "{} is not static", full_name(def));
    const bool initializes_owner = user.is_static_constructor() && user.owner == def.owner;
    if (check.author == Author::Rewriter && op == Op::StoreStatic && def.is_readonly() && !initializes_owner) {
        check.report(at, "{} is read-only outside its type's static constructor", full_name(def));
    }
}

std::string_view misuse_of_method(const Body& body, Value at, const MethodDef& def) {
    const Op op = body[at].op;
    if (op == Op::NewObject) {
        if (!def.is_constructor()) return "is not a constructor";
        return def.owner->is_abstract() ? "belongs to an abstract type" : "";
    }
    if (op == Op::CallVirtual || op == Op::VirtualFunctionAddress) return def.is_static() ? "is static" : "";
    if (op == Op::Call && def.is_abstract() && body.constraint(at) == nullptr)
        return "is abstract, and is called directly";
    return "";
}

void check_named_method(Verification& check, Value at, const Method& method) {
    const MethodDef& def = *method.def;
    if (check.body[at].op == Op::MethodToken && &method == &def.self) return;
    check_generic_variables(check, at, method.owner);
    for (const Type* argument : method.arguments) check_generic_variables(check, at, argument);
    if (const Type* constraint = check.body.constraint(at)) check_generic_variables(check, at, constraint);
    if (!is_accessible(check, method)) report_no_access(check, at, full_name(def));
    if (def.missing) return;
    if (const std::string_view misuse = misuse_of_method(check.body, at, def); !misuse.empty()) {
        check.report(at, "{} {}", full_name(def), misuse);
    }
}

}  // namespace

void check_generic_variables(Verification& check, Value at, const Type* type) {
    const MethodDef& method = *check.body.method->def;
    // The variables in an instance's body are its caller's.
    const bool is_read_instance = check.author == Author::Compiler && check.body.method != &method.self;
    if (is_read_instance || has_only_variables_of(method, type)) return;
    check.report(at, "{} names a generic parameter that this method does not have", full_name(type));
}

void check_names(Verification& check, Value value) {
    const Instruction& it = check.body[value];
    switch (operand_of(it.op)) {
        case Operand::Type:
            // A load or a store takes no token where its type is a class or a number.
            if (moves_value(it.op) && it.operand_type->stack != StackKind::Struct) break;
            return check_named_type(check, value, it.operand_type);
        case Operand::Field: return check_named_field(check, value, *it.field);
        case Operand::Method: return check_named_method(check, value, *it.method);
        case Operand::Variable: return check_generic_variables(check, value, check.body[it.variable].type);
        default: break;
    }
    if (it.type != nullptr) check_generic_variables(check, value, it.type);
    // The writer zeroes a struct with `initobj`, which names its type.
    if (it.op == Op::Default && it.type->stack == StackKind::Struct) check_named_type(check, value, it.type);
}

}  // namespace unheap::ir
