#include "rules/ref_safety.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "rules/safety/checks.h"
#include "types/csharp_names.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

// Checks each distinct type that one declaration or body names, and those inside it, where it is first named.
class MentionChecker {
public:
    explicit MentionChecker(std::vector<Finding>& findings) : findings_(findings) {}

    void check(const Type* type, const Place& place) {
        if (type == nullptr || (type->element == nullptr && type->arguments.empty())) return;
        if (!seen_.insert(type).second) return;
        check_array_of_ref_structs({type, place}, findings_);
        check_type_arguments({type, place}, findings_);
        check(type->element, place);
        for (const Type* argument : type->arguments) check(argument, place);
    }

    void check_signature(const MethodDef& method) {
        const Signature& signature = signature_of(method.self);
        check(signature.result, place_of(method));
        for (const Type* parameter : signature.parameters) check(parameter, place_of(method));
    }

    void check_instruction(const ir::Body& body, ir::Value at) {
        const ir::Instruction& instruction = body[at];
        const Place place = place_of(*body.method->def, instruction.offset);
        switch (instruction.op) {
            using enum ir::Op;
            case NewArray: return check(instruction.type, place);
            case TypeToken:
            case SizeOf:
            case InitObject:
            case Box:
            case UnboxAny:
            case CastClass:
            case IsInstance: return check(instruction.operand_type, place);
            case LoadField:
            case StoreField:
            case FieldAddress:
            case LoadStatic:
            case StoreStatic:
            case StaticAddress: return check(instruction.field->owner, place);
            case FunctionAddress:
            case VirtualFunctionAddress:
            case NewObject:
            case Call:
            case CallVirtual:
                check(instruction.method->owner, place);
                check(body.constraint(at), place);
                check_method_type_arguments(*instruction.method, place, findings_);
                for (const Type* argument : instruction.method->arguments) check(argument, place);
                return;
            default: return;
        }
    }

private:
    std::vector<Finding>& findings_;
    boost::unordered_flat_set<const Type*> seen_;
};

}  // namespace

bool may_be_ref_struct(const Type* type, const Place& place) {
    if (!type->is_variable()) return type->stack == StackKind::Struct && is_byref_like(type);
    if (type->kind == TypeKind::MethodVariable && place.method == nullptr) return false;
    const auto parameters =
        type->kind == TypeKind::TypeVariable ? generic_parameters(*place.type) : generic_parameters(*place.method);
    return type->index < parameters.size() && (parameters[type->index].flags & generic_flag::allow_byref_like) != 0;
}

std::string type_name_at(const Type* type, const Place& place) {
    return csharp_name(type, {.method = place.method, .type = place.type});
}

void check_ref_safety(const TypeDef& type, std::vector<Finding>& findings) {
    check_inline_array(type, findings);
    MentionChecker declaration(findings);
    declaration.check(base_of(type.self), place_of(type));
    for (const Type* interface : declared_interfaces(type.self)) declaration.check(interface, place_of(type));
    for (const FieldDef& field : fields_of(type)) {
        check_ref_struct_field(field, findings);
        MentionChecker(findings).check(field_of(field)->type, place_of(field));
    }
    for (const MethodDef& method : methods_of(type)) MentionChecker(findings).check_signature(method);
}

void check_ref_safety(const ir::Body& body, std::vector<Finding>& findings) {
    MentionChecker mentions(findings);
    for (const ir::Value at : body.values()) mentions.check_instruction(body, at);
    for (const ir::Variable& variable : body.variables) {
        if (variable.kind == ir::VariableKind::Local) mentions.check(variable.type, place_of(*body.method->def));
    }
    const BodyIndex index(body);
    check_ref_struct_boxes(index, findings);
    check_readonly_writes(index, findings);
    check_dangling_references(index, findings);
    for (const ir::Value at : body.values()) {
        const ir::Op op = body[at].op;
        if (op == ir::Op::Store || op == ir::Op::StoreField || op == ir::Op::StoreStatic)
            check_stored_pointer(index, at, findings);
    }
}

}  // namespace unheap
