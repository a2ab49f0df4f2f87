// Whether something can step in between a call, or an access to a field, and the code or storage that it names.
#pragma once

#include "types/members.h"

namespace unheap {

// On runtimes with remoting, a MarshalByRefObject may be a proxy, which sees even non-virtual calls and fields' uses.
bool may_be_remote(const Type* owner);

// Whether an object of this class may answer a test for an interface with code of its own.
bool may_intercept_casts(const Type* type);

// Whether a call of the method runs the body that unheap reads, so that a proof may rest on that body. The method must
// ship with the inputs, and neither a patch nor a proxy may take its place.
bool runs_as_written(const Method& method);

}  // namespace unheap
