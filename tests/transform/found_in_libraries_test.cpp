#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(FoundInLibraries, BehaveTheSame) { expect_same_behaviour("transform/FoundInLibraries.cs"); }

}  // namespace
}  // namespace unheap::test
