// The HTML report, used in headless Chromium.
#include <unistd.h>

#include "harness/harness.h"
#include "report/text.h"

namespace unheap::test {
namespace {

std::string shop_program() { return compile("html/Shop.cs", {.executable = true}); }

// Makes the report, and returns what html/drive.js saw in it.
Json use_page(Words command) {
    const std::string folder = scratch_folder(), page = folder + "/report.html";
    command.insert(command.begin() + 1, {"--format", "html", "--output", page});
    const ProcessResult made = run_unheap(command);
    EXPECT_EQ(made.status, 0) << made.errors;
    write_file(page, read_file(page) + "<script>" + read_file(fixture_path("html/drive.js")) + "</script>");

    Words browser{"chromium", "--headless", "--dump-dom", "--window-size=1300,800",
                  "--user-data-dir=" + folder + "/browser"};
    browser.insert(browser.end(),
                   {"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                    "--disable-component-update", "--disable-sync", "file://" + page});
    if (geteuid() == 0) browser.emplace_back("--no-sandbox");
    const std::string dump = output_of(browser);
    const size_t start = dump.find("SEEN") + 4;
    Json seen = parse_json(dump.substr(start, dump.rfind("SEEN") - start));
    EXPECT_FALSE(seen.has("error")) << seen.text();
    EXPECT_EQ(seen["images"].integer(), 0);
    return seen;
}

TEST(HtmlReport, SitesCanBeSortedSearchedFilteredAndRead) {
    const Json seen = use_page({"scan", shop_program()});
    const std::string first = seen["first"].text();
    EXPECT_TRUE(contains(first, "Kept = new Item(); // </script><img src=x onerror="));
    EXPECT_TRUE(contains(first, "box of Item, 40 bytes, loop, escapes"));
    EXPECT_TRUE(contains(first, "Escape path"));
    EXPECT_EQ(seen["tiles"].text(), "Shop.Front, 160 B|Shop.Stock, 40 B");
    EXPECT_EQ(seen["sorted"].text(), "128|40|32");
    EXPECT_TRUE(contains(seen["largest"].text(), "<img src=y>.cs:1"));
    EXPECT_EQ(seen["second"].text(), first);
    EXPECT_EQ(seen["focused"].text(), "search");
    EXPECT_EQ(seen["searched"].text(), "List<int>");
    EXPECT_EQ(seen["zoomed"].text(), "Item");
    EXPECT_EQ(seen["filtered"].text(), "byte[]");
    EXPECT_TRUE(seen["themeChanges"].truth());
    EXPECT_EQ(seen["rareWeight"].integer(), 0);
    EXPECT_EQ(seen["lastOfMany"].text(), "M99999");
    EXPECT_LT(seen["elementsOfMany"].integer(), 2000);
}

TEST(HtmlReport, LayoutsAreDrawnByteByByte) {
    const Json seen = use_page({"layout", shop_program()});
    EXPECT_EQ(seen["data"].integer(), 10);
    EXPECT_EQ(seen["padding"].integer(), 14);
    EXPECT_TRUE(contains(seen["first"].text(), "16 bytes in this orderPrice, Sold, New"));
}

TEST(HtmlReport, ALargeReportIsCompressedAndOpensWhole) {
    std::string source;
    for (int number = 0; number < 4000; ++number)
        source += fmt::format("public class Größe{} {{ public long Ä, Ö; }}\n", number);
    const std::string assembly = compile_text("ManyTypes", source);
    const std::string json = run_unheap({"layout", assembly, "--format", "json"}).output;
    ASSERT_GT(json.size(), 2'200'000U);
    EXPECT_LT(run_unheap({"layout", assembly, "--format", "html"}).output.size(), json.size() / 8);
    const Json seen = use_page({"layout", assembly});
    EXPECT_TRUE(seen["summary"].text().starts_with(counted(parse_json(json)["types"].size(), "type"))) << seen.text();
    EXPECT_TRUE(contains(seen["first"].text(), "class Größe0"));
}

TEST(HtmlReport, AProfileHasAFlameGraph) {
    const Json seen = use_page({"profile", "--", "dotnet", shop_program()});
    EXPECT_GT(seen["share"].number(), 0.9);
    EXPECT_TRUE(seen["belowCaller"].truth());
    EXPECT_EQ(seen["zoomed"].text(), "100,000");
    EXPECT_TRUE(contains(seen["first"].text(), "Kept = new Item();"));
}

}  // namespace
}  // namespace unheap::test
