#include <gtest/gtest.h>

#include <array>

// The library exports none of its parts.
#include "../../profiler/stack_cache.cpp"  // NOLINT(bugprone-suspicious-include)

namespace unheap::profiler {
namespace {

using Stack = std::array<uintptr_t, 8>;

uint32_t recognised(StackCache& cache, StackWords words) {
    const StackCache::Leaf* leaf = cache.find(words);
    return leaf == nullptr ? 0 : static_cast<uint32_t>(leaf->stack);
}

void teach(StackCache& cache, const Stack& stack, std::initializer_list<uint32_t> slots, uint32_t id) {
    cache.learn(stack, std::vector(slots), trace::Id{id});
}

TEST(StackCache, ReadsOnlyReturnAddresses) {
    StackCache cache;
    EXPECT_EQ(recognised(cache, Stack{}), 0U);
    teach(cache, {0, 10, 0, 20}, {1, 3}, 1);
    teach(cache, {0, 10, 0, 21, 0, 0, 30}, {1, 3, 6}, 2);
    EXPECT_EQ(recognised(cache, Stack{7, 10, 7, 20, 7, 7, 7}), 1U);
    EXPECT_EQ(recognised(cache, Stack{7, 10, 7, 21, 7, 7, 30}), 2U);
    EXPECT_EQ(recognised(cache, Stack{7, 10, 7, 21, 7, 7, 31}), 0U);
    EXPECT_EQ(recognised(cache, Stack{7, 10, 7, 0}), 0U);
}

TEST(StackCache, NeverReadsPastTheStack) {
    StackCache cache;
    const Stack stack = {0, 10, 0, 0, 0, 0, 30};
    teach(cache, stack, {1, 6}, 1);
    EXPECT_EQ(recognised(cache, std::span(stack).first(6)), 0U);
}

TEST(StackCache, TellsHiddenFramesApartInEitherOrder) {
    const Stack direct = {0, 10, 0, 20, 0, 40};
    const Stack through_stub = {0, 10, 0, 99, 0, 40};
    StackCache cache;
    teach(cache, direct, {1, 3}, 1);
    teach(cache, through_stub, {1, 5}, 2);
    EXPECT_EQ(recognised(cache, direct), 1U);
    EXPECT_EQ(recognised(cache, through_stub), 2U);

    cache.clear();
    teach(cache, through_stub, {1, 5}, 2);
    teach(cache, direct, {1, 3}, 1);
    EXPECT_EQ(recognised(cache, direct), 1U);
    EXPECT_EQ(recognised(cache, through_stub), 0U);
}

}  // namespace
}  // namespace unheap::profiler
