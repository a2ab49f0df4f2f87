#pragma once

#include "ir/body.h"

namespace unheap::emit {

// Clears away what editing leaves behind and what would cost IL: jumps to jumps, chains of blocks, temporaries that
// only carry a value down a block, unused constants. Unreachable blocks come out empty.
void tidy(ir::Body& body);

}  // namespace unheap::emit
