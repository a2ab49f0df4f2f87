// Fixtures whose lines carry what `scan` must say about them.
#include <functional>
#include <map>
#include <sstream>

#include "harness/harness.h"

namespace unheap::test {
namespace {

// The text after the last `// ` of each line of code, where `is_mark` accepts it.
std::map<int64_t, std::string> site_marks_in(std::string_view fixture,
                                             const std::function<bool(const std::string&)>& is_mark) {
    std::map<int64_t, std::string> marks;
    std::istringstream source(read_file(fixture_path(fixture)));
    int64_t number = 1;
    for (std::string line; std::getline(source, line); ++number) {
        const size_t start = line.rfind(" // ");
        if (start != std::string::npos && is_mark(line.substr(start + 4))) marks[number] = line.substr(start + 4);
    }
    return marks;
}

// `describe` gives a site's part of its line's mark, or nothing for a site that the mark leaves out.
void expect_site_marks(std::string_view fixture, const CompileOptions& options,
                       const std::map<int64_t, std::string>& marks,
                       const std::function<std::string(const Json&, const std::string&)>& describe) {
    ASSERT_FALSE(marks.empty());
    std::map<int64_t, std::string> answers;
    const Json report = unheap_json({"scan", compile(fixture, options), "--tier", "first"});
    for (const Json& site : report["sites"]) {
        const auto mark = site["line"].is_null() ? marks.end() : marks.find(site["line"].integer());
        const std::string part =
            mark != marks.end() && site["kind"].text() != "call" ? describe(site, mark->second) : "";
        if (!part.empty()) answers[mark->first] += (answers[mark->first].empty() ? "" : " ") + part;
    }
    for (const auto& [line, mark] : marks) {
        EXPECT_EQ(answers[line].empty() ? "nothing" : answers[line], mark) << fixture << ":" << line;
    }
}

void expect_user_names(std::string_view fixture, const CompileOptions& options = {}) {
    const auto marks = site_marks_in(fixture, [](const std::string& mark) { return mark.starts_with("in "); });
    expect_site_marks(fixture, options, marks, [](const Json& site, const std::string& /*mark*/) {
        return site["kind"].text() == "array" ? "in " + site["name"].text() : "";
    });
}

std::string kind_and_verdict(const Json& site, const std::string& mark) {
    const std::string kind = site["kind"].text();
    return kind != "string" || mark.find("string=") != std::string::npos ? kind + "=" + site["escape"].text() : "";
}

bool is_verdict_mark(const std::string& mark) { return mark.find('=') != std::string::npos; }

TEST(Sites, HaveTheirKindBytesFrequencyAndVerdict) {
    const auto marks = site_marks_in("scan/Sites.cs", [](const std::string& /*mark*/) { return true; });
    expect_site_marks("scan/Sites.cs", {}, marks, [](const Json& site, const std::string& /*mark*/) {
        return site["kind"].text() + "/" + site["bytes"].text() + "/" + site["frequency"].text() + "/" +
               site["escape"].text();
    });
}

TEST(Sites, BytesAreWhatTheRuntimeAllocates) {
    const std::string assembly = compile("scan/Sites.cs");
    const Json report = unheap_json({"scan", assembly, "--tier", "first"});
    const auto measured = probe(Host::FirstTier, assembly, "Sizes::");
    EXPECT_GE(measured.size(), 14U);
    for (const auto& [method, probed] : measured) {
        int64_t bytes = 0;
        for (const Json& site : report["sites"].where("method", method)) {
            if (site["kind"].text() != "call") bytes += site["bytes"].integer();
        }
        EXPECT_EQ(bytes, probed.bytes) << method;
    }
}

TEST(Sites, DebugBuildsHaveTheSameFrequencies) {
    const Json report = unheap_json({"scan", compile("scan/Sites.cs", {.debug = true}), "--kind", "object"});
    const std::map<std::string, std::string> expected = {
        {"Shared", "once"},           {"Own", "once"},          {"Raced", "once"},       {"Locked", "once"},
        {"NeverFilled", "sometimes"}, {"AfterCheck", "always"}, {"AfterLoop", "always"}, {"MainLoop", "loop"}};
    for (const auto& [method, frequency] : expected) {
        EXPECT_EQ(report["sites"].only("name", "Frequencies." + method)["frequency"].text(), frequency) << method;
    }
}

TEST(Sites, GeneratedCodeHasTheNamesThatTheUserWrote) {
    expect_user_names("scan/Names.cs");
    expect_user_names("scan/BasicNames.vb");
}

TEST(Sites, FunctionValuesOfFSharpAreClosures) {
    const Json report = unheap_json({"scan", sdk_folder() + "/FSharp/FSharp.Core.dll", "--method", "*SeqModule::Map"});
    EXPECT_GE(report["sites"].where("kind", "closure").size(), 1U);
    for (const Json& site : report["sites"].where("kind", "object")) EXPECT_FALSE(contains(site["type"].text(), "@"));
}

TEST(Escape, EachLineGetsItsVerdict) {
    expect_site_marks("scan/Escapes.cs", {}, site_marks_in("scan/Escapes.cs", is_verdict_mark), kind_and_verdict);
}

TEST(Escape, MonosClassLibraryIsReadToo) {
    const std::string assembly = compile_text("OnMono", R"(
        using System.Collections.Generic;
        public class Cell { public int Value; }
        public static class Uses {
            public static object Kept;
            public static int Stays() { var list = new List<Cell>(); list.Add(new Cell()); return list[0].Value; }
            public static void Leaves() { var list = new List<Cell>(); list.Add(new Cell()); Kept = list.ToArray(); }
        })",
                                              {.target = Target::Mono});
    const Json cells = unheap_json({"scan", assembly, "--type", "Cell"})["sites"];
    EXPECT_EQ(cells.only("name", "Uses.Stays")["escape"].text(), "local");
    EXPECT_EQ(cells.only("name", "Uses.Leaves")["escape"].text(), "escapes");
}

}  // namespace
}  // namespace unheap::test
