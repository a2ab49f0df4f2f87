#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(Sequences, TurnsEnumeratorsAndQueriesIntoLoops) { expect_same_behaviour("transform/Sequences.cs"); }

TEST(Sequences, EachModelAndLoopAgreesWithTheFrameworkOnEachRuntime) {
    expect_same_behaviour("transform/models/Queries.cs",
                          {.on_older_net = true, .interpreted = true, .mono_build_on_net = true});
}

}  // namespace
}  // namespace unheap::test
