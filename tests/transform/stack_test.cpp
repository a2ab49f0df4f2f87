#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(StackPass, KeepsBoxesObjectsClosuresAndArraysInFrames) { expect_same_behaviour("transform/StackObjects.cs"); }

TEST(StackPass, RefusesWhatItCannotProve) {
    expect_same_behaviour("transform/StackRefusals.cs", {.arguments = {"--skip", "buffers"}});
}

TEST(StackPass, AgreesWithTheFrameworkInItsCorners) { expect_same_behaviour("transform/StackTraps.cs"); }

TEST(StackPass, LeavesCallsThatMayReachAProxy) { expect_same_behaviour("transform/Proxies.cs"); }

}  // namespace
}  // namespace unheap::test
