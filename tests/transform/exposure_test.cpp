#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(Exposure, KeepsTheJitFromMovingAnObjectThatOnlyATwinHolds) {
    expect_same_behaviour("transform/Exposure.cs", {.on_mono = false});
}

}  // namespace
}  // namespace unheap::test
