// Files, folders and packages, and the search for their references.
#include "types/workspace.h"

#include <zip.h>

#include <filesystem>

#include "input_fixtures.h"

namespace unheap::test {
namespace {

struct ShipAnswer {
    std::string heap_size, notes;
};

ShipAnswer ask_about_ship(Words arguments, const Environment& environment = {}) {
    arguments.insert(arguments.begin(), {"layout", "--type", "Ship", "--format", "json"});
    const ProcessResult result = run_unheap(arguments, environment);
    EXPECT_EQ(result.status, 0) << result.errors;
    return {parse_json(result.output)["types"][0]["heap_size"].text(), result.errors};
}

std::string game_alone(Target target = Target::Net) {
    return copy_to(game_assembly(target), scratch_folder() + "/Game.dll");
}
std::string engine_reference_assembly() { return compile("inputs/Engine.cs", {.flags = {"-refonly", "-debug-"}}); }

// A PE file without a CLI header.
std::string native_library() {
    std::string image = read_file(engine_assembly());
    constexpr size_t cli_directory = 24 + 96 + 14 * 8;
    return image.replace(image.find(std::string_view("PE\0\0", 4)) + cli_directory, 8, 8, '\0');
}

std::string write_zip(const std::string& path, const std::vector<std::pair<std::string, std::string>>& entries) {
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
    for (const auto& [name, contents] : entries) {
        zip_file_add(archive, name.c_str(), zip_source_buffer(archive, contents.data(), contents.size(), 0), 0);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return path;
}

void expect_refusal(const std::string& path, std::string_view cause) {
    const ProcessResult result = run_unheap({"scan", path});
    EXPECT_EQ(result.status, 2) << path;
    EXPECT_TRUE(contains(result.errors, path));
    EXPECT_TRUE(contains(result.errors, cause));
}

const std::string known_ship = std::to_string(ship_bytes);

TEST(Workspace, AFolderSkipsAndCountsWhatHasNoCode) {
    const std::string folder = folder_of(copy_with_folder(game_assembly()));
    write_file(folder + "/native/Audio.DLL", native_library());
    write_file(folder + "/native/video.dll", std::string("\177ELF and so on"));
    write_file(folder + "/._Game.dll", std::string("what macOS leaves in archives"));
    copy_to(engine_reference_assembly(), folder + "/ref/Engine.dll");
    copy_to(sdk_folder() + "/de/NuGet.Common.resources.dll", folder + "/de/Game.resources.dll");
    std::filesystem::create_directory_symlink(folder, folder + "/loop");

    const Workspace workspace({.paths = {folder, folder + "/./Game.dll"}});
    ASSERT_EQ(workspace.assemblies().size(), 2U);
    EXPECT_EQ(workspace.assemblies()[0]->name(), "Engine");
    EXPECT_EQ(workspace.assemblies()[1]->name(), "Game");
    EXPECT_EQ(workspace.universes().size(), 1U);
    EXPECT_EQ(workspace.notes(), Words{"skipped 2 native files, 1 satellite assembly, 1 reference assembly"});
}

TEST(Workspace, WhatIsNoAssemblyIsRefusedByName) {
    const std::string folder = scratch_folder();
    expect_refusal(folder, "holds no assembly");
    expect_refusal(folder + "/Absent.dll", "No such file");
    write_file(folder + "/Native.dll", native_library());
    expect_refusal(folder + "/Native.dll", "native");
    write_file(folder + "/Text.nupkg", std::string("not a package"));
    expect_refusal(folder + "/Text.nupkg", "is not a package");
    write_file(folder + "/Cut.dll", read_file(engine_assembly()).substr(0, 700));
    expect_refusal(folder, "Cut.dll");
}

TEST(Workspace, EachTargetAndEachCopyOfANameGetsItsUniverse) {
    const std::string copy = folder_of(copy_with_folder(game_assembly()));
    const Workspace workspace({.paths = {folder_of(game_assembly()), folder_of(game_assembly(Target::Mono)), copy}});
    ASSERT_EQ(workspace.universes().size(), 3U);
    for (size_t index = 0; index < 3; ++index) {
        const Universe& universe = *workspace.universes()[index];
        EXPECT_EQ(universe.runtime(), index == 1 ? Runtime::Mono : Runtime::Net10);
        EXPECT_EQ(universe.core_library()->name(), index == 1 ? "mscorlib" : "System.Private.CoreLib");
        ASSERT_EQ(universe.inputs().size(), 2U);
        EXPECT_EQ(folder_of(universe.inputs()[0]->path()), folder_of(universe.inputs()[1]->path()));
    }
}

TEST(Workspace, AFacadeInOneFolderDoesNotServeAnother) {
    const std::string facade = assemble_text("mscorlib", ".assembly extern netstandard {} .assembly mscorlib {}");
    for (const Target target : {Target::Net, Target::Mono}) {
        const Workspace workspace({.paths = {facade, game_assembly(target)}});
        EXPECT_NE(workspace.assemblies().back()->universe().load("mscorlib")->path(), facade);
    }
}

TEST(Workspace, OnlyStandardCodeTakesItsClassLibraryFromTheRuntime) {
    const std::string standard = assemble_text(
        "Standard",
        ".assembly extern netstandard {} .assembly Standard {} .class A extends [netstandard]System.Object {}");
    const auto core_of = [](const std::string& path, std::optional<Runtime> runtime) {
        return std::string(Workspace({.paths = {path}, .runtime = runtime}).universes()[0]->core_library()->name());
    };
    EXPECT_EQ(core_of(standard, {}), "System.Private.CoreLib");
    EXPECT_EQ(core_of(standard, Runtime::Mono), "mscorlib");
    EXPECT_EQ(core_of(engine_assembly(), Runtime::Mono), "System.Private.CoreLib");
    EXPECT_EQ(core_of(engine_assembly(Target::Mono), Runtime::Net10), "mscorlib");

    // As in the Managed folder of a shipped game.
    const std::string shipped = copy_with_folder(standard);
    std::filesystem::create_symlink(mono_folder() + "/mscorlib.dll", folder_of(shipped) + "/mscorlib.dll");
    const Workspace game({.paths = {shipped}});
    EXPECT_EQ(game.universes()[0]->runtime(), Runtime::Mono);
    EXPECT_EQ(game.universes()[0]->core_library()->path(), folder_of(shipped) + "/mscorlib.dll");
}

TEST(Workspace, AMissingReferenceIsNamedOnceAndNothingIsGuessed) {
    const ProcessResult result = run_unheap({"scan", game_alone(), game_alone(), "--format", "json"});
    EXPECT_EQ(
        result.errors,
        "unheap: the reference Engine was not found, so what depends on it is unknown: pass its file or folder with "
        "--reference\n");
    const Json sites = parse_json(result.output)["sites"];
    EXPECT_TRUE(sites.where("type", "Game.Ship")[0]["bytes"].is_null());
    EXPECT_EQ(sites.where("type", "Game.Score")[0]["bytes"].integer(), 24);
}

TEST(Workspace, ReferencesComeFromOptionsOtherInputsAndAnyCase) {
    EXPECT_EQ(ask_about_ship({game_alone(), "--reference", engine_assembly()}).heap_size, known_ship);
    EXPECT_EQ(ask_about_ship({game_alone(), "--reference", folder_of(engine_assembly())}).heap_size, known_ship);
    EXPECT_EQ(ask_about_ship({game_alone(), engine_assembly()}).heap_size, known_ship);
    const std::string game = game_alone();
    copy_to(engine_assembly(), folder_of(game) + "/engine.DLL");
    EXPECT_EQ(ask_about_ship({game}).heap_size, known_ship);
    EXPECT_EQ(run_unheap({"layout", game, "--reference", game + ".absent"}).status, 2);
}

TEST(Workspace, AnImplementationBeatsAReferenceAssembly) {
    EXPECT_EQ(ask_about_ship({game_assembly(), "--reference", engine_reference_assembly()}).heap_size, known_ship);
    const ShipAnswer stubs_only = ask_about_ship({game_alone(), "--reference", engine_reference_assembly()});
    EXPECT_EQ(stubs_only.heap_size, "null");
    EXPECT_TRUE(contains(stubs_only.notes, "only a reference assembly of Engine"));
}

TEST(Workspace, TheFrameworkBeatsAnOlderCopyOfItsAssemblies) {
    const std::string game = game_alone();
    const auto folder_with_copy_of = [&](const std::string& major) {
        const std::string source = "[assembly: System.Reflection.AssemblyVersion(\"" + major + ".0\")] class Copy {}";
        copy_to(compile_text("System.Memory", source), folder_of(game) + "/System.Memory.dll");
        return folder_of(Workspace({.paths = {game}}).universes()[0]->load("System.Memory")->path());
    };
    EXPECT_EQ(folder_with_copy_of("4"), framework_folder());
    EXPECT_EQ(folder_with_copy_of("99"), folder_of(game));
}

TEST(Workspace, ADamagedReferenceCountsAsMissing) {
    const std::string game = game_alone();
    write_file(folder_of(game) + "/Engine.dll", std::string("MZ"));
    const ShipAnswer answer = ask_about_ship({game});
    EXPECT_EQ(answer.heap_size, "null");
    EXPECT_TRUE(contains(answer.notes, "a reference is left out: " + folder_of(game) + "/Engine.dll"));
}

TEST(Workspace, TheDepsFileLeadsToTheNuGetCache) {
    const std::string game = game_alone(), cache = scratch_folder(), deps = folder_of(game) + "/Game.deps.json";
    copy_to(engine_assembly(), cache + "/acme.engine/1.2.0/lib/net10.0/Engine.dll");
    write_file(deps, std::string("\xEF\xBB\xBF") +
                         R"({"targets": {"net": {"Acme.Engine/1.2.0": {"runtime": {"lib/net10.0/Engine.dll": {}}}}}})");
    EXPECT_EQ(ask_about_ship({game}, {{"NUGET_PACKAGES", cache}}).heap_size, known_ship);
    write_file(deps, std::string("{"));
    EXPECT_TRUE(contains(ask_about_ship({game}).notes, "Game.deps.json: is not valid JSON"));
}

TEST(Workspace, TheNearestFrameworkIsTakenAtItsNewestPatch) {
    const std::string root = scratch_folder(), versions = root + "/shared/Microsoft.NETCore.App/";
    const auto install = [&](const std::string& version, const std::string& engine) {
        write_file(versions + version + "/Microsoft.NETCore.App.deps.json", std::string("{}"));
        for (const std::string name : {"/System.Runtime.dll", "/System.Private.CoreLib.dll"}) {
            std::filesystem::create_symlink(framework_folder() + name, versions + version + name);
        }
        write_file(versions + version + "/Engine.dll", engine);
    };
    for (const char* version : {"9.0.300", "10.0.9", "10.0.200-rc.1", "11.0.0"}) install(version, "the wrong one");
    install("10.0.200", read_file(engine_assembly()));
    const ShipAnswer answer = ask_about_ship({game_alone()}, {{"DOTNET_ROOT", root}});
    EXPECT_EQ(answer.heap_size, known_ship);
    EXPECT_EQ(answer.notes, "");
}

TEST(Workspace, APackageIsReadForEachOfItsTargets) {
    const std::string folder = scratch_folder(), pdb = read_file(folder_of(game_assembly()) + "/Game.pdb");
    const std::string package =
        write_zip(folder + "/Game.1.0.0.nupkg", {{"lib/net48/Game.dll", read_file(game_assembly(Target::Mono))},
                                                 {"lib/net48/Engine.dll", read_file(engine_assembly(Target::Mono))},
                                                 {"lib/net10.0/Game.dll", read_file(game_assembly())},
                                                 {"lib/net10.0/Engine.dll", read_file(engine_assembly())},
                                                 {"runtimes/win-x64/native/Audio.dll", native_library()},
                                                 {"Game.nuspec", "<package/>"}});
    write_zip(folder + "/Game.1.0.0.snupkg", {{"lib/net10.0/Game.pdb", pdb}});
    const Json ships = unheap_json({"scan", package})["sites"].where("type", "Game.Ship");
    ASSERT_EQ(ships.size(), 2U);
    EXPECT_EQ(ships[0]["line"].integer(), line_of("inputs/Game.cs", "the ship"));
    EXPECT_TRUE(ships[1]["line"].is_null());
    for (const Json& ship : ships) EXPECT_EQ(ship["bytes"].integer(), ship_bytes);
}

TEST(Workspace, APackagesDependenciesComeFromTheCache) {
    const auto manifest = [](const std::string& id, const std::string& range) {
        return "<package><metadata><dependencies><group><dependency id='" + id + "' version='" + range +
               "'/></group></dependencies></metadata></package>";
    };
    const std::string folder = scratch_folder(), cache = folder + "/cache", unfit = "not the build to take";
    write_file(cache + "/kit/1.0.0/kit.nuspec", manifest("Engine", "[2.1.0, )"));
    write_file(cache + "/engine/2.1.0/lib/net8.0/Engine.dll", read_file(engine_assembly()));
    for (const char* other : {"2.0.0/lib/net8.0", "10.0.0/lib/net8.0", "2.1.0/lib/net48", "2.1.0/lib/netstandard2.0"}) {
        write_file(cache + "/engine/" + other + "/Engine.dll", unfit);
    }
    const std::string package =
        write_zip(folder + "/Game.1.0.0.nupkg",
                  {{"lib/net10.0/Game.dll", read_file(game_assembly())}, {"Game.nuspec", manifest("Kit", "1.0.0")}});
    EXPECT_EQ(run_unheap({"scan", package}, {{"NUGET_PACKAGES", cache}}).errors, "");
    EXPECT_TRUE(contains(run_unheap({"scan", package}, {{"NUGET_PACKAGES", folder}}).errors, "Engine was not found"));
}

TEST(Workspace, APackageThatIsTooLargeOrDamagedIsRefused) {
    const std::string package =
        write_zip(scratch_folder() + "/Big.nupkg", {{"lib/Engine.dll", read_file(engine_assembly())}});
    const std::string intact = read_file(package);
    constexpr size_t listed_size = 24;
    write_file(package, std::string(intact).replace(intact.find("PK\1\2") + listed_size, 4, "\xF0\xFF\xFF\x7F"));
    expect_refusal(package, "more than the limit of 1 GiB");
    write_file(package, std::string(intact).replace(200, 4, "oops"));
    expect_refusal(package, "cannot be unpacked");
}

TEST(Workspace, DebugBuildsAreNotedForTheOptimizedTierOnly) {
    const std::string debug = game_assembly(Target::Net, true);
    EXPECT_TRUE(contains(run_unheap({"scan", debug}).errors, "Debug builds never reach the optimized tier (Game)"));
    EXPECT_EQ(run_unheap({"scan", debug, "--tier", "first"}).errors, "");
    EXPECT_EQ(run_unheap({"scan", game_assembly()}).errors, "");
}

TEST(Workspace, VisualBasicOutputIsRead) {
    const Json box = unheap_json({"scan", compile("inputs/Basic.vb")})["sites"].only("type", "Pair");
    EXPECT_EQ(box["line"].integer(), line_of("inputs/Basic.vb", "the box"));
    EXPECT_EQ(box["bytes"].integer(), probe(Host::FirstTier, compile("inputs/Basic.vb"), "Make").begin()->second.bytes);
}

TEST(Workspace, FSharpOutputIsRead) {
    const std::string assembly = scratch_folder() + "/Functional.dll", core = sdk_folder() + "/FSharp/FSharp.Core.dll";
    Words command{"dotnet", "exec", sdk_folder() + "/FSharp/fsc.dll", fixture_path("inputs/Functional.fs"),
                  "-o:" + assembly};
    command.insert(command.end(),
                   {"-a", "--debug:portable", "--optimize+", "--noframework", "--targetprofile:netcore", "-r:" + core});
    for (const char* name : {"System.Private.CoreLib", "System.Runtime", "System.Collections",
                             "System.Runtime.Numerics", "System.Net.Requests", "System.Net.WebClient", "netstandard"}) {
        command.push_back("-r:" + framework_folder() + "/" + name + ".dll");
    }
    output_of(command, {{"DOTNET_gcServer", "0"}, {"DOTNET_TieredPGO", "0"}});
    const Json record = unheap_json({"scan", assembly, "-r", core})["sites"].only("method", "Functional::make");
    EXPECT_EQ(record["line"].integer(), line_of("inputs/Functional.fs", "the record"));
    EXPECT_EQ(record["bytes"].integer(), 16 + 3 * 8);
    EXPECT_EQ(unheap_json({"layout", core})["types"].where("status", "refused").size(), 0U);
}

TEST(Workspace, OutputIsTheSameForAnyNumberOfThreads) {
    const std::string library = framework_folder() + "/System.Text.RegularExpressions.dll";
    for (const char* command : {"scan", "layout"}) {
        const Words words{command,    library, game_alone(), assemble("layout/Refused.il"),
                          "--format", "json",  "--threads"};
        const auto run_with = [&](const char* threads) {
            Words all = words;
            all.emplace_back(threads);
            const ProcessResult result = run_unheap(all);
            EXPECT_EQ(result.status, 0) << result.errors;
            return result.output + result.errors;
        };
        EXPECT_TRUE(run_with("1") == run_with("8")) << command;
    }
}

}  // namespace
}  // namespace unheap::test
