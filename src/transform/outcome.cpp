#include <algorithm>

#include "transform/optimize.h"

namespace unheap::transform {

Outcome& Outcome::only_for(std::string_view cases) {
    extent = std::max(extent, Extent::Conditional);
    if (condition.find(cases) != std::string::npos) return *this;
    if (!condition.empty()) condition += ", and for ";
    condition += cases;
    return *this;
}

Outcome& Outcome::moved_to_rare_path() {
    extent = Extent::Moved;
    return *this;
}

}  // namespace unheap::transform
