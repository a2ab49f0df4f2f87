// When the address of a variable may stand for that of a deferred object's field or element.
#pragma once

#include "transform/cold/trace.h"

namespace unheap::transform::cold {

// Whether nothing keeps `address`, or reaches past what it points to, and all its uses come before the object can be
// made. `site` is None in a callee.
bool is_used_up_at_once(const BodyFacts& facts, const Trace& trace, ir::Value site, ir::Value address);

}  // namespace unheap::transform::cold
