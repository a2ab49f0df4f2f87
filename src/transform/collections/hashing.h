// A table that has never had storage answers a look-up without hashing the key, and a spare does not. Its chains can
// also be in another order after removals. Neither shows where hashing and comparing are quiet: no effects, no
// throwing.
#pragma once

#include "transform/collections/callees.h"

namespace unheap::transform::collections {

// With the type's default comparer.
bool hashes_quietly(const Type* key);
// Only effects count here: keys are compared only if their hash codes are equal, whatever the order.
bool compares_quietly(const Type* key);
// Both are quiet, and read nothing that can change after a key is in a table.
bool may_be_inserted_again(const Type* key);

// Whether nothing can use the new table before something is put into it.
bool is_filled_at_once(const ir::Body& body, const ir::Uses& uses, ir::Value table);

// Whether the value comes from a static read-only field, so that a spare cannot prolong its life.
bool is_permanent(Callees& callees, const ir::Body& body, ir::Value value);

}  // namespace unheap::transform::collections
