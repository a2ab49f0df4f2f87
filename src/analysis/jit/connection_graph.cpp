#include "analysis/jit/connection_graph.h"

#include <utility>

namespace unheap {

GraphNode ConnectionGraph::add_variable(Stores stores) {
    nodes_.push_back({.stores = stores});
    return static_cast<GraphNode>(nodes_.size() - 1);
}

GraphNode ConnectionGraph::add_allocation(bool wanted) {
    nodes_.push_back({.wanted = wanted, .holds_wanted = wanted});
    return static_cast<GraphNode>(nodes_.size() - 1);
}

void ConnectionGraph::assign(GraphNode variable, GraphNode value) {
    if (variable == GraphNode::None || value == GraphNode::None || variable == value) return;
    Node& node = nodes_[ir::index_of(variable)];
    if (node.stores == Stores::One && node.first_edge != no_edge) node.stores = Stores::Many;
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

void ConnectionGraph::need(GraphNode node, GraphNode since) {
    spread(node, [&](Node& reached) {
        if (reached.needed_since != GraphNode::None) return false;
        reached.needed_since = since;
        return reached.stores != Stores::Many;
    });
}

std::vector<bool> ConnectionGraph::holders_of(std::vector<GraphNode> nodes) const {
    std::vector<std::vector<GraphNode>> variables_of(nodes_.size());
    for (size_t index = 0; index < nodes_.size(); ++index) {
        for (uint32_t edge = nodes_[index].first_edge; edge != no_edge; edge = edges_[edge].next) {
            variables_of[ir::index_of(edges_[edge].value)].push_back(static_cast<GraphNode>(index));
        }
    }
    std::vector<bool> holds(nodes_.size());
    while (!nodes.empty()) {
        const size_t index = ir::index_of(nodes.back());
        nodes.pop_back();
        if (!holds[index]) nodes.insert(nodes.end(), variables_of[index].begin(), variables_of[index].end());
        holds[index] = true;
    }
    return holds;
}

const FateCause* ConnectionGraph::cause_of_escape(GraphNode node) const {
    const Node& found = nodes_[ir::index_of(node)];
    return found.escaped ? &found.cause : nullptr;
}

bool ConnectionGraph::holds_wanted(GraphNode node) const {
    return node != GraphNode::None && nodes_[ir::index_of(node)].holds_wanted && !nodes_[ir::index_of(node)].escaped;
}

}  // namespace unheap
