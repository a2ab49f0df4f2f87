#pragma once

#include "ir/body.h"

namespace unheap::ir {

// Substitutes in every type that the body mentions, but leaves `body.method` as it is.
void substitute_types(Body& body, const Substitution& substitution);
const CallSite* substitute(const CallSite& site, const Substitution& substitution);

}  // namespace unheap::ir
