// No pass works on code that the verifier refuses, in the method itself or in a callee.
#include "harness/harness.h"

namespace unheap::test {
namespace {

constexpr std::string_view ill_typed_cases = R"(
.assembly extern mscorlib {}
.assembly IllTyped {}
.class sealed Cell {
    .field public int32 count
    .method public specialname rtspecialname instance void .ctor() {
        ldarg.0 call instance void [mscorlib]System.Object::.ctor() ret }
    .method public instance int32 Misread() { ldc.i4.1 ldlen pop ldarg.0 ldfld int32 Cell::count ret }
}
.class public Cases {
    .method public static int32 Sound() { newobj instance void Cell::.ctor() ldfld int32 Cell::count ret }
    .method public static int32 InDeadCode() {
        newobj instance void Cell::.ctor() ldfld int32 Cell::count ret
        ldc.i4.1 ldc.i4.2 ldelem.ref ldfld int32 Cell::count ret }
    .method public static int32 InItself() {
        ldc.i4.1 ldlen pop newobj instance void Cell::.ctor() ldfld int32 Cell::count ret }
    .method public static int32 InCallee() { newobj instance void Cell::.ctor() call instance int32 Cell::Misread() ret }
})";

TEST(IllTypedCode, IsNeitherMarkedNorRewrittenUnlessItIsDead) {
    const std::string path = assemble_text("IllTyped", ill_typed_cases);
    const Json sites = unheap_json({"scan", path, "--removable"})["sites"];
    for (const std::string name : {"Sound", "InDeadCode", "InItself", "InCallee"}) {
        EXPECT_EQ(sites.only("method", "Cases::" + name)["removable"].truth(), name == "Sound" || name == "InDeadCode")
            << name;
    }
    const std::string folder = scratch_folder();
    const Json report = unheap_json({"optimize", path, "--output", folder});
    EXPECT_EQ(report["removed"].size(), 2U);
    EXPECT_EQ(report["assemblies"][0]["faults"].size(), 0U);
    const auto after = probe(Host::FirstTier, folder + "/IllTyped.dll", "InDeadCode").at("Cases::InDeadCode");
    EXPECT_EQ(after.bytes, 0);
    EXPECT_EQ(after.results, probe(Host::FirstTier, path, "InDeadCode").at("Cases::InDeadCode").results);
}

}  // namespace
}  // namespace unheap::test
