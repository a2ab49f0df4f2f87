// From IL to the IR.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

// Reads the body of `method`, which must have one, with its generic arguments substituted; `def.self` gives the body as
// it is written. Unreachable code is kept. Throws InvalidIl where the stack, a branch or a region makes no sense; the
// types of operands are the verifier's to check.
Body import_body(const Method& method);

// The same, reusing the memory of `body`: much faster in a loop over many methods.
void import_body(const Method& method, Body& body);

}  // namespace unheap::ir
