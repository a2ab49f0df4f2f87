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

void CodeMap::add_compiled(FunctionId function, std::vector<CodeRange> bodies, std::vector<uint8_t> inline_data) {
    if (bodies.empty()) return;
    const uintptr_t first_start = bodies.front().start;
    const std::scoped_lock guard(lock_);
    // A sole body is the new one, even where unloaded code had the same id and address.
    if (bodies.size() > 1) {
        std::erase_if(bodies, [&](const CodeRange& body) {
            const auto known = bodies_.find(body.start);
            return known != bodies_.end() && known->second.function == function;
        });
    }
    // The runtime lists a method's first body first. If that is unknown but not the only one, it was precompiled.
    if (bodies.size() > 1 && bodies.front().start == first_start) {
        bodies_.insert_or_assign(first_start, Body{function, bodies.front().size, {}});
        bodies.erase(bodies.begin());
    }
    // Where two tiers finished at once, nothing tells whose data this is.
    if (bodies.size() != 1) inline_data.clear();
    for (const CodeRange& body : bodies) {
        bodies_.erase(bodies_.lower_bound(body.start), bodies_.lower_bound(body.start + body.size));
        bodies_.emplace(body.start, Body{function, body.size, inline_data});
    }
}

CodePlace CodeMap::find(FunctionId function, uintptr_t address) const {
    CodePlace place{.calls = {{function, trace::no_offset}}};
    const std::scoped_lock guard(lock_);
    const auto after = bodies_.upper_bound(address);
    if (after == bodies_.begin()) return place;
    const auto& [code, body] = *std::prev(after);
    if (body.function != function || address - code >= body.size) return place;
    place.code = code;
    const InlineTree tree = parse_inline_tree(body.inline_data);
    if (!tree.nodes.empty()) place.calls = calls_at(tree, static_cast<uint32_t>(address - code), trust_call_offsets_);
    return place;
}

}  // namespace unheap::profiler
