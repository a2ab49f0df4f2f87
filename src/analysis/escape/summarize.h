// From a solved graph to the summary that callers use.
#pragma once

#include "analysis/escape/translate.h"
#include "support/arena.h"

namespace unheap::points_to {

// None where the solver was first given more to do: a result to look into, or detail to give up because the summary
// would be too large. Solve, and ask again.
std::optional<Summary> summarize(Solver& solver, Boundary& boundary, Arena& arena);

// Whether callers can tell the two apart, other than by their paths.
bool have_same_effects(const Summary& first, const Summary& second);

}  // namespace unheap::points_to
