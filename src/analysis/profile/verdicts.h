// Joins the lines of a profile with what the static analysis says of their instructions.
#pragma once

#include "analysis/profile/profile_builder.h"

namespace unheap {

// Those of `lines` that are worth analysing: the heaviest, which make up nearly all of their bytes.
std::vector<ProfileBuilder::Line> heavy_lines(std::span<const ProfileBuilder::Line> lines);

// Sets the kind and the escape of each line that is a site.
void add_escape_verdicts(std::span<const ProfileBuilder::Line> lines);

}  // namespace unheap
