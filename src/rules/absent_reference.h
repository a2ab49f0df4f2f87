// The rule `absent-reference`: an assembly refers to a type or member that its own target framework lacks.
#pragma once

#include "rules/finding.h"

namespace unheap {

std::vector<Finding> find_absent_references(std::span<const Assembly* const> assemblies);

}  // namespace unheap
