// Where a definition comes from, and so whether its code is the code that will run.
#pragma once

#include "types/members.h"

namespace unheap {

// Whether it is the framework's own, and not a namesake in the user's code.
bool is_framework_code(const TypeDef& def);

// Whether the method has a body that ships with the inputs, and so cannot be replaced under a proof.
bool ships_with_inputs(const MethodDef& method);

}  // namespace unheap
