#pragma once

#include "ir/body.h"

namespace unheap::transform::stack {

// Removes what generic code needs only while its types are unknown, and which would hide a reference from the analysis:
// boxing a reference, and reaching one through the address of its variable or field. Leaves no reference
// parameter that is assigned to.
void simplify(ir::Body& body);

// Empties the blocks that cannot be reached, and removes the instructions that nothing needs and that cannot fail.
void remove_dead_code(ir::Body& body);

}  // namespace unheap::transform::stack
