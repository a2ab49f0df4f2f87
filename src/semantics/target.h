// Whether code may be written into an assembly: its own target framework must have all that the code refers to.
//
// Definitions outside the framework are taken to be there, but the framework types in their signatures count. For what
// is known of the framework, see target_api.h. Access is another question: see types/access.h.
#pragma once

#include "ir/body.h"
#include "metadata/attributes.h"

namespace unheap {

// A type that the rewriter adds brings the types of its fields, and the attributes that those call for.
bool target_has(const Assembly& from, const Type* type);
bool target_has(const Assembly& from, const Field& field);
bool target_has(const Assembly& from, const Method& method);

// Everything that the body mentions. The bodies of the added methods that it calls need their own check.
bool target_has(const Assembly& from, const ir::Body& body);

// The definition of a compiler's attribute that `from` may use: the framework's, or else the copy that compilers embed
// where the target lacks it. Null where there is neither.
const TypeDef* usable_attribute(const Assembly& from, TypeName name);

}  // namespace unheap
