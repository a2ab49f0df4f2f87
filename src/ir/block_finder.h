// The first step of reading IL: where its blocks start, and which exception regions they lie in.
#pragma once

#include "ir/body.h"
#include "metadata/il_body.h"

namespace unheap::ir {

struct BlockMap {
    std::vector<BlockId> at_offset;  // None where no block starts; one longer than the code.
    std::vector<bool> is_loop_head;  // For each block: whether a branch goes back to it.
};

// Fills `map`, and the body's blocks and regions. Where IL's first block cannot serve as the entry, block 0 is an extra
// one that has no offset.
void find_blocks(const IlBody& il, Body& body, BlockMap& map);

}  // namespace unheap::ir
