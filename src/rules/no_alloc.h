// no-alloc: a method allocates more than its contract allows.
#pragma once

#include "rules/finding.h"
#include "rules/policy/configuration.h"
#include "types/universe.h"

namespace unheap {

// Adds one finding for each place that breaks a contract, the nearest first, so that a baseline can tell a new place
// from a known one. Returns the number of methods that have a contract.
size_t check_contracts(Universe& universe, const Configuration& configuration, Tier tier,
                       std::vector<Finding>& findings);

// Warns of each contract in the settings that names one of the inputs' types, but none of their methods. A renamed
// method would otherwise lose its contract unnoticed. Other patterns may be meant for another project.
void check_contract_patterns(std::span<const Assembly* const> inputs, const Configuration& configuration,
                             std::vector<Finding>& findings);

// Keeps the first finding for each contract, and has it count the others.
void merge_contract_findings(std::vector<Finding>& findings);

}  // namespace unheap
