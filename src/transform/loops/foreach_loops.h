// Recognises the code that compilers write for a `foreach` over an interface.
#pragma once

#include <optional>

#include "ir/uses.h"

namespace unheap::transform {

// Whether it is IEnumerable<T>.GetEnumerator.
bool is_enumerator_request(const Method& method);
// Whether the enumerator that the call gives is used just as `foreach` uses it.
bool is_plain_foreach(const ir::Body& body, const ir::Uses& uses, ir::Value call);
// For a plain foreach: whether its enumerator is kept in a field of a state machine, and not in a variable.
bool is_foreach_of_iterator(const ir::Body& body, ir::Value call);

// A plain foreach whose enumerator is in a variable, and which is all that its `try` needs a `finally` for.
struct ForeachLoop {
    ir::Value request, step, read;  // GetEnumerator, MoveNext and Current.
    ir::RegionId region;            // The `try`, which is entered straight after the request.
};
std::optional<ForeachLoop> find_foreach_loop(const ir::Body& body, const ir::Uses& uses, ir::Value request);

}  // namespace unheap::transform
