#include "harness/harness.h"
#include "report/text.h"

namespace unheap::test {
namespace {

std::string scan_text_of(const std::string& assembly, Words options = {}) {
    options.insert(options.begin(), {"scan", assembly});
    const ProcessResult result = run_unheap(options);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
}

Json scanned_sites(Words options) {
    options.insert(options.begin(), {"scan", compile("scan/Sites.cs")});
    return unheap_json(options)["sites"];
}

TEST(Scan, ListsTheCostliestSitesFirstWithTheirSource) {
    const std::string text = scan_text_of(compile("scan/Sites.cs"), {"--top", "1", "--kind", "object"});
    EXPECT_TRUE(contains(text, fmt::format("Sites.cs:{}:", line_of("scan/Sites.cs", "void MainLoop"))));
    EXPECT_TRUE(contains(text, "new Enemy, 32 bytes, in a loop"));
    EXPECT_TRUE(contains(text, "| public static void MainLoop(int n)"));
    EXPECT_TRUE(contains(text, "not listed: add --all"));
    EXPECT_FALSE(contains(text, "\x1b"));
}

TEST(Scan, ListsRareSitesOnlyWhenAsked) {
    const std::string assembly = compile("scan/Sites.cs");
    EXPECT_FALSE(contains(scan_text_of(assembly, {"--top", "1000"}), "bytes, before a throw"));
    EXPECT_TRUE(contains(scan_text_of(assembly, {"--all"}), "bytes, before a throw"));
    EXPECT_TRUE(contains(scan_text_of(assembly, {"--frequency", "throw"}), "bytes, before a throw"));
}

TEST(Scan, FiltersCombine) {
    EXPECT_EQ(scanned_sites({"--type", "Boss"}).size(), 1U);
    EXPECT_EQ(scanned_sites({"--type", "Game.Sites.Boss", "--type", "byte[]"}).size(), 2U);
    EXPECT_EQ(scanned_sites({"--type", "List", "--kind", "object"}).size(), 1U);
    EXPECT_EQ(scanned_sites({"--type", "Func<int,int>", "--frequency", "once"}).size(), 1U);
    EXPECT_EQ(scanned_sites({"--kind", "closure", "--escape", "local"}).size(), 1U);
    EXPECT_EQ(scanned_sites({"--method", "Kinds.Suspends", "--kind", "state-machine"}).size(), 1U);
    EXPECT_EQ(scanned_sites({"--namespace", "Game"}).size(), scanned_sites({}).size());
    EXPECT_EQ(scanned_sites({"--namespace", "Gam"}).size(), 0U);
}

TEST(Scan, QuotesSourceHoweverItWasSaved) {
    const std::string code = "public class Saved\r\n{\r\n\tpublic object Make() => new int[4];\r\n}\r\n";
    std::string wide = "\xFF\xFE";
    for (const char each : code) wide += {each, '\0'};
    const std::string source = scratch_folder() + "/Saved.cs";
    write_file(source, code);
    const std::string assembly = compile(source);
    for (const std::string& saved : {code, "\xEF\xBB\xBF" + code, wide}) {
        write_file(source, saved);
        EXPECT_TRUE(contains(scan_text_of(assembly), "| public object Make() => new int[4];\n"));
    }
    write_file(source, std::string_view());
    EXPECT_TRUE(contains(scan_text_of(assembly), "Saved.cs:3:"));
}

TEST(Scan, GoesOnPastAMethodWithInvalidIl) {
    const ProcessResult result = run_unheap({"scan", assemble_text("HalfValid", R"(
        .assembly extern mscorlib {} .assembly HalfValid {}
        .class Uses extends [mscorlib]System.Object {
            .method static void Broken(object kept) { pop pop ret }
            .method static void Sound() { ldc.i4.1 newarr int32 call void Uses::Broken(object) ret }
        })"),
                                             "--paths"});
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(contains(result.errors, "left out 1 method with invalid IL, such as Uses.Broken"));
    EXPECT_TRUE(contains(result.output, "passed to Uses.Broken, whose IL is not valid"));
}

TEST(Scan, SaysTheSameOnAnyNumberOfThreads) {
    const std::string library = sdk_folder() + "/Newtonsoft.Json.dll";
    const std::string alone = scan_text_of(library, {"--format", "json", "--paths", "--threads", "1"});
    EXPECT_GT(alone.size(), 100000U);
    EXPECT_TRUE(alone == scan_text_of(library, {"--format", "json", "--paths", "--threads", "8"}));
}

}  // namespace
}  // namespace unheap::test
