// The span of a slice lies inside another string, and no zero follows it. Only code that asks for its address can tell.
#pragma once

#include "transform/known_bodies.h"

namespace unheap::transform::strings {

// Whether the span, and all that is made from it, is only read, here and in callees.
bool is_span_only_read(KnownBodies& bodies, const ir::Body& body, const ir::Uses& uses, ir::Value span);

}  // namespace unheap::transform::strings
