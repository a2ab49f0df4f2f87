// Chooses the method of a lease that stands for a constructor, or for `ToList`.
#pragma once

#include "transform/collections/leases.h"

namespace unheap::transform::collections {

constexpr std::string_view query_makes_list = "a query makes its list in its own way";

// Sets `plan.maker`, or gives the reason why no spare would ever be taken.
std::string_view choose_maker(const Assembly& target, Callees& callees, const OriginStep& site, LeasePlan& plan);

}  // namespace unheap::transform::collections
