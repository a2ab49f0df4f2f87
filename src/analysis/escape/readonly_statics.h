// The objects that static constructors put in readonly fields, so that calls on them can be resolved.
#pragma once

#include "types/per_method.h"

namespace unheap::points_to {

// In terms of the type variables of the field's owner.
struct StaticObject {
    const FieldDef* field;
    const Type* type;      // Exact.
    const Method* target;  // Of a delegate.
};

// One for each universe; threads may share it.
class ReadonlyStatics {
public:
    // Null unless the field is readonly, lies outside the framework, and is given a new object in just one place.
    const StaticObject* find(const FieldDef& field) const;

private:
    using Objects = std::span<const StaticObject>;  // In order of token.

    PerMethod<Lazy<Objects>> by_type_;
};

}  // namespace unheap::points_to
