#include <set>
#include <sstream>

#include "harness/harness.h"

namespace unheap::test {
namespace {

using LineFindings = std::set<std::pair<int64_t, std::string>>;

LineFindings expected_findings(std::string_view fixture) {
    constexpr std::string_view mark = "// expect: ";
    LineFindings expected;
    std::istringstream source(read_file(fixture_path(fixture)));
    int64_t number = 0;
    for (std::string line; std::getline(source, line);) {
        ++number;
        const size_t at = line.find(mark);
        std::istringstream rules(at == std::string::npos ? "" : line.substr(at + mark.size()));
        for (std::string rule; rules >> rule;) expected.emplace(number, rule);
    }
    return expected;
}

// `only_rule` narrows the comparison.
void expect_marked_findings(std::string_view fixture, const std::string& assembly, std::string_view only_rule = {}) {
    LineFindings missing = expected_findings(fixture);
    std::erase_if(missing, [&](const auto& mark) { return !only_rule.empty() && mark.second != only_rule; });
    ASSERT_FALSE(missing.empty());
    const LineFindings expected = missing;
    const Json report = unheap_json({"scan", assembly, "--tier", "first"});
    for (const Json& finding : report["findings"]) {
        const std::pair found{finding["line"].is_null() ? 0 : finding["line"].integer(), finding["rule"].text()};
        if (!only_rule.empty() && found.second != only_rule) continue;
        EXPECT_TRUE(expected.contains(found)) << fixture << ":" << found.first << ": " << finding["message"].text();
        missing.erase(found);
    }
    for (const auto& [line, rule] : missing) ADD_FAILURE() << fixture << ":" << line << ": no " << rule;
}

Json finding_in(const Json& report, std::string_view method) { return report["findings"].only("method", method); }

std::string hot_assembly() { return compile("rules/Hot.cs", {.references = {compile("rules/Engines.cs")}}); }

TEST(ScanRules, Copies) { expect_marked_findings("rules/Copies.cs", compile("rules/Copies.cs")); }

TEST(ScanRules, CopiesInADebugBuild) {
    expect_marked_findings("rules/Copies.cs", compile("rules/Copies.cs", {.debug = true}));
}

TEST(ScanRules, Costs) { expect_marked_findings("rules/Costs.cs", compile("rules/Costs.cs")); }

TEST(ScanRules, CostsInADebugBuild) {
    expect_marked_findings("rules/Costs.cs", compile("rules/Costs.cs", {.debug = true}));
}

TEST(ScanRules, DanglingReferences) { expect_marked_findings("rules/Dangling.cs", compile("rules/Dangling.cs")); }

TEST(ScanRules, DanglingReferencesInADebugBuild) {
    expect_marked_findings("rules/Dangling.cs", compile("rules/Dangling.cs", {.debug = true}));
}

TEST(ScanRules, HotPaths) { expect_marked_findings("rules/Hot.cs", hot_assembly()); }

TEST(ScanRules, EngineCallsInADebugBuildWithTheEngineBuiltIn) {
    const std::string assembly = compile("rules/Hot.cs", {.debug = true, .more_sources = {"rules/Engines.cs"}});
    expect_marked_findings("rules/Hot.cs", assembly, "engine-allocation");
}

TEST(ScanRules, HotPathsWhereTheEngineIsMissing) {
    const std::string assembly = copy_with_folder(hot_assembly());
    ASSERT_EQ(std::remove((folder_of(assembly) + "/Engines.dll").c_str()), 0);
    expect_marked_findings("rules/Hot.cs", assembly);
}

TEST(ScanRules, ANamedRootGivesTheChainOfCalls) {
    const Json finding =
        finding_in(unheap_json({"scan", hot_assembly(), "--hot", "Server.Handle"}), "Hot.Server::Parse");
    EXPECT_EQ(finding["bytes"].integer(), 56);
    ASSERT_EQ(finding["chain"].size(), 2U);
    EXPECT_EQ(finding["chain"][0]["line"].integer(), line_of("rules/Hot.cs", "Handle()"));
    EXPECT_EQ(finding["chain"][0]["step"].text(), "calls Server.Parse");
    EXPECT_TRUE(contains(run_unheap({"scan", hot_assembly(), "--hot", "Server.Handel"}).errors, "matches no method"));
}

TEST(ScanRules, MessagesGiveTheCostAndTheFix) {
    const Json report = unheap_json({"scan", compile("rules/Copies.cs")});
    EXPECT_EQ(finding_in(report, "Copies.Reads::Static")["message"].text(),
              "Meter.Scaled.get is not readonly, so each call copies the Meter (32 bytes) in the readonly field "
              "Reads.Shared. Mark Meter.Scaled.get readonly.");
}

TEST(ScanRules, AColdClosureWarnsOnlyWhereItsLambdaIsEvidentlyRare) {
    const Json report = unheap_json({"scan", compile("rules/Costs.cs")});
    for (const std::string method : {"Miss", "OnError", "BeforeThrow"}) {
        EXPECT_EQ(finding_in(report, "Costs.Closures::" + method)["severity"].text(), "warning") << method;
    }
    EXPECT_EQ(finding_in(report, "Costs.Closures::Optional")["severity"].text(), "note");
}

TEST(ScanRules, ATypeWithoutMethodsIsFoundAtItsDeclaration) {
    const std::string assembly = compile_text("Bare", R"(// A struct Loose, and a longer name that starts like it.
        public struct LooseEnd { public int A; }
        public struct Loose { public bool A; public long B; public bool C; }
        public static class Outer {
            public struct Inner { public bool A; public long B; public bool C; }
            public static int Code() => 1;
        })");
    const Json findings = unheap_json({"scan", assembly})["findings"];
    EXPECT_EQ(findings.only("type", "Loose")["line"].integer(), 3);
    EXPECT_EQ(findings.only("type", "Outer+Inner")["line"].integer(), 5);
}

TEST(ScanRules, EqualFindingsInOneStatementAreListedOnce) {
    EXPECT_EQ(finding_in(unheap_json({"scan", compile("rules/Costs.cs")}), "Costs.Strings::Twice")["bytes"].integer(),
              24);
}

TEST(ScanRules, AdviceOnStringsFitsTheTarget) {
    constexpr std::string_view source = R"(public static class Text {
        public static string Formatted(int n) => string.Format("{0}", n);
        public static string Interpolated(int n) => $"{n}!";
    })";
    const Json modern = unheap_json({"scan", compile_text("Advice", source)});
    EXPECT_EQ(modern["findings"].size(), 1U);
    EXPECT_TRUE(contains(finding_in(modern, "Text::Formatted")["message"].text(), "Use an interpolated string"));
    const Json old = unheap_json({"scan", compile_text("Advice", source, {.target = Target::Mono})});
    EXPECT_TRUE(contains(finding_in(old, "Text::Interpolated")["message"].text(), "Call ToString()"));
}

TEST(ScanRules, FindingsDoNotDependOnThreads) {
    const std::string library = sdk_folder() + "/Newtonsoft.Json.dll";
    const std::string alone =
        run_unheap({"scan", library, "--format", "msbuild", "--hot", "JsonReader", "--threads", "1"}).output;
    EXPECT_TRUE(contains(alone, "[hot-allocation]"));
    EXPECT_EQ(alone, run_unheap({"scan", library, "--format", "msbuild", "--hot", "JsonReader"}).output);
}

}  // namespace
}  // namespace unheap::test
