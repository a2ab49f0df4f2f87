// When a model of LINQ or of `foreach` does what every runtime does. runtime-support/Sequences.cs is the other half.
#pragma once

#include "ir/uses.h"
#include "transform/stack/plan.h"

namespace unheap::transform::stack {

// A method of the support library's class Intrinsics.
bool is_intrinsic_named(const Method& method, std::string_view name);
// Whether the call chooses its code by what its first argument is: by a receiver, or as Intrinsics.Read does.
bool dispatches_on_first_argument(const ir::Body& body, ir::Value call);

// An object of a class that only models use.
bool is_model_shape(const Shape& shape);

// The support method that makes a reader for a source of this shape, or without a shape for one on the heap; null where
// the framework might do more with it than enumerate it. `read` is the instance of Intrinsics.Read.
const Method* reader_maker(const Rewrite& rewrite, const Method& read, const Shape* shape);

// The bits of the support library's enum Traits that may hold for a source and a callback. `cursor` is the TCursor that
// stands for the source's static type.
uint32_t traits_of(const Plan& plan, Mask source, Mask callback, const Type* cursor);

bool is_enumerator_request(const Method& method);
// Whether the enumerator that the call gives is used just as `foreach` uses it.
bool is_plain_foreach(const ir::Body& body, const ir::Uses& uses, ir::Value call);

// Whether the call is of a LINQ operator with a result, which allocates an enumerator on the target's runtime.
bool enumerates_on_heap(const Workshop& shop, const ir::Body& body, ir::Value call);

}  // namespace unheap::transform::stack
