// From IL to the IR.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

// Reads the body of `method`, which must have one, with its generic arguments substituted; `def.self` gives the body as
// it is written. Unreachable code is kept. Throws InvalidIl where the stack, a branch or a region makes no sense; the
// types of operands are the verifier's to check.
Body import_body(const Method& method);

// `All` adds the rules of the evaluation stack that make no difference to the IR, such as its declared size.
enum class StackRules : uint8_t { Needed, All };

// The same, reusing the memory of `body`: much faster in a loop over many methods.
void import_body(const Method& method, Body& body, StackRules rules = StackRules::Needed);

}  // namespace unheap::ir
