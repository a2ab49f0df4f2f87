// Changing a body: the primitives that keep its lists whole.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

VariableId add_variable(Body& body, const Type* type);
// Renumbers the variables so that these come first, as the body's arguments. A former argument becomes a temporary.
void make_parameters(Body& body, std::span<const VariableId> parameters);
BlockId add_block(Body& body, RegionId region);
void set_successors(Body& body, BlockId block, std::span<const BlockId> targets);
void set_arguments(Body& body, Value instruction, std::span<const Value> arguments);
void set_constraint(Body& body, Value call, const Type* type);

// Adds an instruction to `block`, in front of `before` or, where that is None, at the end.
Value insert(Body& body, BlockId block, Value before, const Instruction& instruction, std::span<const Value> arguments);
// Nothing may use it any more.
void remove(Body& body, Value instruction);
// Takes time in proportion to the body's size.
void replace_uses(Body& body, Value old_value, Value new_value);

// Moves `first` and all after it, with the successors, to a new block in the same region. The old block is left
// without a terminator.
BlockId split_block(Body& body, Value first);

}  // namespace unheap::ir
