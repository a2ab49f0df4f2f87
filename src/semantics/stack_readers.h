// The methods whose frames the program looks at, so that a copy under another name would show.
//
//     static string Category() => new StackFrame(1).GetMethod().Name;   // Reads its caller's frame.
//     static void Charge(Order order) => Log(Category(), order);        // So Charge must stay the one that runs.
#pragma once

#include <vector>

#include "semantics/call_graph.h"

namespace unheap {

// Threads may share it.
class StackReaders {
public:
    explicit StackReaders(const CallGraph& graph);

    // Whether the method asks the runtime who or where it is, or calls code that asks who called it.
    bool is_observed(const MethodDef& method) const;

private:
    const CallGraph& graph_;
    std::vector<int8_t> reach_;  // By node: how many frames further up can be read, or -1.
};

}  // namespace unheap
