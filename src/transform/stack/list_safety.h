#pragma once

#include "transform/workshop.h"

namespace unheap::transform::stack {

// Whether a call of the method might change some List<T>. Only the framework's own methods can, so the answer is no
// where all the code that it reaches can be seen, and calls nothing of the framework but what is known to be harmless.
bool may_change_a_list(Workshop& shop, const MethodDef& method);

}  // namespace unheap::transform::stack
