// An exception filter runs while the call that threw is still on the stack, before that callee's `finally` blocks. If
// one of those throws in turn and the callee catches that, the call even returns:
//
//     try { text += Read(pieces); }                        // Read still sees the old array,
//     catch when ((pieces = line.Split(';')) != null) {}   // although no later instruction of this method does.
//
// No flow graph has these edges, so no pass may work on a body in which they could matter.
#pragma once

#include "ir/body.h"

namespace unheap::transform {

// A clone takes some of its arguments in another form, such as the fields of an object in place of the object.
enum class Arguments : uint8_t { KeepTheirForm, MayChangeForm };

// Whether a filter has a variable in common with the rest of the body, of a kind that a pass might keep in another
// form.
bool shares_objects_with_filter(const ir::Body& body, Arguments arguments);

}  // namespace unheap::transform
