// Two profiles side by side, which may be of different builds.
#pragma once

#include "analysis/profile/profile.h"

namespace unheap {

// A line of either profile, or of both. It points into them.
struct LineChange {
    const ProfileEntry* before = nullptr;
    const ProfileEntry* after = nullptr;

    const ProfileEntry& latest() const { return after != nullptr ? *after : *before; }
    Allocated allocated_before() const { return before != nullptr ? before->allocated : Allocated{}; }
    Allocated allocated_after() const { return after != nullptr ? after->allocated : Allocated{}; }
    int64_t growth() const { return static_cast<int64_t>(allocated_after().bytes - allocated_before().bytes); }
    // Sampling alone could explain it.
    bool is_within_margin() const;
};

// The lines whose bytes or counts differ, the largest change first.
std::vector<LineChange> compare_profiles(const Profile& before, const Profile& after);

}  // namespace unheap
