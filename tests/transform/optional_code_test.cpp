#include <filesystem>

#include "harness/harness.h"
#include "types/inputs/installed_frameworks.h"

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

void expect_the_same_failures_without_library(Target target, Host host) {
    constexpr std::string_view fixture = "transform/AbsentLibrary.cs";
    const std::string library = compile(fixture, {.target = target, .name = "Shapes", .flags = {"-define:LIBRARY"}});
    const std::string original =
        copy_with_folder(compile(fixture, {.target = target, .executable = true, .references = {library}}));
    const std::string folder = scratch_folder(), rewritten = folder + original.substr(original.rfind('/'));
    const Json report = unheap_json({"optimize", folder_of(original), "--output", folder});
    for (const char* method : {"Program::Enumerates", "Program::MakesItsClass", "Program::HoldsItsEnum",
                               "Program::MakesAPlainObject", "Program::PassesALambda", "Program::CatchesInTheCaller"}) {
        EXPECT_NE(report["removed"].where("method", method).size(), 0U) << method;
    }
    EXPECT_EQ(run_program(host, rewritten).output, run_program(host, original).output);

    for (const std::string& place : {folder, folder_of(original)}) std::filesystem::remove(place + "/Shapes.dll");
    const std::string expected = run_program(host, original).output;
    EXPECT_TRUE(expected.starts_with("True\nEnumerates fails")) << expected;
    EXPECT_TRUE(contains(expected, "HasACalleeThatNeedsIt 5")) << expected;
    EXPECT_EQ(run_program(host, rewritten).output, expected);
}

TEST(OptionalCode, MayBeAnInput) { expect_the_same_failures_without_library(Target::Net, Host::FirstTier); }

TEST(OptionalCode, MayBeAnInputOnMono) { expect_the_same_failures_without_library(Target::Mono, Host::Mono); }

TEST(OptionalCode, MayBeInAnotherSharedFramework) {
    const std::string library =
        find_shared_framework("Microsoft.AspNetCore.App", 10).folder + "/System.Security.Cryptography.Pkcs.dll";
    const std::string program =
        copy_with_folder(compile("transform/OtherFramework.cs", {.executable = true, .flags = {"-r:" + library}}));
    const std::string folder = scratch_folder();
    const Json report = unheap_json({"optimize", folder_of(program), "--output", folder});
    EXPECT_EQ(report["removed"].where("method", "Program::Read").size(), 1U);
    EXPECT_EQ(run_program(Host::FirstTier, folder + program.substr(program.rfind('/'))).output, "3");
}

}  // namespace
}  // namespace unheap::test
