#include "ir/print.h"

#include "harness/harness.h"
#include "harness/load.h"
#include "ir/import.h"

namespace unheap::test {
namespace {

TEST(Print, ShowsVariablesBlocksAndTypedValues) {
    const Assembly& assembly = load(compile_text("Printed", "static class Printed { static object Box(int n) => n; }"));
    EXPECT_EQ(ir::to_text(ir::import_body(method_named(assembly, "Printed", "Box").self)),
              "argument v0 : System.Int32\n"
              "b0:\n"
              "    %0 = load_variable v0 : System.Int32\n"
              "    %1 = box System.Int32 %0 : System.Object\n"
              "    return %1\n");
}

}  // namespace
}  // namespace unheap::test
