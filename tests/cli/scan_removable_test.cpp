// Wherever `scan` shows whether a site is removable, it says what `optimize --dry-run` says.
#include <map>
#include <set>
#include <sstream>

#include "harness/harness.h"
#include "support/error.h"

namespace unheap::test {
namespace {

std::string place_of_site(const Json& site) {
    return fmt::format("{} {} {}", site["assembly"].text(), site["token"].text(), site["offset"].text());
}

Words command_on(std::string name, const Words& inputs, const Words& options) {
    Words command{std::move(name)};
    command.insert(command.end(), inputs.begin(), inputs.end());
    command.insert(command.end(), options.begin(), options.end());
    return command;
}

// The extents that `optimize` reports at each place.
std::map<std::string, std::set<std::string>> extents_of_dry_run(const Words& inputs) {
    std::map<std::string, std::set<std::string>> extents;
    const Json report = unheap_json(command_on("optimize", inputs, {"--dry-run"}));
    for (const Json& entry : report["removed"]) extents[place_of_site(entry)].insert(entry["extent"].text());
    return extents;
}

// Returns how many of the sites are removable.
size_t expect_agreement(const Json& sites, const std::map<std::string, std::set<std::string>>& extents) {
    size_t removable = 0;
    for (const Json& site : sites) {
        const auto reported = extents.find(place_of_site(site));
        EXPECT_EQ(site["removable"].truth(), reported != extents.end()) << site.text();
        if (!site["removable"].truth() || reported == extents.end()) continue;
        ++removable;
        const bool is_for_another_object = contains(site["condition"].text(), "made on the way");
        EXPECT_TRUE(is_for_another_object || reported->second.contains(site["extent"].text())) << site.text();
    }
    return removable;
}

TEST(ScanRemovable, AgreesWithTheOptimizerOnRealLibraries) {
    const Words shipped_together = {sdk_folder() + "/Newtonsoft.Json.dll", sdk_folder() + "/NuGet.Common.dll",
                                    sdk_folder() + "/NuGet.Frameworks.dll"};
    for (const Words& inputs : {shipped_together, Words{mono_folder() + "/Mono.CSharp.dll"}}) {
        const Json sites = unheap_json(command_on("scan", inputs, {"--removable"}))["sites"];
        EXPECT_GT(expect_agreement(sites, extents_of_dry_run(inputs)), 0U);
    }
}

// Each method needs a clone of its own of a long callee, and together they outgrow the budget.
std::string library_beyond_the_budget() {
    std::string source = "class Tally { public int Sum; }\npublic static class Many {\n";
    source += "static int Churn<T>(Tally tally, int n) {\n";
    for (int step = 0; step < 100; ++step) source += fmt::format("tally.Sum = tally.Sum * 31 + n + {};\n", step);
    source += "return tally.Sum; }\n";
    for (int number = 0; number < 200; ++number) {
        source += fmt::format(
            "struct Key{0} {{ }}\n"
            "public static int Case{0}(int n) => Churn<Key{0}>(new Tally(), n);\n",
            number);
    }
    return compile_text("BeyondTheBudget", source + "}");
}

TEST(ScanRemovable, HeedsTheBudgetForGrowthWhenItShowsOnlySomeMethods) {
    const Words inputs = {library_beyond_the_budget()};
    const auto extents = extents_of_dry_run(inputs);
    for (const auto& [method, fits] : {std::pair("Case0", 1U), std::pair("Case199", 0U)}) {
        const Json sites = unheap_json(command_on("scan", inputs, {"--removable", "--method", method}))["sites"];
        ASSERT_EQ(sites.size(), 1U);
        EXPECT_EQ(expect_agreement(sites, extents), fits) << method;
    }
}

TEST(ScanRemovable, IsNullWhereItWasNotTried) {
    const std::string library = compile("transform/StackObjects.cs");
    const Json sites = unheap_json({"scan", library})["sites"];
    EXPECT_GT(sites.size(), 0U);
    EXPECT_EQ(sites.where("removable", "null").size(), sites.size());
    const Json explained = unheap_json({"explain", library, "--method", "MutatedThroughInterface"});
    EXPECT_TRUE(explained["methods"][0]["sites"][0]["removable"].is_null());
}

// Leaves out the one line that tells how many sites were tried.
std::string text_of_listed_sites(const Words& command) {
    std::istringstream lines(run_unheap(command).output);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("Of the")) text += line + "\n";
    }
    return text;
}

TEST(ScanRemovable, MarksTheListedSitesAsIfAllWereTried) {
    const std::string library = sdk_folder() + "/Newtonsoft.Json.dll";
    for (const char* top : {"5", "150"}) {
        const std::string listed = text_of_listed_sites({"scan", library, "--escape", "local", "--top", top});
        EXPECT_EQ(listed, text_of_listed_sites({"scan", library, "--escape", "local", "--top", top, "--removable"}));
        EXPECT_TRUE(std::string_view(top) == "5" || contains(listed, "; optimize removes it"));
    }
}

}  // namespace
}  // namespace unheap::test
