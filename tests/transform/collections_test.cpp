#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(Collections, AreLeftWhereReuseCouldShow) { expect_same_behaviour("transform/CollectionTraps.cs"); }

}  // namespace
}  // namespace unheap::test
