#include "harness/harness.h"
#include "support/error.h"

namespace unheap::test {
namespace {

TEST(Process, CapturesBothStreamsPastThePipesCapacity) {
    const ProcessResult result =
        run_process({.arguments = {"sh", "-c", "head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero; exit 3"}});
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(result.output.size(), 200000U);
    EXPECT_EQ(result.errors.size(), 300000U);
}

TEST(Process, SetsTheFolderAndTheEnvironment) {
    const std::string folder = scratch_folder();
    const ProcessResult result = run_process(
        {.arguments = {"sh", "-c", "echo \"$HOME\"; pwd -P"}, .environment = {{"HOME", "a b"}}, .folder = folder});
    EXPECT_EQ(result.output, "a b\n" + folder + '\n');
}

TEST(Process, ReportsSignalsTimeoutsAndAbsentPrograms) {
    EXPECT_EQ(run_process({.arguments = {"sh", "-c", "kill -TERM $$"}}).status, 128 + 15);
    EXPECT_TRUE(run_process({.arguments = {"sleep", "600"}, .timeout_seconds = 0.01}).timed_out);
    EXPECT_THROW(run_process({.arguments = {scratch_folder() + "/absent"}}), Error);
}

}  // namespace
}  // namespace unheap::test
