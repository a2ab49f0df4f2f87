#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(FoundByFuzzing, StaysFixed) { expect_same_behaviour("transform/FoundByFuzzing.cs"); }

TEST(FoundByFuzzing, LoopInHandlerSkipsTheFirstTier) {
    const std::string cases = compile("transform/FoundByFuzzing.cs"), name = "FirstTier::LoopInHandler";
    const Json report = unheap_json({"explain", cases, "--method", name, "--tier", "first"});
    EXPECT_EQ(report["methods"][0]["min_bytes"].integer(), 0);
    EXPECT_EQ(probe(Host::FirstTier, cases, name).at(name).bytes, 0);
}

}  // namespace
}  // namespace unheap::test
