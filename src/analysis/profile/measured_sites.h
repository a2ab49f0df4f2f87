// Looks up what a saved profile measured at the instructions of the assemblies at hand.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/profile/profile.h"

namespace unheap {

// Threads may share it.
class MeasuredSites {
public:
    // Where the profile is of another build of an assembly, methods are matched by name instead of by token.
    MeasuredSites(const Profile& profile, std::span<const Assembly* const> assemblies);

    // With what the framework allocated on the instruction's behalf.
    Allocated at(const MethodDef& method, uint32_t offset) const;
    uint64_t bytes_in(const MethodDef& method) const;

    bool empty() const { return instructions_.empty(); }
    // Those of which the profile knows only other builds.
    std::span<const Assembly* const> rebuilt_assemblies() const { return rebuilt_; }

private:
    std::map<const MethodDef*, std::map<uint32_t, Allocated>> instructions_;
    std::vector<const Assembly*> rebuilt_;
};

}  // namespace unheap
