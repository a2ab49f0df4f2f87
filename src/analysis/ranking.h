// Which sites to look at first.
#pragma once

#include <vector>

#include "analysis/profile/profile.h"
#include "analysis/site.h"

namespace unheap {

// It stays on the heap, and can run on every call that returns.
inline bool is_recurring(const Site& site) {
    return site.fate == Fate::Heap && site.frequency != Frequency::Once && site.frequency != Frequency::Throw;
}

// The places in `sites` of the `count` costliest: by bytes, weighted by frequency. Equals keep their order.
std::vector<size_t> costliest_sites(std::span<const Site> sites, size_t count);
// The same by what a profile measured at each.
std::vector<size_t> heaviest_sites(std::span<const Allocated> measured, size_t count);

}  // namespace unheap
