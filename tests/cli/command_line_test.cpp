#include "harness/harness.h"

namespace unheap::test {
namespace {

// Runs a shell script in which $0 is unheap and $1 a large assembly.
ProcessResult run_unheap_in_shell(const std::string& script) {
    return run_process({.arguments = {"bash", "-c", script, binary_path("unheap"), mono_folder() + "/System.Core.dll"},
                        .folder = scratch_folder()});
}

TEST(CommandLine, PrintsHelpAndVersion) {
    EXPECT_TRUE(contains(run_unheap({"--help"}).output, "Disassemble"));
    EXPECT_TRUE(contains(run_unheap({"il", "--help"}).output, "--method GLOB"));
    EXPECT_TRUE(run_unheap({"--version"}).output.starts_with("unheap 0."));
}

TEST(CommandLine, RefusesMistakesWithTheirCause) {
    const std::vector<std::pair<Words, std::string>> mistakes = {
        {{}, "a command is needed"},
        {{"scna"}, "'scna' is not a command"},
        {{"il", "--metod", "x"}, "--metod"},
        {{"il", "--runtime", "net7"}, "'net7' is not one of net10|net9|net8|mono"},
        {{"il", "--threads", "-2"}, "'-2' is not a whole number"},
        {{"il", "absent.dll"}, "unheap: absent.dll: "},
    };
    for (const auto& [words, cause] : mistakes) {
        const ProcessResult result = run_unheap(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_EQ(result.output, "");
        EXPECT_TRUE(contains(result.errors, cause));
    }
}

TEST(CommandLine, NeverWritesAReportOverAnInput) {
    const std::string assembly = copy_with_folder(compile("harness/Known.cs"));
    const std::string before = read_file(assembly);
    const ProcessResult result = run_unheap({"il", folder_of(assembly), "--output", assembly});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.errors, "is an input"));
    EXPECT_EQ(read_file(assembly), before);
}

TEST(CommandLine, FailsCleanlyOnAClosedPipe) {
    const ProcessResult result = run_unheap_in_shell(R"(set -o pipefail; "$0" il "$1" | true)");
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.errors, "standard output: cannot be written"));
}

TEST(CommandLine, KeepsTheOldReportWhenTheNewOneDoesNotFit) {
    const ProcessResult result =
        run_unheap_in_shell(R"(echo old >out.il; ulimit -f 64; "$0" il "$1" -o out.il; echo $?; cat out.il; ls -A)");
    EXPECT_EQ(result.output, "2\nold\nout.il\n");
    EXPECT_TRUE(contains(result.errors, "out.il: cannot be written"));
}

TEST(CommandLine, WritesNoPartOfAnAssemblyThatDoesNotFit) {
    const ProcessResult result = run_unheap_in_shell(
        R"(mkdir out; echo old >out/System.Core.dll; ulimit -f 64; "$0" optimize "$1" -o out; echo $?; cat out/*; ls -A out)");
    EXPECT_EQ(result.output, "2\nold\nSystem.Core.dll\n");
    EXPECT_TRUE(contains(result.errors, "System.Core.dll: cannot be written"));
}

TEST(CommandLine, FailsCleanlyOnAFullDevice) {
    const ProcessResult result = run_unheap_in_shell(R"("$0" layout "$1" >/dev/full)");
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.errors, "No space left"));
}

}  // namespace
}  // namespace unheap::test
