#include <csignal>
#include <filesystem>

#include "harness/harness.h"
#include "support/error.h"

namespace unheap::test {
namespace {

TEST(Output, LeavesTheOldFileUntilItIsCommitted) {
    const std::string folder = scratch_folder();
    const std::string path = folder + "/report.txt";
    write_file(path, "old");
    {
        Output abandoned(path);
        abandoned.write(std::string(1 << 20, 'x'));
        EXPECT_EQ(read_file(path), "old");
    }
    EXPECT_EQ(read_file(path), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
    write_file(path, "new");
    EXPECT_EQ(read_file(path), "new");
}

TEST(Output, LeavesNothingWhenItsProcessIsKilled) {
    const std::string folder = scratch_folder(), path = folder + "/report.txt";
    write_file(path, "old");
    const auto die_while_writing = [&] {
        Output output(path);
        output.write(std::string(1 << 20, 'x'));
        std::raise(SIGKILL);
    };
    EXPECT_EXIT(die_while_writing(), testing::KilledBySignal(SIGKILL), "");
    EXPECT_EQ(read_file(path), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST(Output, MakesFoldersFollowsLinksAndKeepsPermissions) {
    namespace fs = std::filesystem;
    const std::string folder = scratch_folder();
    const std::string target = folder + "/a b/é/report.txt";
    write_file(target, "old");
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(target, folder + "/link");

    write_file(folder + "/link", "new");
    EXPECT_TRUE(fs::is_symlink(folder + "/link"));
    EXPECT_EQ(read_file(target), "new");
    EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Output, NamesTheFileThatCannotBeWritten) {
    const std::string folder = scratch_folder();
    try {
        write_file(folder, "text");
        FAIL();
    } catch (const Error& error) {
        EXPECT_EQ(error.what(), folder + ": cannot be written: Is a directory");
    }
}

}  // namespace
}  // namespace unheap::test
