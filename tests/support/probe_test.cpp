// Other tests take the probe's word for what the runtimes do, so it is checked on known answers.
#include "harness/harness.h"

namespace unheap::test {
namespace {

TEST(Probe, MeasuresBytesAndResultsOnEachHost) {
    for (const Host host : {Host::FirstTier, Host::Optimized, Host::Mono}) {
        const std::string known =
            compile("harness/Known.cs", {.target = host == Host::Mono ? Target::Mono : Target::Net});
        const auto methods = probe(host, known);
        EXPECT_EQ(methods.at("Known::Box").bytes, 24);
        EXPECT_EQ(methods.at("Known::Nothing").bytes, 0);
        EXPECT_EQ(methods.at("Known::Local").bytes, host == Host::Optimized ? 0 : 24);
        EXPECT_EQ(methods.at("Known::Print").results, "7: void, printed hello");
        EXPECT_TRUE(contains(methods.at("Known::Divide").results, "7: 2; 0: threw System.DivideByZeroException"));
        EXPECT_EQ(jit_refusals(host, known), "");
    }
}

TEST(Probe, NamesMethodsThatTheJitRefuses) {
    const std::string broken = assemble_text("Broken", R"(
        .assembly extern mscorlib {} .assembly Broken {}
        .class public Broken { .method public static int32 Underflow() { add ret } })");
    EXPECT_TRUE(contains(jit_refusals(Host::Optimized, broken), "Broken::Underflow: InvalidProgramException"));
    EXPECT_TRUE(contains(jit_refusals(Host::Mono, broken), "Broken::Underflow: InvalidProgramException"));
}

}  // namespace
}  // namespace unheap::test
