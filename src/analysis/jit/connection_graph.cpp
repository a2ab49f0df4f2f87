#include "analysis/jit/connection_graph.h"

#include <utility>

namespace unheap {

GraphNode ConnectionGraph::add_variable() { return add_allocation(false); }

GraphNode ConnectionGraph::add_allocation(bool wanted) {
    nodes_.push_back({.wanted = wanted, .holds_wanted = wanted});
    return static_cast<GraphNode>(nodes_.size() - 1);
}

void ConnectionGraph::assign(GraphNode variable, GraphNode value) {
    if (variable == GraphNode::None || value == GraphNode::None || variable == value) return;
    Node& node = nodes_[ir::index_of(variable)];
    edges_.push_back({value, std::exchange(node.first_edge, static_cast<uint32_t>(edges_.size()))});
    node.holds_wanted = node.holds_wanted || holds_wanted(value);
    if (node.used) use(value);
    if (node.escaped) escape(value, node.cause);
}

template <typename Mark>
void ConnectionGraph::spread(GraphNode start, Mark mark) {
    if (start != GraphNode::None) pending_.push_back(start);
    while (!pending_.empty()) {
        Node& node = nodes_[ir::index_of(pending_.back())];
        pending_.pop_back();
        if (!mark(node)) continue;
        for (uint32_t edge = node.first_edge; edge != no_edge; edge = edges_[edge].next) {
            pending_.push_back(edges_[edge].value);
        }
    }
}

void ConnectionGraph::escape(GraphNode node, const FateCause& cause) {
    spread(node, [&](Node& reached) {
        if (std::exchange(reached.escaped, true)) return false;
        reached.cause = cause;
        escaped_wanted_ += reached.wanted ? 1 : 0;
        return true;
    });
}

void ConnectionGraph::use(GraphNode node) {
    spread(node, [](Node& reached) { return !std::exchange(reached.used, true); });
}

const FateCause* ConnectionGraph::cause_of_escape(GraphNode node) const {
    const Node& found = nodes_[ir::index_of(node)];
    return found.escaped ? &found.cause : nullptr;
}

bool ConnectionGraph::holds_wanted(GraphNode node) const {
    return node != GraphNode::None && nodes_[ir::index_of(node)].holds_wanted && !nodes_[ir::index_of(node)].escaped;
}

}  // namespace unheap
