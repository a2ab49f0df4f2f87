// What a cast or a type test does with an object on the stack.
#pragma once

#include "transform/stack/plan.h"
#include "types/hierarchy.h"

namespace unheap::transform::stack {

// For CastClass, IsInstance, Unbox and UnboxAny.
Answer cast_succeeds(const Shape& shape, const ir::Instruction& cast);

// The support method that gives a blank object of a class, for a cast that must fail; null where the target has none.
const Method* sample_maker(const Rewrite& rewrite);

}  // namespace unheap::transform::stack
