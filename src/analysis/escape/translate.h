// From a method's instructions to the constraints of its graph.
#pragma once

#include "analysis/escape/readonly_statics.h"
#include "analysis/escape/solver.h"
#include "ir/body.h"

namespace unheap::points_to {

// An instruction that the caller wants to know about.
struct Subject {
    ir::Value value;
    Node node = Node::None;      // The object of a site.
    CallId call = CallId::None;  // Any other call that returns a reference.
};

// For a verdict: the arguments outlive the call, and so does the result. Fills in `subjects`.
void translate_for_verdicts(const ir::Body& body, const ReadonlyStatics& statics, std::span<Subject> subjects,
                            Solver& solver);

// How a summary refers to the graph.
struct Boundary {
    std::vector<Node> arguments;  // None for one that is not tracked.
    Cell result = Cell::Empty;
    uint8_t coarseness = 0;  // How often detail was given up to keep the summary small.
};

void translate_for_summary(const ir::Body& body, const ReadonlyStatics& statics, ArgumentStates states, Solver& solver,
                           Boundary& boundary);

}  // namespace unheap::points_to
