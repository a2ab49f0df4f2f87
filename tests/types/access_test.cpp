#include "types/access.h"

#include "harness/harness.h"
#include "harness/load.h"
#include "types/workspace.h"

namespace unheap::test {
namespace {

TEST(Access, InternalsAreVisibleToNamedFriendsOnly) {
    const std::string owner = compile_text("Owner", R"(
        [assembly: System.Runtime.CompilerServices.InternalsVisibleTo(" friend ")]
        [assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Uses, PublicKey=00000000000000000400000000000000")]
        class Inside { })");
    const Workspace workspace(
        {.paths = {owner, compile_text("Friend", "class Friend { }"), compile_text("Uses", "class Uses { }")}});
    const Type* inside = vector_of(type_named(*workspace.assemblies()[0], "Inside").self);
    EXPECT_TRUE(can_access(type_named(*workspace.assemblies()[1], "Friend"), inside));
    EXPECT_FALSE(can_access(type_named(*workspace.assemblies()[2], "Uses"), inside));
}

}  // namespace
}  // namespace unheap::test
