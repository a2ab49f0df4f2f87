#include "stack_cache.h"

namespace unheap::profiler {

void StackCache::clear() {
    nodes_.assign(root + 1, Node{});
    leaves_.clear();
    edges_.clear();
    identities_ = 0;
}

uint32_t StackCache::follow(uint32_t node, uintptr_t word) {
    const auto key = std::pair(nodes_[node].identity, word);
    if (const auto edge = edges_.find(key); edge != edges_.end()) return edge->second;
    const auto added = static_cast<uint32_t>(nodes_.size());
    nodes_.emplace_back();
    edges_.emplace(key, added);
    nodes_[node].recent = {Edge{word, added}, nodes_[node].recent[0]};
    return added;
}

// Stacks that agree so far can still differ in where the next return address lies, because the runtime hides some
// frames, such as those of stubs and dynamic methods. A node then reads the nearest place that any stack had: for the
// others that is a hidden frame's return address, which tells them apart just as well.
void StackCache::learn(StackWords words, std::span<const uint32_t> slots, trace::Id stack) {
    constexpr size_t max_nodes = size_t{1} << 19;
    if (nodes_.size() > max_nodes) clear();
    uint32_t at = root;
    for (const uint32_t slot : slots) {
        while (nodes_[at].slot < slot) at = follow(at, words[nodes_[at].slot]);
        if (nodes_[at].slot != slot) nodes_[at] = {.slot = slot, .identity = ++identities_};
        at = follow(at, words[slot]);
    }
    if (nodes_[at].slot != unset_slot) return;  // Another stack goes on from here.
    leaves_.push_back({.stack = stack});
    nodes_[at] = {.slot = leaf_slot, .identity = static_cast<uint32_t>(leaves_.size() - 1)};
}

}  // namespace unheap::profiler
