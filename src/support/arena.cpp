#include "support/arena.h"

#include <atomic>

namespace unheap {

void* Arena::allocate(size_t size) {
    constexpr size_t chunk_size = size_t{128} * 1024;
    static std::atomic<size_t> threads_seen = 0;
    thread_local const size_t thread_number = threads_seen++;

    size = (size + alignment - 1) & ~(alignment - 1);
    Lane& lane = lanes_[thread_number % lanes_.size()];
    const std::scoped_lock guard(lane.lock);
    const auto new_chunk = [&](size_t bytes) {
        return lane.chunks.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
    };
    if (size > chunk_size / 4) return new_chunk(size);
    if (size > lane.free.size()) lane.free = {new_chunk(chunk_size), chunk_size};
    void* start = lane.free.data();
    lane.free = lane.free.subspan(size);
    return start;
}

}  // namespace unheap
