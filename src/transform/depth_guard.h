// Keeps a recursion as deep as it was, by counting the stack that rewritten code adds. See placement.h.
#pragma once

#include "transform/rewrite.h"

namespace unheap::transform {

// The stack that one call of `body` takes in added and support methods, while a call that may lead back to the
// rewritten method is under way. 0 where no added method makes such a call.
size_t added_frames_in_recursion(const Rewrite& rewrite, const ir::Body& body);

// Whether the body, or an added method that it calls, makes a call that may lead back to the rewritten method.
bool may_lead_back(const Rewrite& rewrite, const ir::Body& body);

// The writer takes the address of a variable anew where the original IL carried it across a branch. The JIT then sees
// into that struct, and may put the objects in its fields on the stack, in every frame of the recursion. This carries
// such addresses in temporaries, which hide as much as the original did.
void keep_addresses_opaque(ir::Body& body);

// The static field that is not zero while some thread is too deep for rewritten bodies to run.
const Field* deep_thread_count(const Rewrite& rewrite);

// Makes an added method count its own frame, and those of the added methods that it calls, for as long as it runs.
void charge_depth(const Rewrite& rewrite, ir::Body& body);

}  // namespace unheap::transform
