#pragma once

#include <atomic>

namespace unheap {

// A pointer that is computed on first use, without locks. Threads that race may each compute it, and all then see the
// first one stored; so the computation must be repeatable, and its result owned by something else, such as an arena.
template <typename T>
class Lazy {
public:
    template <typename Compute>
    const T* get(Compute&& compute) const {
        const T* known = peek();
        return known != nullptr ? known : offer(compute());
    }

    const T* peek() const { return value_.load(std::memory_order_acquire); }

    // Stores `candidate` unless there is a value already, and returns the one that stands.
    const T* offer(const T* candidate) const {
        const T* earlier = nullptr;
        return value_.compare_exchange_strong(earlier, candidate, std::memory_order_acq_rel) ? candidate : earlier;
    }

private:
    mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace unheap
