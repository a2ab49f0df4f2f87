#include <set>
#include <sstream>

#include "harness/harness.h"

namespace unheap::test {
namespace {

// "RULE ERROR NAME" for each marked method, field or type.
std::multiset<std::string> marked_violations(std::string_view fixture) {
    std::multiset<std::string> marked;
    std::istringstream source(read_file(fixture_path(fixture)));
    for (std::string line; std::getline(source, line);) {
        constexpr std::string_view mark = " // expect: ";
        const size_t at = line.find(mark);
        if (at == std::string::npos) continue;
        const std::string declaration = line.substr(0, std::min({at, line.find('('), line.find(" extends")}));
        marked.insert(line.substr(at + mark.size()) + declaration.substr(declaration.rfind(' ')));
    }
    return marked;
}

TEST(RefSafety, NamesEachViolationWithItsCompilerError) {
    std::multiset<std::string> found;
    const Json report = unheap_json({"verify", assemble("rules/Unsafe.il"), "--runtime", "net10"});
    for (const Json& finding : report["findings"]) {
        const std::string message = finding["message"].text();
        const std::string name = finding["name"].text();
        const size_t error = message.find("(CS");
        ASSERT_NE(error, std::string::npos) << message;
        found.insert(finding["rule"].text() + " " + message.substr(error + 1, 6) + " " +
                     name.substr(name.rfind('.') + 1));
    }
    EXPECT_EQ(found, marked_violations("rules/Unsafe.il"));
}

TEST(RefSafety, LegalCodePasses) {
    for (const bool debug : {false, true}) {
        const ProcessResult result = run_unheap({"verify", compile("rules/Safe.cs", {.debug = debug})});
        EXPECT_EQ(result.status, 0) << result.output;
    }
}

TEST(RefSafety, LibrariesFullOfSpansPass) {
    const ProcessResult result = run_unheap(
        {"verify", framework_folder() + "/System.Text.Json.dll", framework_folder() + "/System.Formats.Asn1.dll"});
    EXPECT_EQ(result.status, 0) << result.output;
}

TEST(RefSafety, ACastDoesNotExcuseWritingAParameter) {
    const std::string assembly = compile_text("Casts", R"(public static unsafe class Casts {
        public static void ByUnsafe(in int n) => System.Runtime.CompilerServices.Unsafe.AsRef(in n) = 1;
        public static void ByPointer(in int n) { fixed (int* p = &n) *p = 1; }
        public static int OnlyReads(in int n) { fixed (int* p = &n) return *p; }
    })");
    const Json findings = unheap_json({"verify", assembly})["findings"];
    EXPECT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings.only("method", "Casts::ByUnsafe")["rule"].text(), "readonly-write");
    EXPECT_EQ(findings.only("method", "Casts::ByPointer")["line"].integer(), 3);
    EXPECT_EQ(findings.where("severity", "warning").size(), 2U);
    EXPECT_EQ(run_unheap({"verify", assembly}).status, 0);
}

}  // namespace
}  // namespace unheap::test
