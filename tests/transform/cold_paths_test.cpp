#include "transform/differential.h"

namespace unheap::test {
namespace {

Words only_cold_passes() { return only_passes_named("cold-"); }

TEST(ColdPaths, MakeObjectsWhereTheyAreNeeded) {
    expect_same_behaviour("transform/ColdObjects.cs", {.arguments = only_cold_passes()});
}

TEST(ColdPaths, MakeMessagesWhereTheyAreNeeded) {
    expect_same_behaviour("transform/ColdMessages.cs", {.arguments = only_cold_passes()});
}

}  // namespace
}  // namespace unheap::test
