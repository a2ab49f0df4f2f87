#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace unheap {

// Memory for objects that all die together. Safe to use from several threads. Destructors never run.
class Arena {
public:
    void* allocate(size_t size);

    template <typename T, typename... Arguments>
    T* make(Arguments&&... arguments) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
        return new (allocate(sizeof(T))) T{std::forward<Arguments>(arguments)...};
    }

    template <typename T>
    std::span<T> make_array(size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
        if (count == 0) return {};
        T* first = static_cast<T*>(allocate(sizeof(T) * count));  // NOLINT(bugprone-sizeof-expression)
        std::uninitialized_value_construct_n(first, count);
        return {first, count};
    }

    template <typename Range>
    auto copy(const Range& items) {
        const auto result = make_array<std::remove_cvref_t<decltype(*std::begin(items))>>(std::size(items));
        std::copy(std::begin(items), std::end(items), result.begin());
        return result;
    }

    std::string_view copy_text(std::string_view text) { return {copy(text).data(), text.size()}; }

private:
    static constexpr size_t alignment = 8;

    // Threads take different lanes, so they rarely wait for each other or share a cache line.
    struct alignas(64) Lane {
        std::mutex lock;
        std::span<std::byte> free;
        std::vector<std::unique_ptr<std::byte[]>> chunks;
    };
    std::array<Lane, 16> lanes_;
};

}  // namespace unheap
