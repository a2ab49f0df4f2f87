#include "harness/harness.h"

namespace unheap::test {
namespace {

constexpr std::string_view temporaries_source = "profile/Temporaries.cs";

// In the first tier, where the JIT removes nothing.
Json profile_temporaries(const std::string& program, const std::string& saved, std::string* text = nullptr) {
    const ProcessResult run =
        run_unheap({"profile", "--save", saved, "--", "dotnet", program}, {{"DOTNET_TC_CallCounting", "0"}});
    if (text != nullptr) *text = run.output;
    return parse_json(read_file(saved));
}

TEST(ProfileAndOptimize, AgreeOnWhatIsRemovable) {
    const std::string program = compile(temporaries_source, {.executable = true});
    const std::string folder = scratch_folder();
    std::string text;
    const Json before = profile_temporaries(program, folder + "/before.json", &text);
    const auto line = [&](const char* mark) {
        return before["lines"].only("line", std::to_string(line_of(temporaries_source, mark)));
    };
    EXPECT_TRUE(line("// local list")["removable"].truth());
    EXPECT_FALSE(line("// kept list")["removable"].truth());
    EXPECT_EQ(before["removable_bytes"].integer(), 6'400'000);
    EXPECT_EQ(before["removable_bytes_by_extent"]["conditional"].integer(), 6'400'000);
    EXPECT_EQ(run_unheap({"profile", "--load", folder + "/before.json", "--format", "json"}).output,
              read_file(folder + "/before.json"));
    EXPECT_TRUE(contains(text, "Up to 50% of this run's bytes are removable by `unheap optimize`: 50% for some types"));
    EXPECT_TRUE(contains(text, "Temporaries.Step: local; optimize removes it for up to 64 KB"));

    const std::string output = folder + "/optimized";
    ASSERT_EQ(run_unheap({"optimize", folder_of(program), "-o", output, "--profile", folder + "/before.json"}).status,
              0);
    const Json after = profile_temporaries(output + program.substr(program.rfind('/')), folder + "/after.json");
    EXPECT_EQ(after["lines"][0]["line"].integer(), line_of(temporaries_source, "// kept list"));
    EXPECT_NEAR(before["total_bytes"].number() - after["total_bytes"].number(), 6'400'000, 10'000);
}

TEST(ProfileAndOptimize, CountWhatEveryCallerLoses) {
    const std::string saved = scratch_folder() + "/profile.json";
    run_unheap({"profile", "--save", saved, "--", "dotnet", compile(temporaries_source, {.executable = true}), "calls"},
               {{"DOTNET_TC_CallCounting", "0"}});
    const Json lines = parse_json(read_file(saved))["lines"];
    EXPECT_TRUE(lines.only("method", "Temporaries::Make")["removable"].truth());
    EXPECT_FALSE(lines.only("method", "Temporaries::Share")["removable"].truth());
}

TEST(MeasureAndOptimize, ShowTheFigureAfterwards) {
    const std::string program = compile(temporaries_source, {.executable = true});
    const ProcessResult run =
        run_unheap({"measure", program, "--method", "Step", "--optimized", "--format", "json", "--", "7"});
    const Json first = parse_json(run.output)["methods"][0]["tiers"]["first"];
    EXPECT_EQ(first["bytes"].integer(), 64);
    EXPECT_EQ(first["after_optimize"]["bytes"].integer(), 32);
}

}  // namespace
}  // namespace unheap::test
