// Carries the evaluation stack across the edges between blocks, while IL is read in one forward pass.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

class StackJoins {
public:
    void reset(size_t block_count);

    // Records that `from`, which is finished, reaches `to` with `stack`. False where the depth disagrees with another
    // path's.
    bool add_edge(Body& body, BlockId from, BlockId to, std::span<const Value> stack);
    bool is_reached(BlockId block) const { return entries_[index_of(block)].depth >= 0; }

    // Gives the stack at the start of `block`, at IL offset `offset`. A slot that every path fills with the same value
    // keeps it; any other goes through a variable, as all do at the head of a loop.
    void enter(Body& body, BlockId block, uint32_t offset, bool is_loop_head, std::vector<Value>& stack);

private:
    static constexpr uint32_t no_edge = UINT32_MAX;

    struct Entry {
        int32_t depth = -1;
        uint32_t last_edge = no_edge;
        uint32_t first_load = no_edge;  // Once a loop's head is entered: its loads, in `values_`.
    };
    struct Edge {
        BlockId from;
        uint32_t first_value;
        uint32_t earlier;
    };

    Value join_slot(Body& body, BlockId block, uint32_t offset, size_t slot);

    std::vector<Entry> entries_;
    std::vector<Edge> edges_;
    std::vector<Value> values_;
};

}  // namespace unheap::ir
