// Runs the verifier, and C#'s rules for references, over whole assemblies.
#pragma once

#include <functional>

#include "rules/finding.h"

namespace unheap {

struct Verified {
    std::vector<Finding> findings;
    size_t method_count = 0;
};

// A method gets at most one `invalid-il` finding, as later faults often follow from the first. `progress` is told, from
// any thread, how many more types are done.
Verified verify_assemblies(std::span<const Assembly* const> assemblies, const std::function<void(size_t)>& progress);

}  // namespace unheap
