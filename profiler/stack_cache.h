// Recognises a call stack that was seen before, in a few nanoseconds a frame.
//
// The runtime's stack walk is right but slow, and frame pointers skip frames. So the first walk of a stack also notes
// where its return addresses lie, measured from the callback's frame. A frame's size follows from its return address,
// and so the places form a decision tree: read one word, and its value says which word to read next. Only stacks that
// the runtime reported are ever in the tree; any other value means another walk.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "analysis/profile/trace_format.h"

namespace unheap::profiler {

// The words of the stack, from the callback's frame outwards.
using StackWords = std::span<const uintptr_t>;

class StackCache {
public:
    // What a recognised stack leads to.
    struct Leaf {
        trace::Id stack = trace::Id::None;
        // The last type allocated from it, which is nearly always the only one.
        uintptr_t type = 0;
        trace::Counter* counter = nullptr;
    };

    StackCache() { clear(); }

    // Null for a stack that is not known. Valid until the next change of the cache.
    Leaf* find(StackWords words) {
        uint32_t at = root;
        while (nodes_[at].slot != leaf_slot) {
            Node& node = nodes_[at];
            if (node.slot >= words.size()) return nullptr;
            const uintptr_t word = words[node.slot];
            if (word == node.recent[0].word) {
                at = node.recent[0].node;
            } else if (word == node.recent[1].word) {
                at = node.recent[1].node;
            } else {
                const auto edge = edges_.find({node.identity, word});
                if (edge == edges_.end()) return nullptr;
                at = edge->second;
                node.recent = {Edge{word, at}, node.recent[0]};
            }
        }
        return &leaves_[nodes_[at].identity];
    }

    // `slots` are the ascending places in `words` of the stack's return addresses.
    void learn(StackWords words, std::span<const uint32_t> slots, trace::Id stack);
    void clear();

private:
    static constexpr uint32_t unknown = 0, root = 1;
    static constexpr uint32_t unset_slot = UINT32_MAX, leaf_slot = UINT32_MAX - 1;

    struct Edge {
        uintptr_t word = 0;
        uint32_t node = unknown;
    };
    struct Node {
        uint32_t slot = unset_slot;
        uint32_t identity = 0;  // In edges_, where a new one cuts the node's edges off; for a leaf, in leaves_.
        std::array<Edge, 2> recent;
    };
    using EdgeKey = std::pair<uint32_t, uintptr_t>;
    // The map mixes the bits itself.
    struct EdgeHash {
        size_t operator()(const EdgeKey& key) const {
            return key.second ^ size_t { key.first } << 40;
        }
    };

    uint32_t follow(uint32_t node, uintptr_t word);

    std::vector<Node> nodes_;
    std::vector<Leaf> leaves_;
    boost::unordered_flat_map<EdgeKey, uint32_t, EdgeHash> edges_;
    uint32_t identities_ = 0;
};

}  // namespace unheap::profiler
