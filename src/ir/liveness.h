// Where a variable or a temporary may still be read.
#pragma once

#include <functional>

#include "ir/flow_graph.h"
#include "ir/uses.h"

namespace unheap::ir {

// A snapshot, like the two that it is made from. The graph must have the exceptional edges.
class Liveness {
public:
    using Visit = std::function<void(Value)>;

    Liveness(const Body& body, const FlowGraph& graph, const Uses& uses);

    // Visit, perhaps more than once, each instruction just before which it is live. Taking a variable's address counts
    // as reading it, unless `overwrites` accepts that instruction. The first tells whether the variable is live on
    // entry.
    bool walk(VariableId variable, const Visit& visit, const std::function<bool(Value)>& overwrites = {}) const;
    void walk(Value value, const Visit& visit) const;

private:
    template <typename Defines>
    bool walk_back(std::span<const Value> readers, Defines defines, const Visit& visit) const;

    const Body& body_;
    const FlowGraph& graph_;
    const Uses& uses_;
    std::vector<bool> starts_handler_;
};

}  // namespace unheap::ir
