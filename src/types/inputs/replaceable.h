// The inputs that the host may swap for another file of the same name when the program starts.
#pragma once

#include <span>
#include <vector>

#include "metadata/module.h"

namespace unheap {

// One answer for each module. An assembly may be replaced if
// - it has a build for some platform under `runtimes/`, or is such a build: the host chooses among them;
// - it is a package's copy of an assembly that a shared framework or the GAC has too: the host takes the newer one.
// The second does not hold beside a core library, where there is no other framework.
std::vector<bool> find_replaceable(std::span<const Module* const> modules, const std::vector<bool>& is_beside_core);

}  // namespace unheap
