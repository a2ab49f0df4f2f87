#include <cstdlib>

#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(StackPass, KeepsBoxesObjectsClosuresAndArraysInFrames) { expect_same_behaviour("transform/StackObjects.cs"); }

TEST(StackPass, RefusesWhatItCannotProve) {
    expect_same_behaviour("transform/StackRefusals.cs", {.arguments = {"--skip", "buffers"}});
}

TEST(StackPass, AgreesWithTheFrameworkInItsCorners) { expect_same_behaviour("transform/StackTraps.cs"); }

TEST(StackPass, GivesOrdinaryReferencesToCodeThatTakesAnAddress) {
    expect_same_behaviour("transform/SharedLayouts.cs");
}

TEST(StackPass, ReusesLoansAfterRecursionAndExceptions) {
    expect_same_behaviour("transform/Loans.cs", {.interpreted = true});
}

TEST(StackPass, KeepsWhatAnObjectHoldsFromBeingFinalized) { expect_same_behaviour("transform/Lifetimes.cs"); }

TEST(StackPass, RoundsFloatsWhereMonoComputesThemAsDoubles) {
    setenv("MONO_ENV_OPTIONS", "-O=-float32", 1);  // NOLINT(concurrency-mt-unsafe)
    expect_same_behaviour_on(Target::Mono, "transform/WideFloats.cs");
    unsetenv("MONO_ENV_OPTIONS");  // NOLINT(concurrency-mt-unsafe)
}

TEST(StackPass, LeavesCallsThatMayReachAProxy) { expect_same_behaviour("transform/Proxies.cs"); }

}  // namespace
}  // namespace unheap::test
