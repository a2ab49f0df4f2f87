// Who may call whom, over all the assemblies of a program.
//
// It errs on the side of more calls. A virtual call may run any override of that name in a subtype, a delegate any
// method whose address is taken and whose signature could fit, and the framework any `Equals`, `MoveNext` and the like.
// It misses reflection by a name that is computed, and most ways back through code that is not part of the program.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "semantics/call_targets.h"
#include "types/assembly.h"

namespace unheap {

// Threads may share it, but it must not be made inside a parallel loop.
class CallGraph {
public:
    // A node is a method, or a hub: one stands for all the targets of a kind of indirect call, which keeps the graph as
    // small as the code.
    using Node = uint32_t;

    explicit CallGraph(Universe& universe);

    // The inputs, and the libraries outside the framework that they use.
    std::span<const Assembly* const> assemblies() const { return assemblies_; }
    size_t node_count() const { return components_.size(); }
    // None for a method of the framework, or one without a token.
    std::optional<Node> node_of(const MethodDef& method) const;
    // Null for a hub.
    const MethodDef* method_at(Node node) const;
    std::span<const Node> callees(Node node) const { return callees_.of(node); }
    std::span<const Node> callers(Node node) const { return callers_.of(node); }
    // The hub behind the virtual calls of a method, if there are any.
    std::optional<Node> overrides_of(const MethodDef& method) const;
    // Whether the hub stands for delegates, or for callbacks from code outside the graph. Its targets are wild guesses.
    bool is_callback_hub(Node node) const { return node >= method_count_ && node < first_override_hub_; }

    // Whether the method may be on the stack many times at once.
    bool may_recurse(const MethodDef& method) const;
    // Whether a call that `method`, or code that was made for it, executes may lead back to `method`.
    bool may_lead_back(const MethodDef& method, const CallShape& call) const;
    // Whether a method of its own cycle calls it directly, so that the JIT could merge their frames.
    bool is_called_directly_in_cycle(const MethodDef& method) const;
    // Whether the JIT could inline the method into one that may recurse.
    bool is_called_by_recursion(const MethodDef& method) const;

private:
    using Edge = std::pair<Node, Node>;
    struct Adjacency {
        std::vector<uint32_t> starts;
        std::vector<Node> nodes;

        void build(size_t node_count, std::span<const Edge> edges, bool is_reversed);
        std::span<const Node> of(Node node) const {
            return {nodes.data() + starts[node], nodes.data() + starts[node + 1]};
        }
    };
    struct Calls;

    Node delegate_hub(const Signature& signature, size_t parameter_count) const;
    // For a call that is not virtual. None where it can reach no method of the graph.
    std::optional<Node> direct_node(const Method& callee) const;
    // Those of the delegates that it takes.
    void add_hubs_of_parameters(const Method& callee, std::vector<Node>& hubs) const;
    void connect(Node from, const Method& callee, bool dispatches, Calls& calls) const;
    void connect_as_delegate(Node maker, const Method& target, bool dispatches, Calls& calls) const;
    void read_calls(const MethodDef& caller, Calls& calls) const;
    Calls calls_by_name(std::span<const Calls> batches) const;
    void connect_outside_implementer(const MethodDef& method, Node hub, std::vector<Edge>& edges) const;
    void connect_overrides(std::span<const MethodDef* const> called, std::vector<Edge>& edges) const;
    void find_cycles(std::span<const Edge> edges);

    std::vector<const Assembly*> assemblies_;
    std::vector<Node> first_nodes_;  // For each of them.
    boost::unordered_flat_map<const Assembly*, Node> first_node_of_;
    Node method_count_ = 0, first_override_hub_ = 0;
    boost::unordered_flat_map<const MethodDef*, Node> override_hubs_;
    Adjacency callees_, callers_;
    std::vector<uint32_t> components_;
    std::vector<bool> in_cycle_;
};

}  // namespace unheap
