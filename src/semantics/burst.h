// The code that Unity's Burst compiles. It accepts only a subset of IL and gives some patterns a meaning of its own,
// such as string.Format without a heap, so all of that code must stay as it is.
#pragma once

#include <vector>

#include "semantics/call_graph.h"

namespace unheap {

// Threads may share it.
class BurstCode {
public:
    explicit BurstCode(const CallGraph& graph);

    // Whether an entry point marked [BurstCompile] reaches the method.
    bool contains(const MethodDef& method) const;

private:
    void reach(const MethodDef& method);
    void reach_static_constructor(const TypeDef& type);
    void follow(const MethodDef& method);

    const CallGraph& graph_;
    std::vector<bool> is_reached_;  // By node.
    std::vector<const MethodDef*> pending_;
};

}  // namespace unheap
