#include "code_map.h"

#include <algorithm>
#include <cstring>

#include "analysis/profile/trace_format.h"

namespace unheap::profiler {
namespace {

// The event's data is two counts, then the nodes of the inline tree with the root first, then the mappings.
struct [[gnu::packed]] InlineCounts {
    uint32_t nodes, mappings;
};
struct [[gnu::packed]] InlineNode {
    FunctionId function;
    uint32_t call_offset;
    uint32_t first_child, next_sibling;  // 0 for none.
};
struct [[gnu::packed]] InlineMapping {
    uint32_t offset, node, native_offset;
    uint8_t source;
};

struct InlineTree {
    std::span<const InlineNode> nodes;
    std::span<const InlineMapping> mappings;
};

// Empty unless the data has exactly the expected shape.
InlineTree parse_inline_tree(std::span<const uint8_t> data) {
    if (data.size() < sizeof(InlineCounts)) return {};
    const auto& counts = *reinterpret_cast<const InlineCounts*>(data.data());
    const size_t mappings_start = sizeof(InlineCounts) + size_t{counts.nodes} * sizeof(InlineNode);
    if (data.size() != mappings_start + size_t{counts.mappings} * sizeof(InlineMapping)) return {};
    return {{reinterpret_cast<const InlineNode*>(data.data() + sizeof(InlineCounts)), counts.nodes},
            {reinterpret_cast<const InlineMapping*>(data.data() + mappings_start), counts.mappings}};
}

std::vector<uint32_t> parents_in(const InlineTree& tree) {
    constexpr uint32_t unset = UINT32_MAX;
    std::vector<uint32_t> parents(tree.nodes.size(), unset);
    for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
        uint32_t child = tree.nodes[node].first_child;
        for (; child != 0 && child < parents.size() && parents[child] == unset; child = tree.nodes[child].next_sibling) {
            parents[child] = node;
        }
    }
    std::ranges::replace(parents, unset, 0);
    return parents;
}

std::vector<InlinedCall> calls_at(const InlineTree& tree, uint32_t native_offset, bool trust_call_offsets) {
    // Mappings are in native order, so this leaves each method's latest statement.
    std::vector<uint32_t> latest(tree.nodes.size(), trace::no_offset);
    uint32_t innermost = 0;
    for (const InlineMapping& mapping : tree.mappings) {
        if (mapping.native_offset > native_offset || mapping.node >= latest.size()) continue;
        latest[mapping.node] = mapping.offset;
        innermost = mapping.node;
    }
    const std::vector<uint32_t> parents = parents_in(tree);
    std::vector<InlinedCall> calls = {{tree.nodes[innermost].function, latest[innermost]}};
    for (uint32_t node = innermost; node != 0 && calls.size() < parents.size(); node = parents[node]) {
        const uint32_t parent = parents[node];
        // The runtime's plain map knows the outermost statement better than the latest mapping does.
        const uint32_t guess = parent == 0 ? trace::no_offset : latest[parent];
        calls.push_back({tree.nodes[parent].function, trust_call_offsets ? tree.nodes[node].call_offset : guess});
    }
    std::ranges::reverse(calls);
    return calls;
}

}  // namespace

void CodeMap::add_body(FunctionId function, uintptr_t code, size_t size, bool is_optimized) {
    const std::scoped_lock guard(lock_);
    // Whatever lay here before has been unloaded.
    bodies_.erase(bodies_.lower_bound(code), bodies_.lower_bound(code + size));
    bodies_.insert_or_assign(code, Body{function, size, is_optimized, {}});
}

void CodeMap::add_inline_data(FunctionId function, uintptr_t code, std::span<const uint8_t> part) {
    const std::scoped_lock guard(lock_);
    const auto found = bodies_.find(code);
    if (found == bodies_.end() || found->second.function != function) return;
    found->second.inline_data.insert(found->second.inline_data.end(), part.begin(), part.end());
}

CodePlace CodeMap::find(FunctionId function, uintptr_t address) const {
    CodePlace place{.calls = {{function, trace::no_offset}}};
    const std::scoped_lock guard(lock_);
    const auto after = bodies_.upper_bound(address);
    if (after == bodies_.begin()) return place;
    const auto& [code, body] = *std::prev(after);
    if (body.function != function || address - code >= body.size) return place;
    place.code = code;
    place.is_optimized = body.is_optimized;
    const InlineTree tree = parse_inline_tree(body.inline_data);
    if (!tree.nodes.empty()) place.calls = calls_at(tree, static_cast<uint32_t>(address - code), trust_call_offsets_);
    return place;
}

}  // namespace unheap::profiler
