#include "ir/typing.h"

#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap::ir {
namespace {

// Arithmetic forgets enums, small integers and what a pointer points to.
const Type* arithmetic_type(const Type* type) {
    const Universe& universe = *type->universe;
    switch (type->stack) {
        case StackKind::Int32: return universe.primitive(ElementType::I4);
        case StackKind::Int64: return universe.primitive(ElementType::I8);
        case StackKind::NativeInt: return universe.primitive(ElementType::I);
        default: return underlying_type(type);
    }
}

const Type* wider_number(const Type* first, const Type* second) {
    const bool second_is_wider = (first->stack == StackKind::Int32 && second->stack != StackKind::Int32) ||
                                 second->primitive == ElementType::R8 || first->stack == StackKind::Unknown;
    return arithmetic_type(second_is_wider ? second : first);
}

}  // namespace

ElementType element_type_of(Opcode opcode) {
    using enum Opcode;
    using enum ElementType;
    // clang-format off
    switch (opcode) {
        case LdindI1: case StindI1: case LdelemI1: case StelemI1: case ConvI1: case ConvOvfI1: case ConvOvfI1Un: return I1;
        case LdindI2: case StindI2: case LdelemI2: case StelemI2: case ConvI2: case ConvOvfI2: case ConvOvfI2Un: return I2;
        case LdindI4: case StindI4: case LdelemI4: case StelemI4: case ConvI4: case ConvOvfI4: case ConvOvfI4Un: return I4;
        case LdindI8: case StindI8: case LdelemI8: case StelemI8: case ConvI8: case ConvOvfI8: case ConvOvfI8Un: return I8;
        case LdindI: case StindI: case LdelemI: case StelemI: case ConvI: case ConvOvfI: case ConvOvfIUn: return I;
        case LdindU1: case LdelemU1: case ConvU1: case ConvOvfU1: case ConvOvfU1Un: return U1;
        case LdindU2: case LdelemU2: case ConvU2: case ConvOvfU2: case ConvOvfU2Un: return U2;
        case LdindU4: case LdelemU4: case ConvU4: case ConvOvfU4: case ConvOvfU4Un: return U4;
        case ConvU8: case ConvOvfU8: case ConvOvfU8Un: return U8;
        case ConvU: case ConvOvfU: case ConvOvfUUn: return U;
        case LdindR4: case StindR4: case LdelemR4: case StelemR4: case ConvR4: return R4;
        case LdindR8: case StindR8: case LdelemR8: case StelemR8: case ConvR8: case ConvRUn: return R8;
        case LdindRef: case StindRef: case LdelemRef: case StelemRef: return Object;
        default: return End;
    }
    // clang-format on
}

const Type* unary_result(Opcode opcode, const Type* operand) {
    const ElementType converted = element_type_of(opcode);
    return converted != ElementType::End ? operand->universe->primitive(converted) : arithmetic_type(operand);
}

const Type* binary_result(Opcode opcode, const Type* left, const Type* right) {
    if (opcode == Opcode::Shl || opcode == Opcode::Shr || opcode == Opcode::ShrUn) return arithmetic_type(left);
    const bool left_is_byref = left->stack == StackKind::ByRef;
    const bool right_is_byref = right->stack == StackKind::ByRef;
    if (!left_is_byref && !right_is_byref) return wider_number(left, right);
    const bool adds = opcode == Opcode::Add || opcode == Opcode::AddOvf || opcode == Opcode::AddOvfUn;
    const bool subtracts = opcode == Opcode::Sub || opcode == Opcode::SubOvf || opcode == Opcode::SubOvfUn;
    if (adds) return left_is_byref ? left : right;
    return subtracts && !right_is_byref ? left : left->universe->primitive(ElementType::I);
}

const Type* merged_type(const Type* first, const Type* second) {
    if (first == second) return first;
    if (first->stack == StackKind::ByRef || first->stack == StackKind::Struct) return first;
    if (second->stack == StackKind::ByRef || second->stack == StackKind::Struct) return second;
    if (first->is_reference() || second->is_reference()) return common_supertype(first, second);
    return wider_number(first, second);
}

}  // namespace unheap::ir
