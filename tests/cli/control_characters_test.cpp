// No control character in a name reaches either stream, in any command or format.
#include "harness/harness.h"
#include "report/text.h"

namespace unheap::test {
namespace {

// Every name of the fixture holds the mark, which is replaced by as many bytes: escape, bell, carriage return, delete,
// the one-character CSI, a right-to-left override, and a byte that is not UTF-8.
constexpr std::string_view mark = "Zzzzzzzzzz";
const std::string controls = std::string("\x1b\a\r\x7F\xC2\x9B\xE2\x80") + "\xAE\x9B";

std::string with_controls(std::string text) {
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
        text.replace(at, mark.size(), controls);
    }
    return text;
}

// The assembly and its PDB, in a folder whose name has the controls too.
std::string program_with_controls() {
    const std::string folder = scratch_folder() + '/' + controls.substr(0, controls.size() - 1);
    const std::string built = compile("inputs/Marked.cs", {.executable = true, .name = "Marked" + std::string(mark)});
    for (const char* extension : {".exe", ".pdb", ".runtimeconfig.json"}) {
        write_file(folder + "/Marked" + extension,
                   with_controls(read_file(folder_of(built) + "/Marked" + std::string(mark) + extension)));
    }
    return folder + "/Marked.exe";
}

void expect_only_text(const Words& command, int status = -1) {
    const ProcessResult result = run_unheap(command);
    const std::string printed = result.output + result.errors;
    SCOPED_TRACE(testing::PrintToString(command) + testing::PrintToString(result.errors));
    EXPECT_TRUE(status < 0 ? result.status < 2 : result.status == status);
    EXPECT_TRUE(contains(printed, "u001b") || contains(printed, "u001B") || contains(printed, "\\033") ||
                contains(printed, "%1B"));
    for (const std::string& control : Words{"\x1b", "\a", "\r", "\x7F", "\xC2\x9B", controls.substr(6, 3)}) {
        const size_t at = printed.find(control);
        EXPECT_EQ(at, std::string::npos) << testing::PrintToString(printed.substr(at - std::min<size_t>(at, 100), 150));
    }
    EXPECT_TRUE(valid_utf8(printed) == printed);
}

TEST(ControlCharacters, StayOutOfEveryReport) {
    const std::string path = program_with_controls();
    for (const std::string format : {"text", "json", "sarif", "msbuild", "html"}) {
        expect_only_text({"scan", path, "--all", "--paths", "--format", format});
        if (format != "html") expect_only_text({"check", path, "--format", format});
        if (format != "text" && format != "json") continue;
        expect_only_text({"layout", path, "--all", "--format", format});
        expect_only_text({"explain", path, "--method", "*", "--compare", "--format", format});
        expect_only_text({"optimize", path, "--why-not", "--output", scratch_folder(), "--format", format});
        expect_only_text({"measure", path, "--method", "*Run*", "--format", format}, 2);  // One of them throws.
        expect_only_text({"profile", "--stacks", "--format", format, "--", "dotnet", path});
    }
    expect_only_text({"explain", path, "--method", "*", "--il"});
    expect_only_text({"il", path});
}

TEST(ControlCharacters, StayOutOfNotesAndErrors) {
    const std::string path = program_with_controls();
    expect_only_text({"explain", path, "--method", "Holder.Run"}, 2);
    expect_only_text({"scan", path + controls}, 2);
    expect_only_text({"scan", "--" + controls}, 2);

    const std::string settings = scratch_folder() + "/unheap.toml";
    write_file(settings, R"("\u001b\u009b" = 1)");
    expect_only_text({"check", path, "--config", settings}, 2);

    std::string image = read_file(path);
    image.replace(image.find("System.Collections"), controls.size(), controls);
    write_file(path, image);
    expect_only_text({"verify", path});
}

}  // namespace
}  // namespace unheap::test
