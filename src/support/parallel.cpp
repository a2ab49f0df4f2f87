#include "support/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include "support/huge_pages.h"

namespace unheap {

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
    std::mutex failure_lock;
    std::exception_ptr failure;
    std::atomic<size_t> failed_at = count;
    const auto attempt = [&](size_t index) {
        if (index > failed_at.load(std::memory_order_relaxed)) return;
        prefer_huge_pages();
        try {
            work(index);
        } catch (...) {
            const std::scoped_lock guard(failure_lock);
            if (index < failed_at) {
                failed_at = index;
                failure = std::current_exception();
            }
        }
    };
    if (count == 1) {
        attempt(0);
    } else {
        // Isolated, so that a waiting thread never starts an outer loop's work inside its own.
        // Items differ widely in cost, so an idle thread must be able to take over any that has not started.
        tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, count, attempt, tbb::simple_partitioner()); });
    }
    if (failure) std::rethrow_exception(failure);
}

void limit_threads(size_t count) {
    static std::optional<tbb::global_control> limit;
    limit.reset();
    if (count != 0) limit.emplace(tbb::global_control::max_allowed_parallelism, count);
}

}  // namespace unheap
