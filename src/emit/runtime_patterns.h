// Runtimes accept some IL only in the very form in which compilers write it, and give other IL its speed only then.
#pragma once

#include "ir/body.h"

namespace unheap::emit {

// The last change before a body becomes IL:
//
// - A `box` stands right before the test or the cast that alone uses it, and so does an `isinst` between them. The JIT
//   then makes no box. For a ref struct it refuses any other form.
// - `ldflda` gets a pointer in place of a native int, on which Mono's interpreter aborts.
void suit_runtime_patterns(ir::Body& body);

}  // namespace unheap::emit
