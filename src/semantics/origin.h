// Where a definition comes from, and so whether it is the definition that the program will run with.
//
// The inputs of a universe ship together. An input that the host may replace with another file is alone in its universe
// (see types/inputs/replaceable.h), so its own methods may rely on it, and for everyone else it is not an input.
#pragma once

#include "types/hierarchy.h"

namespace unheap {

// Whether it is the framework's own, and not a namesake in the user's code.
bool is_framework_code(const TypeDef& def);

// Whether it is one of the libraries of the framework without which no program runs.
bool is_base_library(const Assembly& assembly);

// Whether the type ships with the inputs, so that a proof may rest on all of it: fields, layout, interfaces, overrides
// and sealedness. That includes the types that the rewriter adds.
bool ships_with_inputs(const TypeDef& def);
// The same for a method, which must also have a body.
bool ships_with_inputs(const MethodDef& method);

// Whether a proof may rest on the type's public shape: that it is sealed, what it implements, what it overrides. The
// framework documents that. Any other library may be replaced by a build that differs.
bool has_lasting_shape(const TypeDef& def);

// As `is_instance_of`, but Maybe where another build of a library could change the answer.
Answer lasting_instance_of(const Type* exact, const Type* target);

}  // namespace unheap
