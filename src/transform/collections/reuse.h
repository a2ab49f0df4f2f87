// Reuses collections and string builders that do not outlive the call.
//
//     var hits = new List<Body>();         ListLease<Body, AnyUse> lease = default;
//     Overlap(walls, hits);          =>    var hits = lease.New();
//     return Impulse(hits);                Overlap(walls, hits);
//                                          long impulse = Impulse(hits);
//                                          lease.End();
//                                          return impulse;
//
// `New` takes an empty spare off the thread's shelf, and `End` clears it and puts it back. While it is in use nothing
// else can get it, and an exception merely loses it.
//
// It must be proved that every use, in callees too, is a member that neither keeps the collection nor shows its
// capacity (members.h), and that nothing leads to it where the lease ends. Any other use is a refusal.
#pragma once

#include "transform/workshop.h"

namespace unheap::transform {

bool makes_collections(Workshop& shop, const ir::Body& body);
void reuse_collections(Rewrite& rewrite);

// The same for an array of a constant length that the stack pass has left: a large one, or one that the framework
// reads.
bool makes_buffers(Workshop& shop, const ir::Body& body);
void reuse_buffers(Rewrite& rewrite);

// The same for those that the other passes have brought within reach, and for those that only some paths keep. On those
// paths it is replaced by one that nothing tells from new.
void reuse_handed_collections(Rewrite& rewrite);

// The same for one that a callee returns, or puts into an object that is now on the stack. A clone of the callee makes
// it from the caller's lease.
bool receives_collections(Workshop& shop, const ir::Body& body);
void reuse_supplied_collections(Rewrite& rewrite);

}  // namespace unheap::transform
