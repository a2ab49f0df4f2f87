// What `profile` prints for people.
#pragma once

#include "analysis/profile/profile.h"

namespace unheap {

class Output;

// Both list the `top` heaviest lines.
void write_profile_text(Output& output, const Profile& profile, size_t top);
void write_comparison_text(Output& output, const Profile& before, const Profile& after, size_t top);

// "512 B", "1.50 kB", "240 MB"
std::string describe_bytes(uint64_t bytes);

}  // namespace unheap
