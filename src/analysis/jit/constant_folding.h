// IL's integer arithmetic on known values. An Int32 is kept sign-extended; a result is missing where the instruction
// would throw or is not one on integers.
#pragma once

#include <optional>

#include "ir/body.h"

namespace unheap {

constexpr bool is_integer(StackKind kind) { return kind >= StackKind::Int32 && kind <= StackKind::NativeInt; }

std::optional<int64_t> fold_unary(Opcode opcode, StackKind operand, int64_t value);
std::optional<int64_t> fold_binary(Opcode opcode, StackKind result, int64_t left, int64_t right);
// For the opcode of a Compare, or of a Branch on two values.
bool fold_comparison(Opcode opcode, int64_t left, int64_t right);
// What a variable or field of this type holds after it is given `value`.
int64_t narrow_to(const Type* type, int64_t value);

}  // namespace unheap
