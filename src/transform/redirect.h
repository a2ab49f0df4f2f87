// Changing what a call calls, and the checks that the runtime made for it.
#pragma once

#include "ir/builder.h"

namespace unheap::transform {

// Makes `call`, or the allocation that it is, a direct call of `target`. The instruction keeps its id and its place.
// `receiver` is the object that a `callvirt` checked for null, if `target` does not do so; the check is then kept.
void redirect_call(ir::Body& body, ir::Value call, const Method* target, ir::Values arguments,
                   ir::Value receiver = ir::Value::None);

// Throws NullReferenceException for null, from the method's own frame.
void check_not_null(ir::Builder& code, ir::Value object);

// The same for the address of an object on the stack. This and the next end the builder's block and go on in a new one.
void check_not_zero(ir::Builder& code, ir::Value address);

// Throws IndexOutOfRangeException as an array would, and gives the index as a native int.
ir::Value check_index(ir::Builder& code, ir::Value index, ir::Value length);

}  // namespace unheap::transform
