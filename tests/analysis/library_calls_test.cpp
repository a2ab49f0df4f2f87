#include "harness/harness.h"

namespace unheap::test {
namespace {

TEST(LibraryCalls, HaveASiteWhereTheRuntimeAllocates) {
    const std::string assembly = compile("scan/LibraryCalls.cs");
    const Json sites = unheap_json({"scan", assembly, "--tier", "first"})["sites"];
    const auto measured = probe(Host::FirstTier, assembly);
    ASSERT_GT(measured.size(), 10U);
    for (const auto& [name, truth] : measured) {
        EXPECT_EQ(sites.where("method", name).size() != 0, truth.bytes != 0) << name;
    }
}

TEST(LibraryCalls, OneThatSeldomAllocatesIsCountedApart) {
    const Words scan = {"scan", compile("scan/LibraryCalls.cs"), "--method", "DeepInCallee"};
    EXPECT_EQ(unheap_json(scan)["sites"].only("kind", "call")["detail"].text(), "at most on rare paths");
    const std::string text = run_unheap(scan).output;
    EXPECT_TRUE(contains(text, "1 call may allocate on rare paths")) << text;
    EXPECT_FALSE(contains(text, "Costliest first"));
}

TEST(LibraryCalls, LinqOverAListAllocatesOnMono) {
    const std::string assembly = compile("scan/LibraryCalls.cs", {.target = Target::Mono});
    EXPECT_GT(probe(Host::Mono, assembly, "SumOfList").begin()->second.bytes, 0);
    EXPECT_EQ(unheap_json({"scan", assembly})["sites"].only("method", "LibraryCalls::SumOfList")["kind"].text(),
              "call");
}

}  // namespace
}  // namespace unheap::test
