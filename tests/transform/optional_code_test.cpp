#include "harness/harness.h"

namespace unheap::test {
namespace {

constexpr std::string_view printing_library = R"(
    public static class Printer { public static int Print(int pages) => pages; }
    public interface IPrintable { int Pages { get; } }
    public struct Paper { public int Width; })";

void expect_to_run_on_net_without_library(Target target) {
    const std::string library = compile_text("Printing", printing_library, {.target = target});
    const std::string program =
        compile("transform/OptionalCode.cs", {.target = target, .executable = true, .references = {library}});
    const std::string folder = scratch_folder();
    const Json report = unheap_json({"optimize", program, "--output", folder});
    for (const char* method : {"Program::Calls", "Program::HoldsStruct", "Program::UsesOldFramework", "Jobs::Count"}) {
        EXPECT_EQ(report["removed"].where("method", method).size(), 1U) << method;
    }

    ASSERT_FALSE(file_exists(folder + "/Printing.dll"));
    write_file(folder + "/OptionalCode.runtimeconfig.json",
               R"({"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}})");
    EXPECT_EQ(output_of({"dotnet", folder + program.substr(program.rfind('/'))}), "1 2 3 4 5 6");
}

TEST(OptionalCode, StaysOutOfItsCaller) { expect_to_run_on_net_without_library(Target::Net); }

TEST(OptionalCode, IncludesWhatOnlyTheOldFrameworkHas) { expect_to_run_on_net_without_library(Target::Mono); }

}  // namespace
}  // namespace unheap::test
