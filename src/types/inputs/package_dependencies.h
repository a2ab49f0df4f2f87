// The packages that a .nupkg depends on, as far as NuGet's cache has them.
#pragma once

#include "types/inputs/deps_file.h"
#include "types/inputs/framework_target.h"

namespace unheap {

// The package that an input came out of; empty for any other input.
std::string package_around(const std::string& input);

// Adds the assemblies of its dependencies, direct ones first, in the builds that fit the target. Fails with the name of
// a manifest that is not XML.
void read_package_dependencies(const std::string& package, const FrameworkTarget& target, AssemblyPaths& paths);

}  // namespace unheap
