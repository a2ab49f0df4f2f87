#include "report/il/blocks.h"

#include <algorithm>

namespace unheap::il {

std::optional<std::vector<Block>> nested_blocks(std::span<const ExceptionClause> clauses, size_t code_size) {
    std::vector<Block> blocks;
    const ExceptionClause* previous = nullptr;
    for (const ExceptionClause& clause : clauses) {
        if (previous == nullptr || previous->try_offset != clause.try_offset ||
            previous->try_length != clause.try_length) {
            blocks.push_back(
                {clause.try_offset, uint64_t{clause.try_offset} + clause.try_length, Block::Part::Try, &clause});
        }
        const bool filtered = clause.kind == ExceptionClause::Kind::Filter;
        if (blocks.back().end != (filtered ? clause.type_or_filter : clause.handler_offset)) return std::nullopt;
        if (filtered) blocks.push_back({clause.type_or_filter, clause.handler_offset, Block::Part::Filter, &clause});
        const uint64_t handler_end = uint64_t{clause.handler_offset} + clause.handler_length;
        blocks.push_back({clause.handler_offset, handler_end, Block::Part::Handler, &clause});
        previous = &clause;
    }
    std::ranges::stable_sort(blocks, [](const Block& first, const Block& second) {
        return first.start != second.start ? first.start < second.start : first.end > second.end;
    });

    std::vector<uint64_t> open_ends;
    for (const Block& block : blocks) {
        while (!open_ends.empty() && open_ends.back() <= block.start) open_ends.pop_back();
        if (block.start >= block.end || block.end > (open_ends.empty() ? code_size : open_ends.back())) {
            return std::nullopt;
        }
        open_ends.push_back(block.end);
    }
    return blocks;
}

}  // namespace unheap::il
