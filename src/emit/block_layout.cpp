#include "emit/block_layout.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <ranges>

namespace unheap::emit {
namespace {

using namespace ir;

// An offset in the method, then the frame and offset of each call that was inlined there.
using SourcePath = boost::container::small_vector<uint32_t, 5>;

SourcePath source_path(const Body& body, const Instruction& instruction) {
    SourcePath path{instruction.offset};
    for (uint16_t frame = instruction.frame; frame != 0; frame = body.frames[frame].parent) {
        path.push_back(frame);
        path.push_back(body.frames[frame].call_offset);
    }
    std::reverse(path.begin(), path.end());
    return path;
}

// The compiler's order is a good one, and puts what was inlined or added beside the code that it stands for.
std::vector<BlockId> blocks_in_source_order(const Body& body) {
    std::vector<BlockId> blocks;
    std::vector<SourcePath> paths(body.blocks.size());
    for (const BlockId block : body.block_ids()) {
        if (body[block].first == Value::None) continue;
        blocks.push_back(block);
        const Instruction& last = body.terminator(block);
        // A filter must end with its `endfilter`.
        paths[index_of(block)] = last.op == Op::EndFilter ? SourcePath{UINT32_MAX} : source_path(body, last);
    }
    std::ranges::stable_sort(blocks, [&](BlockId a, BlockId b) { return paths[index_of(a)] < paths[index_of(b)]; });
    return blocks;
}

// A block, or a Try with its handlers, or a step in placing those.
struct LayoutStep {
    enum class Kind : uint8_t { Block, Guard, Open, Close } kind;
    uint32_t id;
};

// For each region, what lies directly in it.
std::vector<std::vector<LayoutStep>> region_contents(const Body& body) {
    std::vector<std::vector<LayoutStep>> contents(body.regions.size());
    for (const BlockId block : blocks_in_source_order(body)) {
        LayoutStep step{LayoutStep::Kind::Block, index_of(block)};
        for (RegionId region = body[block].region;; region = body[region].parent) {
            std::vector<LayoutStep>& steps = contents[index_of(region)];
            const bool is_entry = body[region].entry == block;
            steps.insert(is_entry ? steps.begin() : steps.end(), step);
            if (!is_entry || body[region].kind != RegionKind::Try) break;
            step = {LayoutStep::Kind::Guard, index_of(region)};
        }
    }
    return contents;
}

}  // namespace

BlockLayout lay_out_blocks(const Body& body) {
    using enum LayoutStep::Kind;
    const auto contents = region_contents(body);
    std::vector<std::vector<uint32_t>> handlers(body.regions.size());
    for (const RegionId region : body.region_ids()) {
        if (body[region].guarded != RegionId::None)
            handlers[index_of(body[region].guarded)].push_back(index_of(region));
    }

    BlockLayout layout;
    layout.regions.resize(body.regions.size());
    std::vector<LayoutStep> pending{{Open, index_of(RegionId::Root)}};
    while (!pending.empty()) {
        const auto [kind, id] = pending.back();
        pending.pop_back();
        const auto place = static_cast<uint32_t>(layout.order.size());
        if (kind == LayoutStep::Kind::Block) {
            layout.order.push_back(BlockId{id});
        } else if (kind == Open) {
            layout.regions[id].first = place;
            pending.push_back({Close, id});
            pending.insert(pending.end(), contents[id].rbegin(), contents[id].rend());
        } else if (kind == Guard) {
            for (const uint32_t handler : std::views::reverse(handlers[id])) pending.push_back({Open, handler});
            pending.push_back({Open, id});
        } else {
            layout.regions[id].end = place;
            const RegionId guarded = body.regions[id].guarded;
            if (guarded == RegionId::None || handlers[index_of(guarded)].back() != id) continue;
            for (const uint32_t handler : handlers[index_of(guarded)]) {
                if (body.regions[handler].kind != RegionKind::FilteredCatch)
                    layout.handlers.push_back(RegionId{handler});
            }
        }
    }
    return layout;
}

}  // namespace unheap::emit
