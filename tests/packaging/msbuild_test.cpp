// Unheap.Build, in a program and a library with two target frameworks. Each run of MSBuild takes seconds, so one
// solution goes through the steps in turn.
#include <filesystem>

#include "packaging/packages.h"
#include "report/text.h"

namespace unheap::test {
namespace {

constexpr std::string_view program_source = "packaging/solution/App/Program.cs";

class Solution {
public:
    Solution() {
        std::filesystem::copy(fixture_path("packaging/solution"), folder_, std::filesystem::copy_options::recursive);
    }

    std::string path(std::string_view relative) const { return fmt::format("{}/{}", folder_, relative); }

    // Returns the log.
    std::string run(const std::string& verb, int expected_status, Words options = {}) {
        options.insert(options.begin(),
                       {verb, "App", "-c", "Release", "--disable-build-servers", "-tl:off", "-clp:NoSummary"});
        if (std::exchange(restored_, true)) options.emplace_back("--no-restore");
        const ProcessResult result = run_dotnet(folder_, options);
        EXPECT_EQ(result.status, expected_status) << result.output << result.errors;
        return result.output;
    }

    std::string place_of(std::string_view mark) const {
        return fmt::format("{}({},", path("App/Program.cs"), line_of(program_source, mark));
    }

    std::string printed_by(std::string_view folder) const {
        return run_program(Host::FirstTier, path(fmt::format("{}/App.dll", folder))).output;
    }

private:
    std::string folder_ = users_folder();
    bool restored_ = false;
};

TEST(MsBuild, ShowsFindingsAndEnforcesContracts) {
    Solution solution;
    const std::string broken =
        solution.run("build", 1, {"-p:DefineConstants=BROKEN", "-p:PathMap=" + solution.path("") + "=/_/"});
    EXPECT_TRUE(contains(broken, solution.place_of("// the broken contract")));
    EXPECT_TRUE(contains(broken, "error UH0100"));
    EXPECT_FALSE(file_exists(solution.path("App/bin/Release/net10.0/App.dll")));

    const std::string warned = solution.run("build", 0);
    EXPECT_TRUE(contains(warned, solution.place_of("// the warning")));
    EXPECT_TRUE(contains(warned, "warning UH0012"));
    EXPECT_FALSE(contains(warned, "warning CS"));
    for (const auto& file : std::filesystem::directory_iterator(solution.path("App/bin/Release/net10.0"))) {
        EXPECT_FALSE(contains(file.path().filename().string(), "nheap"));
    }

    const std::string strict = solution.run("build", 1, {"-p:TreatWarningsAsErrors=true", "-v:normal"});
    EXPECT_TRUE(contains(strict, "unheap check is up to date"));
    EXPECT_TRUE(contains(strict, "error UH0012"));

    write_file(solution.path("Directory.Build.props"),
               "<Project><PropertyGroup><NoWarn>UH0012</NoWarn></PropertyGroup></Project>");
    EXPECT_FALSE(contains(solution.run("build", 0, {"-p:TreatWarningsAsErrors=true"}), "UH0012"));

    const std::string elsewhere = solution.run("build", 0, {"-p:UnheapHost=osx-arm64", "-p:UnheapOptimize=true"});
    EXPECT_TRUE(contains(elsewhere, "warning UH9000: Unheap.Build has no unheap for osx-arm64"));
}

TEST(MsBuild, OptimizesSignsAndPublishes) {
    Solution solution;
    output_of({"sn", "-q", "-k", solution.path("key.snk")});
    write_file(solution.path("App/Directory.Build.props"),
               "<Project><PropertyGroup><SignAssembly>true</SignAssembly><NoWarn>CS8002</NoWarn>"
               "<AssemblyOriginatorKeyFile>../key.snk</AssemblyOriginatorKeyFile></PropertyGroup></Project>");

    solution.run("publish", 0, {"-p:UnheapOptimize=true", "-o", "published"});
    EXPECT_EQ(solution.printed_by("App/bin/Release/net10.0"), "21 for 0 bytes, 8 for 24 bytes");
    EXPECT_EQ(solution.printed_by("published"), "21 for 0 bytes, 8 for 0 bytes");
    EXPECT_TRUE(contains(output_of({"sn", "-vf", solution.path("App/bin/Release/net10.0/App.dll")}), "is strongnamed"));
    EXPECT_TRUE(contains(output_of({"sn", "-vf", solution.path("published/App.dll")}), "is strongnamed"));
    EXPECT_TRUE(read_file(solution.path("trimmer-root/App.dll")) == read_file(solution.path("published/App.dll")));
    // Line numbers survive only if each assembly is delivered with its own PDB.
    EXPECT_FALSE(contains(run_unheap({"scan", solution.path("published")}).errors, "PDB"));

    solution.run("publish", 0, {"-o", "published"});
    EXPECT_EQ(solution.printed_by("App/bin/Release/net10.0"), "21 for 24 bytes, 8 for 24 bytes");
    EXPECT_EQ(solution.printed_by("published"), "21 for 24 bytes, 8 for 24 bytes");
}

}  // namespace
}  // namespace unheap::test
