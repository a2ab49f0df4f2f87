// From projects, solutions and Unity projects to the assemblies that were built from the user's own code.
#pragma once

#include <string>
#include <vector>

namespace unheap {

// What no PATH stands for: the current folder if it holds assemblies, or else the project that it lies in. Empty where
// there is neither.
std::string default_input_path();

// Replaces each project among the paths with its assemblies, and leaves other paths as they are. Fails for one of which
// nothing is built, and adds to `notes` what is partly built or older than its source.
std::vector<std::string> resolve_projects(const std::vector<std::string>& paths, std::vector<std::string>& notes);

}  // namespace unheap
