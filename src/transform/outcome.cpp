#include "transform/optimize.h"

namespace unheap::transform {

Outcome& Outcome::only_for(std::string_view cases) {
    Removal claim{true, extent, std::move(condition)};
    claim.narrow(Extent::Conditional, cases);
    extent = claim.extent;
    condition = std::move(claim.condition);
    return *this;
}

Outcome& Outcome::moved_to_rare_path() {
    extent = Extent::Moved;
    return *this;
}

}  // namespace unheap::transform
