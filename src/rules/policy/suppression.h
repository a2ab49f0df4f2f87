// What the user has said about findings: their severities, and which of them to leave out.
#pragma once

#include "rules/finding.h"
#include "rules/policy/configuration.h"

namespace unheap {

// Sets each finding's severity, and removes those that the configuration or a SuppressMessage attribute silences.
void apply_configuration(const Configuration& configuration, std::vector<Finding>& findings);

}  // namespace unheap
