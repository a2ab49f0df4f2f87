// Mono, as Unity runs it, computes floats as doubles and rounds them only where they are stored or passed. A result
// that the original kept on the evaluation stack would be rounded if the rewritten code had to spill it to a local, and
// no type of local gives the original's answer both there and on runtimes that compute with floats.
#pragma once

#include "ir/body.h"

namespace unheap::emit {

// Moves the arithmetic behind each such result to its uses. Only its operands are then spilled, which loses nothing.
void keep_floats_unrounded(ir::Body& body);

}  // namespace unheap::emit
