#include "transform/differential.h"
#include "transform/optimize.h"

namespace unheap::test {
namespace {

// Leaves out the other passes, so that each figure is this one's.
Words only_cold_passes() {
    Words arguments;
    for (const transform::PassDescription& pass : transform::pass_descriptions()) {
        if (!pass.name.starts_with("cold-")) arguments.insert(arguments.end(), {"--skip", std::string(pass.name)});
    }
    return arguments;
}

TEST(ColdPaths, MakeObjectsWhereTheyAreNeeded) {
    expect_same_behaviour("transform/ColdObjects.cs", {.arguments = only_cold_passes()});
}

TEST(ColdPaths, MakeMessagesWhereTheyAreNeeded) {
    expect_same_behaviour("transform/ColdMessages.cs", {.arguments = only_cold_passes()});
}

}  // namespace
}  // namespace unheap::test
