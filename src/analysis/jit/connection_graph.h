// The JIT's own escape analysis. It ignores control flow: a node is a variable or an allocation, and whatever happens
// to a variable happens to everything that is ever put in it.
#pragma once

#include <vector>

#include "analysis/jit/compilation.h"

namespace unheap {

enum class GraphNode : uint32_t { None = UINT32_MAX };

// Every function ignores None.
class ConnectionGraph {
public:
    // What is put in a variable either lasts until that is read, or may be overwritten first.
    enum class Stores : uint8_t { AllLast, One, Many };

    GraphNode add_variable(Stores stores);
    GraphNode add_allocation(bool wanted);
    void assign(GraphNode variable, GraphNode value);
    void escape(GraphNode node, const FateCause& cause);
    // The object is read, written or compared.
    void use(GraphNode node);
    // The object has to exist there, which counts for those that were added from `since` on. Call it after the last
    // `assign`, in the order of `since`.
    void need(GraphNode node, GraphNode since);
    GraphNode next_node() const { return static_cast<GraphNode>(nodes_.size()); }

    // Null where it does not escape.
    const FateCause* cause_of_escape(GraphNode node) const;
    bool is_used(GraphNode node) const { return nodes_[ir::index_of(node)].used; }
    bool is_needed(GraphNode node) const { return nodes_[ir::index_of(node)].needed_since <= node; }
    // Whether a wanted allocation that has not escaped may be in it, by the assignments so far.
    bool holds_wanted(GraphNode node) const;
    // For each node, whether it is one of these or may hold one.
    std::vector<bool> holders_of(std::vector<GraphNode> nodes) const;
    size_t escaped_wanted_count() const { return escaped_wanted_; }

private:
    static constexpr uint32_t no_edge = UINT32_MAX;
    struct Node {
        uint32_t first_edge = no_edge;
        bool used = false, escaped = false, wanted = false, holds_wanted = false;
        Stores stores = Stores::AllLast;
        GraphNode needed_since = GraphNode::None;
        FateCause cause;
    };
    struct Edge {
        GraphNode value;
        uint32_t next;
    };

    // `mark` says whether it changed the node, so that the node's values need marking too.
    template <typename Mark>
    void spread(GraphNode start, Mark mark);

    std::vector<Node> nodes_;
    std::vector<Edge> edges_;
    std::vector<GraphNode> pending_;
    size_t escaped_wanted_ = 0;
};

}  // namespace unheap
