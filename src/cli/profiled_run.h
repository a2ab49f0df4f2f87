// Runs a program under the profiler library.
#pragma once

#include "analysis/profile/profile.h"

namespace unheap {

struct ProfiledRun {
    std::vector<std::string> command;
    bool sampled = false;
    bool stacks = false;
};

// The program shares our streams. Fails, saying why, where no process loaded the library.
Profile run_profiled(const ProfiledRun& run);

}  // namespace unheap
