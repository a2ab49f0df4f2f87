#pragma once

#include "ir/body.h"

namespace unheap::ir {

// Has no exception regions, and nothing else that is tied to a frame of its own.
bool can_inline(const Body& callee);
// The same, but allowing for exception regions where the call is not in a filter.
bool can_inline_with_regions(const Body& caller, Value call, const Body& callee);

// Puts a copy of `callee`, whose types must be in the caller's terms, in the place of `call`, which becomes a load of
// the result or is removed. Null checks, class initialisation and access are for the caller to see to.
void inline_call(Body& caller, Value call, const Body& callee);

}  // namespace unheap::ir
