// Projects, solutions and Unity projects as PATHs.
#include <chrono>
#include <filesystem>

#include "input_fixtures.h"

namespace unheap::test {
namespace {

// Paths in the answers are relative to `root`, where unheap runs.
class ProjectTree : public testing::Test {
protected:
    // Each file is newer than the one before.
    void add(const std::string& path, const std::string& contents = "") {
        write_file(root + '/' + path, contents);
        std::filesystem::last_write_time(root + '/' + path, clock_ += std::chrono::seconds(10));
    }

    void add_game_and_engine() {
        add("Engine/Core.csproj",
            "<Project><PropertyGroup><AssemblyName>Engine</AssemblyName></PropertyGroup></Project>");
        add("Game/Game.csproj",
            "\xEF\xBB\xBF<Project Sdk='Microsoft.NET.Sdk'><!-- <AssemblyName>Old</AssemblyName> -->\r\n"
            "<ItemGroup><ProjectReference Include='..\\Engine\\Core.csproj' /></ItemGroup></Project>");
        add("Game/Code/Game.cs");
    }

    void build_game_and_engine() {
        add("Engine/bin/Release/net10.0/Engine.dll", read_file(engine_assembly()));
        add("Game/bin/Release/net10.0/Game.dll", read_file(game_assembly()));
        add("Game/bin/Release/net10.0/Package.dll", read_file(compile("layout/Shapes.cs")));
    }

    // The assemblies that the report covers, in its order.
    std::string covered(Words arguments, const std::string& folder = "", const Environment& environment = {}) {
        arguments.insert(arguments.begin(), {"layout", "--format", "json"});
        last = run_unheap(arguments, environment, root + '/' + folder);
        if (last.status != 0) return "failed";
        std::string names;
        const Json report = parse_json(last.output);
        for (const Json& type : report["types"]) {
            if (!names.ends_with(type["assembly"].text()))
                names += (names.empty() ? "" : " ") + type["assembly"].text();
        }
        return names;
    }

