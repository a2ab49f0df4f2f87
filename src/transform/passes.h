// The passes, in the order in which they run.
#pragma once

#include "transform/workshop.h"

namespace unheap::transform {

using PassFunction = void (*)(Rewrite& rewrite);

struct Pass {
    std::string_view name, summary;  // A further step of the pass before it has the same name, and no summary.
    // A quick look, taken at every method, valid or not: whether `run` might find anything to do.
    bool (*applies)(Workshop& shop, const ir::Body& body);
    PassFunction run;
    // Makes clones, in the terms of the method's own variables. Other passes also prepare the bodies that get cloned.
    bool clones = false;
};

std::span<const Pass> all_passes();

}  // namespace unheap::transform
