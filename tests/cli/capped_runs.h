// Every command that reads assemblies, run on made-up input under a cap on memory and time.
#pragma once

#include "harness/harness.h"

namespace unheap::test {

ProcessResult run_capped(const Words& arguments);
// Each must answer, or refuse with the path. Returns all that they printed.
std::string run_capped_commands(const std::string& path);
void expect_printed(const std::string& path, std::string_view text);

// In `text`, {0} counts from 0 and {1} from 1.
std::string repeated(std::string_view text, int count);
// An assembly whose User::Run has this code. `Other` is a second name for the assembly itself, through which it can
// form the cycles that ilasm refuses.
std::string assembly_with(const std::string& declarations, const std::string& code);

}  // namespace unheap::test
