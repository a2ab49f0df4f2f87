// The classes and interfaces to which no code outside the inputs can add a subtype.
#pragma once

#include <map>

#include "support/concurrent_map.h"
#include "transform/workshop.h"

namespace unheap::transform {

// A state of the workshop; threads share it.
class ClosedHierarchies {
public:
    explicit ClosedHierarchies(Workshop& /*shop*/) {}

    // All that an object of a type can be, and all that a virtual call can run. Empty where the hierarchy is open.
    std::vector<const Type*> exact_types_of(const Type* type);
    std::vector<const Method*> targets_of(const Method& method);

private:
    using Subtypes = std::map<const TypeDef*, std::vector<const TypeDef*>>;
    std::shared_ptr<const Subtypes> subtypes_in(const Assembly& assembly);

    ConcurrentMap<const Assembly*, std::shared_ptr<const Subtypes>> subtypes_;
    std::once_flag searched_for_type_makers_;
    bool makes_types_ = false;
};

}  // namespace unheap::transform
