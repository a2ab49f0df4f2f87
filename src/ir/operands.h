// Which member of an Instruction's union each Op uses.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

enum class Operand : uint8_t { None, Integer, Text, Variable, Type, Field, Method, CallSite };

constexpr Operand operand_of(Op op) {
    using enum Op;
    // clang-format off
    switch (op) {
        case Integer: case Float: return Operand::Integer;
        case String: return Operand::Text;
        case LoadVariable: case StoreVariable: case VariableAddress: return Operand::Variable;
        case TypeToken: case SizeOf: case Load: case Store: case InitObject: case NewArray: case LoadElement:
        case StoreElement: case ElementAddress: case Box: case Unbox: case UnboxAny: case CastClass: case IsInstance:
        case MakeTypedReference: case TypedReferenceValue: return Operand::Type;
        case FieldToken: case LoadField: case StoreField: case FieldAddress: case LoadStatic: case StoreStatic:
        case StaticAddress: return Operand::Field;
        case MethodToken: case FunctionAddress: case VirtualFunctionAddress: case NewObject: case Call:
        case CallVirtual: case TailJump: return Operand::Method;
        case CallIndirect: return Operand::CallSite;
        default: return Operand::None;
    }
    // clang-format on
}

}  // namespace unheap::ir
