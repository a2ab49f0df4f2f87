#pragma once

#include "ir/body.h"

namespace unheap::points_to {

// Whether the unmanaged pointers that a body makes from managed ones, as `fixed` does, are only moved, compared, and
// read or written through.
bool pointers_stay_inside(const ir::Body& body);

}  // namespace unheap::points_to
