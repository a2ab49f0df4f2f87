// Which methods may be on the stack many times at once. A larger frame could overflow it there.
#pragma once

#include "support/concurrent_map.h"
#include "transform/workshop.h"

namespace unheap::transform {

constexpr uint32_t max_recursive_frame_bytes = 256;

// A state of the workshop; threads share it.
class Recursion {
public:
    explicit Recursion(Workshop& shop) : assumes_the_worst_(shop.options.only_marks) {}

    // Directly or through other methods, virtual calls, delegates, or callbacks from the framework or another library.
    bool may_recurse(const MethodDef& method);

private:
    bool assumes_the_worst_;  // A scan has no time for the whole call graph, and would rather mark too little.
    ConcurrentMap<const Assembly*, std::shared_ptr<const std::vector<bool>>> in_cycle_;  // By MethodDef row.
};

// Whether the variables that were added to `body`, from `first` on, take more of the stack than recursion allows.
bool outgrows_frame(Workshop& shop, const ir::Body& body, size_t first);

}  // namespace unheap::transform
