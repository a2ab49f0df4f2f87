// A program may define its own type under the name of one of the framework's, as a polyfill for an older target does.
// The passes know the framework's types by name, so they must not work on code that uses such a type.
#pragma once

#include "ir/body.h"

namespace unheap::transform {

bool uses_namesake_of_framework_type(const ir::Body& body);

}  // namespace unheap::transform
