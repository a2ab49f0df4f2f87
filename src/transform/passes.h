// The passes, in the order in which they run.
#pragma once

#include "transform/workshop.h"

namespace unheap::transform {

struct Pass {
    std::string_view name, summary;
    // A quick look, taken at every method, valid or not: whether `run` might find anything to do.
    bool (*applies)(Workshop& shop, const ir::Body& body);
    void (*run)(Rewrite& rewrite);
    // Makes clones, in the terms of the method's own variables. Other passes also prepare the bodies that get cloned.
    bool clones = false;
};

std::span<const Pass> all_passes();

// The body after the passes, or null where none applies. Throws RewriteFault, or InvalidIl for it or a callee.
std::unique_ptr<Rewrite> run_passes(Workshop& shop, const ir::Body& body, std::string_view needless_pass = {});

// The body of a callee as a clone in `target` starts out: after the passes that make no clones of their own.
ir::Body prepare_for_cloning(Workshop& shop, const Assembly& target, const Method& method);

}  // namespace unheap::transform
