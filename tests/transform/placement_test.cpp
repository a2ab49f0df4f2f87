// Branches that move out of line, the depth of recursions, and the IL patterns that a rewritten method must keep.
#include <sstream>

#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(Outlining, KeepsBehaviourInEveryShapeOfControlFlow) {
    expect_same_behaviour("transform/Branches.cs", {.interpreted = true});
}

TEST(Outlining, LeavesNoStorageInTheMethodItself) {
    const std::string assembly = compile("transform/Branches.cs");
    for (const std::string method : {"RestOfTheMethod", "SeveralOutputs", "ManyWaysOut", "InsideTry", "InsideCatch",
                                     "InsideFinally", "WithItsOwnHandlers", "AliasedVariable"}) {
        const std::string listing =
            run_unheap({"optimize", assembly, "--dry-run", "--print-ir", "Rare::" + method}).errors;
        const size_t in_place = listing.find("after stack"), in_the_end = listing.find("in the end");
        ASSERT_LT(in_place, in_the_end) << method;
        ASSERT_NE(in_the_end, std::string::npos) << method;
        EXPECT_TRUE(contains(listing.substr(in_place, in_the_end - in_place), "Buffer")) << method;
        EXPECT_FALSE(contains(listing.substr(in_the_end), "Buffer")) << method;
    }
}

TEST(Outlining, IsRefusedWithAReasonWhereItCannotBeDone) {
    const Json report =
        unheap_json({"optimize", compile("transform/Branches.cs"), "--dry-run", "--why-not", "--skip", "buffers"});
    EXPECT_TRUE(contains(report["left"].only("method", "Rare::ReadByHandler")["reason"].text(), "does not pay"));
    EXPECT_TRUE(
        contains(report["left"].only("method", "Recursive::TooCheapToGuard")["reason"].text(), "watching the depth"));
}

std::map<std::string, double> stack_used(Host host, const std::string& program) {
    const ProcessResult run = run_program(host, program);
    EXPECT_EQ(run.status, 0) << run.errors;
    std::map<std::string, double> bytes;
    std::istringstream lines(run.output);
    for (std::string name; lines >> name;) lines >> bytes[name];
    return bytes;
}

std::string optimized_program(const std::string& original) {
    const std::string folder = scratch_folder();
    EXPECT_EQ(run_unheap({"optimize", original, "--output", folder}).status, 0);
    return folder + original.substr(original.rfind('/'));
}

void expect_depth_kept(Target target, std::initializer_list<Host> hosts) {
    const std::string original = compile("transform/Depths.cs", {.target = target, .executable = true});
    const std::string folder = scratch_folder();
    const Json report = unheap_json({"optimize", original, "--output", folder});
    for (const char* method : {"Program::HoldsArray", "Program::HoldsGeneric", "Program::Formats"})
        EXPECT_NE(report["removed"].where("method", method).size(), 0U) << method;
    for (const Host host : hosts) {
        const auto before = stack_used(host, original);
        const auto after = stack_used(host, folder + original.substr(original.rfind('/')));
        ASSERT_EQ(before.size(), 13U);
        for (const auto& [name, bytes] : before)
            EXPECT_GE(bytes / after.at(name), 0.9) << name << " on host " << static_cast<int>(host);
    }
}

TEST(Recursion, KeepsNineTenthsOfItsDepthOnNet) { expect_depth_kept(Target::Net, {Host::FirstTier, Host::Optimized}); }

TEST(Recursion, KeepsNineTenthsOfItsDepthOnMono) {
    expect_depth_kept(Target::Mono, {Host::Mono, Host::MonoInterpreter});
}

TEST(Recursion, IsSeenThroughCallsThatDoNotNameTheirTarget) {
    for (const std::string way : {"FUSED_QUERY", "FORMATTED", "KEPT_DELEGATE", "LAZY", "REFLECTION", "CREATED_DELEGATE",
                                  "EXPRESSION", "ACTIVATOR"}) {
        for (const auto& [target, host] : {std::pair(Target::Net, Host::FirstTier), {Target::Mono, Host::Mono}}) {
            const std::string original =
                compile("transform/WaysBack.cs", {.target = target, .executable = true, .flags = {"-define:" + way}});
            const double before = stack_used(host, original).at("Walk");
            EXPECT_GE(before / stack_used(host, optimized_program(original)).at("Walk"), 0.9)
                << way << " on host " << static_cast<int>(host);
        }
    }
}

TEST(Recursion, ByTailCallsStillTakesNoStack) {
    const std::string original = compile("transform/TailCalls.cs", {.executable = true});
    const ProcessResult before = run_program(Host::Optimized, original);
    ASSERT_EQ(before.status, 0) << before.errors;
    EXPECT_EQ(run_program(Host::Optimized, optimized_program(original)).output, before.output);
}

TEST(RuntimePatterns, StayIntact) { expect_same_behaviour("transform/Patterns.cs", {.interpreted = true}); }

}  // namespace
}  // namespace unheap::test
