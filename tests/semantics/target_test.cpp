#include "semantics/target.h"

#include "harness/harness.h"
#include "harness/load.h"
#include "harness/packs.h"
#include "ir/import.h"
#include "semantics/absent_references.h"
#include "support/error.h"
#include "types/workspace.h"

namespace unheap::test {
namespace {

Json absent_findings(const std::string& path, const std::string& nuget_cache) {
    const ProcessResult result = run_unheap({"verify", path, "--format", "json"}, {{"NUGET_PACKAGES", nuget_cache}});
    return parse_json(result.output)["findings"].where("rule", "absent-reference");
}

class OptimizedFor : public testing::TestWithParam<const char*> {};

TEST_P(OptimizedFor, NamesOnlyWhatItsOwnPackHas) {
    const FrameworkVersion version = version_named(GetParam());
    const std::string original = compile("semantics/OldTargets.cs", for_target(version));
    const ReferencePack pack(pack_folder(version), version.family);
    for (const char* runtime : {"net10", "mono"}) {
        if (version.family == FrameworkFamily::Core && runtime == std::string_view("mono")) continue;
        const std::string folder = scratch_folder(), optimized = folder + "/OldTargets.dll";
        ASSERT_EQ(run_unheap({"optimize", original, "--output", folder, "--runtime", runtime}).status, 0);
        const Assembly& output = load(optimized);
        EXPECT_GT(output.metadata().row_count(Table::TypeDef), load(original).metadata().row_count(Table::TypeDef));
        for (const AbsentReference& absent : absent_references(output, version, &pack)) {
            ADD_FAILURE() << runtime << ": [" << absent.assembly << ']' << absent.type << ' ' << absent.member;
        }
        for (const uint32_t row : output.metadata().rows(Table::AssemblyRef)) {
            const auto wanted = output.metadata().row<AssemblyRefRow>(row);
            const Assembly* offered = pack.assembly(output.metadata().string(wanted.name));
            ASSERT_NE(offered, nullptr) << output.metadata().string(wanted.name);
            const auto identity = offered->metadata().row<AssemblyRow>(1);
            EXPECT_LE(std::pair(wanted.major, wanted.minor), std::pair(identity.major, identity.minor));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Targets, OptimizedFor,
                         testing::Values("fx2.0", "fx3.5", "fx4.6.2", "std2.0", "std2.1", "net2.1", "net3.1", "net6",
                                         "net8", "net10"));

TEST(Target, HasWhatItNamesOrTheTableListsOrIsInstalledForIt) {
    const std::string source = R"(class Uses { object Make() => new System.Reflection.AssemblyName("a"); })";
    const Assembly& old = load(compile_text("Uses", source, {.target = Target::Mono}));
    constexpr TypeName unlisted{"System.Reflection", "AssemblyName"};
    const Type* name = old.universe().find_core_type(unlisted)->self;
    const Type* number = old.universe().primitive(ElementType::I4);
    EXPECT_TRUE(
        target_has(old, *find_method(name, ".ctor", std::array{old.universe().primitive(ElementType::String)})));
    EXPECT_FALSE(target_has(old, *find_method(name, "get_FullName")));
    EXPECT_TRUE(target_has(old, *find_method(number, "ToString", TypeList())));
    EXPECT_FALSE(target_has(old, *find_method(number, "TryFormat")));
    EXPECT_FALSE(target_has(old, old.universe().find_core_type({"System", "Span`1"})->self));

    const Assembly& current = load(compile_text("Uses", source));
    EXPECT_TRUE(target_has(current, *find_method(current.universe().find_core_type(unlisted)->self, "get_FullName")));
    EXPECT_FALSE(
        target_has(current, *find_method(current.universe().primitive(ElementType::String), "FastAllocateString")));
}

TEST(Target, TakesCodeOnlyFromInputsThatAreNoNewer) {
    const auto built_for = [](const char* target, const char* name, const char* expression) {
        const std::string source =
            fmt::format("public static class C {{ public static object M() => {}; }}", expression);
        return compile_text(name, source, for_target(version_named(target)));
    };
    const Workspace workspace({.paths = {built_for("std2.0", "Older", "System.Guid.NewGuid()"),
                                         built_for("net6", "Newer", "System.Random.Shared")},
                               .runtime = Runtime::Net10});
    const Assembly &older = *workspace.assemblies()[0], &newer = *workspace.assemblies()[1];
    ASSERT_EQ(&older.universe(), &newer.universe());
    const ir::Body of_older = ir::import_body(method_named(older, "C", "M").self);
    const ir::Body of_newer = ir::import_body(method_named(newer, "C", "M").self);
    EXPECT_TRUE(target_has(older, of_older));
    EXPECT_TRUE(target_has(newer, of_newer));
    EXPECT_TRUE(target_has(newer, of_older));
    EXPECT_FALSE(target_has(older, of_newer));
}

// A library for `moniker` that runs the instructions, and refers to `core` as its core assembly.
std::string library_naming(std::string_view core, std::string_view version, std::string_view moniker,
                           std::string_view instructions) {
    std::string bytes;
    for (const char letter : moniker) bytes += fmt::format("{:02X} ", letter);
    return assemble_text("Woven", fmt::format(R"(
        .assembly extern {0} {{ .ver {1} }}
        .assembly Woven {{
            .custom instance void [{0}]System.Runtime.Versioning.TargetFrameworkAttribute::.ctor(string) =
                (01 00 {2:02X} {3} 00 00)
        }}
        .class public Woven extends [{0}]System.Object {{
            .method public static void Run() {{ {4} ret }}
        }})",
                                              core, version, moniker.size(), bytes, instructions));
}

TEST(AbsentReference, IsReportedWithThePackAndWithout) {
    const std::string desktop = library_naming("mscorlib", "4:0:0:0", ".NETFramework,Version=v4.6.2", R"(
        newobj instance void class [mscorlib]System.Collections.Generic.Stack`1<int32>::.ctor() pop
        ldstr "a" ldc.i4.1 call instance bool [mscorlib]System.String::StartsWith(char) pop
        ldstr "a" dup call instance bool [mscorlib]System.String::StartsWith(string) pop
        ldc.i4.1 call valuetype [mscorlib]System.TimeSpan [mscorlib]System.TimeSpan::FromDays(int32) pop)");
    const Json without_pack = absent_findings(desktop, scratch_folder());
    ASSERT_EQ(without_pack.size(), 2U);
    EXPECT_EQ(without_pack[0]["method"].text(), "Woven::Run");
    EXPECT_TRUE(contains(without_pack[0]["message"].text(), "Stack`1 in mscorlib (it is in System)"));
    EXPECT_TRUE(contains(without_pack[1]["message"].text(), "4.6.2 has no member 'StartsWith(Char): Boolean'"));
    const Json with_pack = absent_findings(desktop, packs_folder());
    ASSERT_EQ(with_pack.size(), 3U);
    EXPECT_TRUE(contains(with_pack[2]["message"].text(), "FromDays(Int32)"));
}

TEST(AbsentReference, GoesByTheVersionOfTheTarget) {
    const auto count_for = [](std::string_view version, std::string_view moniker) {
        return absent_findings(library_naming("System.Runtime", version, moniker, R"(
            .locals init (valuetype [System.Runtime]System.Runtime.CompilerServices.DefaultInterpolatedStringHandler h)
            ldloca h
            call instance void [System.Runtime]System.Runtime.CompilerServices.DefaultInterpolatedStringHandler::Clear())"),
                               scratch_folder())
            .size();
    };
    EXPECT_EQ(count_for("8:0:0:0", ".NETCoreApp,Version=v8.0"), 1U);
    EXPECT_EQ(count_for("10:0:0:0", ".NETCoreApp,Version=v10.0"), 0U);
}

TEST(AbsentReference, IsNotReportedForWhatCompilersBuilt) {
    size_t judged = 0;
    for (const char* part : {"/", "/Roslyn/bincore/", "/Sdks/Microsoft.NET.Sdk/tools/net472/"}) {
        const Workspace workspace(
            {.paths = {sdk_folder() + part + (part[1] == 'R' ? "Microsoft.CodeAnalysis.dll" : "NuGet.Packaging.dll")}});
        const Assembly& assembly = *workspace.assemblies()[0];
        const std::optional<FrameworkVersion> target = certain_target(assembly);
        if (!target) continue;
        ++judged;
        EXPECT_TRUE(absent_references(assembly, *target, nullptr).empty()) << assembly.path();
        EXPECT_TRUE(absent_references(assembly, *target, ReferencePack::find(*target).get()).empty())
            << assembly.path();
    }
    EXPECT_EQ(judged, 3U);
}

}  // namespace
}  // namespace unheap::test
