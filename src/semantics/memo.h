// Where this layer remembers its answers: with the universe or the assembly that they are about.
#pragma once

#include <vector>

#include "support/memos.h"
#include "types/assembly.h"
#include "types/universe.h"

namespace unheap {

// The one `State` of a universe, made on first use as `State(universe)`. Threads share it.
template <typename State>
State& per_universe(Universe& universe) {
    return universe.memos().get<State>(universe);
}

// The one `State` of an assembly, made on first use as `State(assembly)`. Threads share it.
template <typename State>
State& per_assembly(const Assembly& assembly) {
    return assembly.memos().get<State>(assembly);
}

}  // namespace unheap
