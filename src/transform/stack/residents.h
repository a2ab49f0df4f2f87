// Objects that an iterator makes for a `foreach` or an unnamed `using`. They outlive each call of its MoveNext, so
// their storage is part of the iterator's twin.
#pragma once

#include "transform/stack/plan.h"

namespace unheap::transform::stack {

// Whether the instruction gives a state machine's field the resource of the `try` that comes next.
bool stores_resource(const ir::Body& body, ir::Value store);

// Those of `outliving`, born in the context, that can live in its receiver.
Mask find_residents(const Plan& plan, const Context& context, Mask outliving);

// The objects that live in those of a shape.
Mask residents_of(const Plan& plan, const Shape& shape);

}  // namespace unheap::transform::stack
