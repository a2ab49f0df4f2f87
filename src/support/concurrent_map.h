#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>
#include <optional>

namespace unheap {

// A memo that threads share. Values are copied out, so keep them small: pointers into an arena, or flags.
template <typename Key, typename Mapped, typename Hash = boost::hash<Key>>
class ConcurrentMap {
public:
    std::optional<Mapped> find(const Key& key) const {
        Shard& shard = shard_of(key);
        const std::scoped_lock guard(shard.lock);
        const auto found = shard.entries.find(key);
        return found == shard.entries.end() ? std::nullopt : std::optional<Mapped>(found->second);
    }

    // Stores `value` unless the key has one already, and returns the one that stands.
    Mapped offer(const Key& key, Mapped value) {  // NOLINT(performance-unnecessary-value-param): it is moved
        Shard& shard = shard_of(key);
        const std::scoped_lock guard(shard.lock);
        return shard.entries.try_emplace(key, std::move(value)).first->second;
    }

    // `compute` runs without a lock: it may use the map, and threads that race may each run it.
    template <typename Compute>
    Mapped get(const Key& key, Compute&& compute) {
        if (auto known = find(key)) return *std::move(known);
        return offer(key, compute());
    }

private:
    struct alignas(64) Shard {
        std::mutex lock;
        boost::unordered_flat_map<Key, Mapped, Hash> entries;
    };

    Shard& shard_of(const Key& key) const { return shards_[(Hash{}(key) * 0x9E3779B97F4A7C15ULL) >> 59]; }

    mutable std::array<Shard, 32> shards_;
};

}  // namespace unheap
