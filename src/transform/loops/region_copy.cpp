#include "transform/loops/region_copy.h"

#include "ir/edit.h"

namespace unheap::transform {
namespace {

using namespace ir;

// By original region. Those outside `region` stay themselves.
std::vector<RegionId> copy_inner_regions(Body& body, RegionId region) {
    std::vector<RegionId> copies;
    for (const RegionId id : body.region_ids()) {
        const bool is_inner = id != region && body.is_within(id, region);
        copies.push_back(is_inner ? RegionId(body.regions.size()) : id == region ? body[region].parent : id);
        if (is_inner) body.regions.push_back(Region(body[id]));
    }
    for (Region& copy : std::span(body.regions).subspan(copies.size())) {
        copy.parent = copies[index_of(copy.parent)];
        if (copy.guarded != RegionId::None) copy.guarded = copies[index_of(copy.guarded)];
    }
    return copies;
}

}  // namespace

size_t instruction_count(const Body& body, RegionId region) {
    size_t count = 0;
    for (const Instruction& it : body.instructions)
        count += it.block != BlockId::None && body.is_within(body[it.block].region, region) ? 1 : 0;
    return count;
}

RegionCopy copy_without_try(Body& body, RegionId region) {
    std::vector<BlockId> originals, blocks;
    for (const BlockId block : body.block_ids()) {
        blocks.push_back(block);
        if (body.is_within(body[block].region, region)) originals.push_back(block);
    }
    const std::vector<RegionId> regions = copy_inner_regions(body, region);
    for (const BlockId block : originals)
        blocks[index_of(block)] = add_block(body, regions[index_of(body[block].region)]);
    for (Region& copy : std::span(body.regions).subspan(regions.size())) copy.entry = blocks[index_of(copy.entry)];

    RegionCopy copy{blocks[index_of(body[region].entry)], {}};
    for (const Value id : body.values()) copy.values.push_back(id);
    for (const BlockId block : originals) {
        const BlockId to = blocks[index_of(block)];
        for (const Value id : body.code(block)) {
            const std::vector arguments(body.arguments(id).begin(), body.arguments(id).end());
            copy.values[index_of(id)] = insert(body, to, Value::None, Instruction(body[id]), arguments);
        }
        std::vector<BlockId> targets;
        for (const BlockId target : body.successors(block)) targets.push_back(blocks[index_of(target)]);
        set_successors(body, to, targets);
        // Without the `try`, such an exit leaves no region.
        Instruction& last = body[body[to].last];
        if (last.op == Op::Leave && body.is_within(body[targets[0]].region, body[to].region)) last.op = Op::Jump;
    }
    // Blocks are in no particular order, so an argument may have been copied after its user.
    for (const BlockId block : originals) {
        for (const Value id : body.code(blocks[index_of(block)])) {
            for (Value& argument : body.arguments(id)) argument = copy.of(argument);
        }
    }
    return copy;
}

}  // namespace unheap::transform
