// The types that IL's untyped instructions give: ECMA-335 III.1.5.
#pragma once

#include "metadata/opcodes.h"
#include "types/type.h"

namespace unheap::ir {

// What a conv converts to, or what an ldind, stind, ldelem or stelem with the type in its name moves; End for others.
ElementType element_type_of(Opcode opcode);

const Type* unary_result(Opcode opcode, const Type* operand);
const Type* binary_result(Opcode opcode, const Type* left, const Type* right);

// The type of a stack slot that two paths fill.
const Type* merged_type(const Type* first, const Type* second);

// Signatures do not tell an enum from a struct.
inline bool may_be_missing_enum(const Type* type) { return type->stack == StackKind::Struct && type->def->missing; }

}  // namespace unheap::ir
