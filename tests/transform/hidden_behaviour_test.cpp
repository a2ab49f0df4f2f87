#include <filesystem>

#include "transform/differential.h"

namespace unheap::test {
namespace {

TEST(HiddenBehaviour, EffectsStayInPlace) { expect_same_behaviour("transform/HiddenEffects.cs"); }

TEST(HiddenBehaviour, NamesakesAreNotTakenForTheFramework) { expect_same_behaviour("transform/Namesakes.cs"); }

TEST(HiddenBehaviour, AliasesAreNoticed) { expect_same_behaviour("transform/HiddenAliases.cs"); }

TEST(HiddenBehaviour, OpenStructsKeepTheirState) { expect_same_behaviour("transform/OpenStructs.cs"); }

TEST(HiddenBehaviour, EachRuntimeMakesItsOwnChoices) {
    expect_same_behaviour("transform/RuntimeChoices.cs", {.mono_build_on_net = true});
}

TEST(HiddenBehaviour, AnOwnCultureIsAskedInTime) { expect_same_behaviour("transform/OwnCulture.cs"); }

TEST(HiddenBehaviour, NativeCallsKeepTheMarshallingOfTheirAssembly) {
    constexpr std::string_view fixture = "transform/Marshalling.cs";
    const std::string library = compile(fixture, {.name = "Bindings", .flags = {"-define:LIBRARY"}});
    expect_same_behaviour(fixture, {.compile = {.references = {library}}, .on_mono = false});
}

TEST(HiddenBehaviour, AMissingStructMayBeARefStruct) {
    constexpr std::string_view fixture = "transform/MissingRefStruct.cs";
    const std::string library = compile(fixture, {.name = "Readers", .flags = {"-define:LIBRARY"}});
    const std::string program = copy_with_folder(compile(fixture, {.executable = true, .references = {library}}));
    const std::string folder = scratch_folder();
    std::filesystem::remove(folder_of(program) + "/Readers.dll");
    unheap_json({"optimize", folder_of(program), "--output", folder});
    write_file(folder + "/Readers.dll", read_file(library));
    EXPECT_EQ(run_program(Host::FirstTier, folder + program.substr(program.rfind('/'))).output, "1 2 5");
}

}  // namespace
}  // namespace unheap::test
