#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "harness/files.h"

int main(int count, char** words) {
    // Property tests are seeded; set RC_PARAMS to try other cases.
    setenv("RC_PARAMS", "seed=1", 0);
    testing::InitGoogleTest(&count, words);
    // The runtimes, MSBuild and the browser leave files of their own.
    const std::string& scratch = unheap::test::scratch_root();
    setenv("TMPDIR", scratch.c_str(), 1);
    const int status = RUN_ALL_TESTS();
    if (status == 0) {
        std::filesystem::remove_all(scratch);
    } else {
        std::cerr << "The tests' files are kept in " << scratch << '\n';
    }
    return status;
}