    const std::string root = scratch_folder() + "/mon jeu é";
    ProcessResult last;

private:
    std::filesystem::file_time_type clock_ = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
};

TEST_F(ProjectTree, AProjectStandsForItsOwnCodeAndThatOfItsReferences) {
    add_game_and_engine();
    build_game_and_engine();
    add("Game/obj/Generated.cs");
    EXPECT_EQ(covered({"Game/Game.csproj"}), "Game Engine");
    EXPECT_EQ(last.errors, "");
    EXPECT_EQ(covered({"Game"}), "Game Engine");
    EXPECT_EQ(covered({}, "Game/Code"), "Game Engine");
    EXPECT_EQ(covered({}), "Engine Game");
    EXPECT_EQ(covered({"Game/bin/Release/net10.0", "-r", "Engine/bin/Release/net10.0"}), "Game Shapes");
}

TEST_F(ProjectTree, BothKindsOfSolutionAreRead) {
    add_game_and_engine();
    build_game_and_engine();
    add("Tool/Tool.fsproj", "<Project/>");
    add("All.sln",
        "\xEF\xBB\xBF\r\nProject(\"{F}\") = \"Docs\", \"Docs\", \"{1}\"\r\nEndProject\r\n"
        "Project(\"{C}\") = \"Game\", \"Game\\Game.csproj\", \"{2}\"\r\nEndProject\r\n"
        "Project(\"{C}\") = \"Tool\", \"Tool\\Tool.fsproj\", \"{3}\"\r\nEndProject\r\n");
    EXPECT_EQ(covered({}), "Game Engine");
    EXPECT_EQ(last.errors, "unheap: Tool/Tool.fsproj is not built, and is left out\n");
    add("Some.slnx", "<Solution><Folder Name='/src/'><Project Path='Engine/Core.csproj' /></Folder></Solution>");
    EXPECT_EQ(covered({"Some.slnx"}), "Engine");
}

TEST_F(ProjectTree, NothingBuiltAndABrokenProjectAreErrors) {
    add_game_and_engine();
    EXPECT_EQ(covered({"Game"}), "failed");
    EXPECT_TRUE(contains(last.errors, "Game/Game.csproj: nothing is built yet: run `dotnet build -c Release`"));
    add("Game/Game.csproj", "<Project>");
    EXPECT_EQ(covered({"Game"}), "failed");
    EXPECT_TRUE(contains(last.errors, "Game/Game.csproj: is not valid XML"));
}

TEST_F(ProjectTree, ACurrentBuildBeatsAnOptimizedOneAndAStaleOneIsNoted) {
    add_game_and_engine();
    build_game_and_engine();
    const std::string debug = read_file(game_assembly(Target::Net, true));
    add("Game/bin/Debug/net10.0/Game.dll", debug);
    covered({"Game"});
    EXPECT_EQ(last.errors, "unheap: Game/Game.csproj has 2 builds: using Game/bin/Release/net10.0/Game.dll\n");
    add("Game/Code/Game.cs");
    covered({"Game"});
    EXPECT_TRUE(contains(last.errors, "Game.dll is older than Game/Code/Game.cs"));
    add("Game/bin/Debug/net10.0/Game.dll", debug);
    covered({"Game"});
    EXPECT_EQ(last.errors, "unheap: Game/Game.csproj has 2 builds: using Game/bin/Debug/net10.0/Game.dll\n");
}

TEST_F(ProjectTree, SharedPropertiesMayMoveTheOutput) {
    add("Directory.Build.props",
        "<Project><PropertyGroup><Top>$(MSBuildThisFileDirectory)</Top>"
        "<OutputPath>$(Top)out\\$(Configuration)\\</OutputPath></PropertyGroup></Project>");
    add("src/Engine/Engine.vbproj", "<Project/>");
    add("out/Release/Engine.dll", read_file(engine_assembly()));
    EXPECT_EQ(covered({"src/Engine"}), "Engine");
}

TEST_F(ProjectTree, ARealBuildIsFoundWhereverItWasSent) {
    add("Engine/Engine.cs", read_file(fixture_path("inputs/Engine.cs")));
    add("Engine/Engine.csproj",
        "<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup><TargetFramework>net10.0</TargetFramework>"
        "<RunAnalyzers>false</RunAnalyzers><NuGetAudit>false</NuGetAudit></PropertyGroup></Project>");
    output_of({"dotnet", "build", root + "/Engine", "--output", root + "/elsewhere", "-p:AssemblyName=Renamed",
               "--source", root, "--disable-build-servers"},
              {{"DOTNET_gcServer", "0"}, {"DOTNET_TieredPGO", "0"}});
    EXPECT_EQ(covered({}, "Engine"), "Renamed");
    EXPECT_EQ(last.errors, "");
}

TEST_F(ProjectTree, AUnityProjectStandsForTheUsersScripts) {
    add("ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.1f1\r\n");
    add("Assets/Game/Game.asmdef", R"({"name": "Game"})");
    add("Assets/Tools/Tools.asmdef", R"({"name": "Shapes", "includePlatforms": ["Editor"]})");
    add("Assets/Game/Game.cs");
    EXPECT_EQ(covered({}, "Assets/Game"), "failed");
    EXPECT_TRUE(contains(last.errors, "open the project in Unity"));

    add("Library/ScriptAssemblies/Game.dll", read_file(game_assembly(Target::Mono)));
    add("Library/ScriptAssemblies/Shapes.dll", read_file(compile("layout/Shapes.cs", {.target = Target::Mono})));
    const Environment home{{"HOME", scratch_folder()}};
    EXPECT_EQ(covered({"."}, "", home), "Game");
    EXPECT_TRUE(contains(last.errors, "the reference Engine was not found"));

    const std::string editor = home[0].second + "/Unity/Hub/Editor/6000.0.1f1/Editor/Data";
    copy_to(engine_assembly(Target::Mono), editor + "/Managed/UnityEngine/Engine.dll");
    covered({"."}, "", home);
    EXPECT_EQ(last.errors, "");

    add("Assets/Plugins/Acme/Engine.dll", read_file(engine_assembly(Target::Mono)));
    add("Assets/Game/Game.cs");
    covered({"."});
    EXPECT_EQ(last.errors,
              "unheap: Library/ScriptAssemblies is older than Assets/Game/Game.cs: let Unity compile again for current "
              "results\n");
}

}  // namespace
}  // namespace unheap::test
