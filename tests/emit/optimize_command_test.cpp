#include <filesystem>

#include "harness/harness.h"

namespace unheap::test {
namespace {

namespace fs = std::filesystem;

class OptimizeCommand : public testing::Test {
protected:
    // Every file below a folder, with its contents.
    static std::map<std::string, std::string> snapshot(const std::string& folder) {
        std::map<std::string, std::string> files;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
            if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry.path());
        }
        return files;
    }

    void expect_refusal(const Words& arguments, std::string_view cause) const {
        const auto before = snapshot(input);
        const ProcessResult result = run_unheap(arguments);
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(contains(result.errors, cause));
        EXPECT_TRUE(snapshot(input) == before);
    }

    const std::string app = copy_with_folder(compile("emit/App.cs", {.executable = true}));
    const std::string input = folder_of(app);
    const std::string name = fs::path(app).filename();
    const std::string output = scratch_folder() + "/optimized";
};

TEST_F(OptimizeCommand, WritesAFolderThatRuns) {
    const std::string untouched = compile_text("Untouched", "public interface Untouched { }");
    write_file(input + "/plugins/Untouched.dll", read_file(untouched));
    write_file(input + "/.hidden/run.sh", "exit 0");
    fs::permissions(input + "/.hidden/run.sh", fs::perms::owner_all);
    fs::create_directory(input + "/empty");
    fs::create_directory_symlink(input + "/.hidden", input + "/linked");
    fs::create_directory_symlink(input, input + "/plugins/loop");
    const auto before = snapshot(input);

    const ProcessResult result = run_unheap({"optimize", input, "--output", output});
    ASSERT_EQ(result.status, 0) << result.errors;
    EXPECT_TRUE(snapshot(input) == before);
    EXPECT_EQ(run_program(Host::FirstTier, output + "/" + name).output, "6\n");
    EXPECT_EQ(probe(Host::FirstTier, output + "/" + name).at("App::First").bytes, 0);
    EXPECT_TRUE(read_file(output + "/plugins/Untouched.dll") == read_file(untouched));
    EXPECT_EQ(fs::status(output + "/linked/run.sh").permissions(), fs::perms::owner_all);
    EXPECT_TRUE(fs::is_directory(output + "/empty"));
    EXPECT_EQ(run_unheap({"verify", output}).status, 0);
}

TEST_F(OptimizeCommand, GivesTheSameBytesAgainAndOnOneThread) {
    const std::string again = scratch_folder(), twice = scratch_folder();
    run_unheap({"optimize", app, "--output", output});
    run_unheap({"optimize", app, "--output", again, "--threads", "1"});
    EXPECT_TRUE(snapshot(output) == snapshot(again));
    EXPECT_FALSE(read_file(output + "/" + name) == read_file(app));
    ASSERT_EQ(run_unheap({"optimize", output, "--output", twice}).status, 0);
    EXPECT_EQ(run_program(Host::FirstTier, twice + "/" + name).output, "6\n");
}

TEST_F(OptimizeCommand, NeverWritesOverAnInput) {
    expect_refusal({"optimize", input, "--output", input}, "would be overwritten");
    expect_refusal({"optimize", app, "--output", input + "/."}, "would be overwritten");
    expect_refusal({"optimize", input, "--output", input + "/inside"}, "inside the input");
    expect_refusal({"optimize", app, "--output", app}, "is not a folder");
    fs::create_directory(output);
    fs::create_symlink(app, output + "/" + name);
    expect_refusal({"optimize", app, "--output", output}, "would be overwritten");
}

TEST_F(OptimizeCommand, RefusesWhatMakesNoSense) {
    expect_refusal({"optimize", app}, "--output");
    expect_refusal({"optimize", app, copy_with_folder(app), "--output", output}, "would both be written");
    expect_refusal({"optimize", app, "--output", output, "--key", app}, "not a strong-name key pair");
    expect_refusal({"optimize", app, "--output", output, "--rewrites", "3-1"}, "--rewrites");
    EXPECT_FALSE(fs::exists(output));
}

TEST_F(OptimizeCommand, ReportsWhatWentAndWhatStayed) {
    const Json report = unheap_json({"optimize", app, "--dry-run", "--why-not", "--output", output});
    EXPECT_FALSE(fs::exists(output));
    const Json removed = report["removed"].only("method", "App::First");
    EXPECT_EQ(removed["line"].integer(), line_of("emit/App.cs", "// removable"));
    EXPECT_EQ(removed["bytes"].integer(), 32);
    EXPECT_NE(report["left"].where("method", "App::Escapes").only("kind", "object")["reason"].text(), "");

    const std::string text = run_unheap({"optimize", app, "--dry-run"}).output;
    EXPECT_TRUE(contains(text, "removed new List<int> (32 bytes) in App.First"));
    EXPECT_TRUE(
        contains(text, "Would remove 2 allocations for some types or sizes, changing 2 methods in 1 assembly."));
}

TEST_F(OptimizeCommand, CanBeNarrowed) {
    const auto removed = [&](const std::string& option, const std::string& value) {
        std::string methods;
        const Json report = unheap_json({"optimize", app, "--dry-run", option, value});
        for (const Json& site : report["removed"]) methods += site["method"].text();
        return methods;
    };
    EXPECT_EQ(removed("--exclude", "App.First"), "App::Second");
    EXPECT_EQ(removed("--rewrites", "1"), "App::First");
    EXPECT_EQ(removed("--rewrites", "2-9"), "App::Second");

    const std::string pass = unheap_json({"optimize", app, "--dry-run"})["removed"][0]["pass"].text();
    EXPECT_EQ(unheap_json({"optimize", app, "--dry-run", "--skip", pass})["removed"].where("pass", pass).size(), 0);
}

TEST_F(OptimizeCommand, BisectsToTheRewriteThatFails) {
    const ProcessResult result = run_unheap(
        {"optimize", input, "--output", output, "--bisect", "dotnet exec " + output + "/" + name + " check"});
    EXPECT_EQ(result.status, 1);
    EXPECT_TRUE(contains(result.output, "rewrite 2 of 2: App::Second"));
    EXPECT_EQ(run_program(Host::FirstTier, output + "/" + name, {"check"}).status, 0);
}

TEST_F(OptimizeCommand, UnpacksAPackage) {
    const auto pack = [&](const std::string& entry) {
        const std::string package = scratch_folder() + "/App.1.0.nupkg";
        const std::string script = R"(import sys, zipfile
with zipfile.ZipFile(sys.argv[1], 'w') as package:
    package.write(sys.argv[2], 'lib/net10.0/App.dll')
    package.writestr(sys.argv[3], 'text'))";
        output_of({"python3", "-c", script, package, app, entry});
        return package;
    };
    expect_refusal({"optimize", pack("../../outside.txt"), "--output", output}, "outside the package");
    ASSERT_EQ(run_unheap({"optimize", pack("docs/readme.txt"), "--output", output}).status, 0);
    EXPECT_EQ(read_file(output + "/App.1.0/docs/readme.txt"), "text");
    EXPECT_EQ(probe(Host::FirstTier, output + "/App.1.0/lib/net10.0/App.dll").at("App::First").bytes, 0);
}

}  // namespace
}  // namespace unheap::test
