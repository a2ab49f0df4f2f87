#pragma once

#include <cstddef>
#include <functional>

namespace unheap {

// Runs `work(0)` to `work(count - 1)` on all cores. If several throw, the lowest index's exception is rethrown, so
// that errors do not depend on the number of threads.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

// Caps the threads of later loops; 0 means one for each core.
void limit_threads(size_t count);

}  // namespace unheap
