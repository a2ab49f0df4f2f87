// Which IL instructions stand for one of the IR's, where that depends on nothing around it.
#pragma once

#include "emit/assembler.h"

namespace unheap::emit {

// Its arguments are on the stack. Not for variables, jumps, or the Default of a struct.
void write_operation(Assembler& out, const ir::Body& body, ir::Value value);

// The branch that is taken exactly when `opcode` is not, for operands of this type.
Opcode opposite_branch(Opcode opcode, const Type* operand);

}  // namespace unheap::emit
