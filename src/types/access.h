// Who may name what: ECMA-335 I.8.5.3, as CoreCLR and Mono enforce it. Works for the rewriter's definitions too.
#pragma once

#include "types/members.h"

namespace unheap {

// The same assembly, or one that `owner` names in an InternalsVisibleTo attribute.
bool sees_internals(const Assembly& from, const Assembly& owner);

// Whether it names any assembly in such an attribute.
bool has_friends(const Assembly& assembly);

// Whether code in a method of `from` may use it, with all the generic arguments and element types that it names. A
// nested type may do whatever its enclosing types may. Missing definitions pass.
bool can_access(const TypeDef& from, const Type* type);

// For a protected member, neither runtime looks at the type of the object.
// The types in the member's signature are not looked at.
bool can_access(const TypeDef& from, const Field& field);
bool can_access(const TypeDef& from, const Method& method);

// It and the types around it.
bool is_public_type(const TypeDef* def);

}  // namespace unheap
