// The order of a body's blocks in IL, where each exception region is one range that starts with its entry.
#pragma once

#include "ir/body.h"

namespace unheap::emit {

struct BlockLayout {
    struct Range {
        uint32_t first = 0, end = 0;  // Places in `order`.
    };

    std::vector<ir::BlockId> order;  // Without the empty ones.
    std::vector<Range> regions;
    std::vector<ir::RegionId> handlers;  // As the exception table lists them: inner ones first, and no FilteredCatch.
};

BlockLayout lay_out_blocks(const ir::Body& body);

}  // namespace unheap::emit
