#include "harness/harness.h"

namespace unheap::test {
namespace {

int layer_check_status(const std::string& file, std::string_view code) {
    const std::string folder = scratch_folder();
    write_file(folder + "/CMakeLists.txt", "foreach(layer support types report)\n");
    write_file(folder + "/" + file, code);
    return run_process({.arguments = {project_path("scripts/check-layers"), folder}}).status;
}

TEST(Layers, MayUseThoseBelowAndLibraries) {
    EXPECT_EQ(layer_check_status("types/a.cpp", "#include \"support/a.h\"\n#include <toml++/toml.h>\n#include <map>"),
              0);
    EXPECT_EQ(layer_check_status("support/a.cpp", "#include <unistd.h>\n    std::exit(1);"), 0);
}

TEST(Layers, MayNotReachUpHoweverItIsSpelt) {
    for (const char* line : {"#include \"report/a.h\"", "#include <cli/a.h>", "  #  include\"report/a.h\"",
                             "#include \"../report/a.h\"", "#include \"types/../report/a.h\"",
                             "#include <./report/a.h>", "#include \"/src/report/a.h\"", "#include HEADER"}) {
        EXPECT_EQ(layer_check_status("types/deep/a.h", line), 1) << line;
    }
    EXPECT_EQ(layer_check_status("extra/a.h", ""), 1);
}

TEST(Layers, LeaveTheOperatingSystemToSupport) {
    for (const char* line : {"#include <sys/mman.h>", "#include <pthread.h>", "#include <filesystem>",
                             "auto home = std::getenv(\"HOME\");", "    exit(2);", "fmt::print(\"text\");"}) {
        EXPECT_EQ(layer_check_status("cli/a.cpp", line), 1) << line;
    }
}

}  // namespace
}  // namespace unheap::test
