#include <gtest/gtest.h>

#include <cstdlib>

#include "harness/files.h"

int main(int count, char** words) {
    // Property tests are seeded; set RC_PARAMS to try other cases.
    setenv("RC_PARAMS", "seed=1", 0);
    testing::InitGoogleTest(&count, words);
    const int status = RUN_ALL_TESTS();
    if (status == 0) unheap::test::remove_scratch_folders();
    return status;
}
