// Base types, interfaces, casts and virtual dispatch.
#pragma once

#include "types/members.h"

namespace unheap {

// Null for System.Object, interfaces, variables, pointers and missing types. Arrays derive from System.Array. A cycle
// of base types fails, so walking up always ends.
const Type* base_of(const Type* type);

// Those that the type's own definition lists, and all that it has, inherited ones too.
TypeList declared_interfaces(const Type* type);
TypeList all_interfaces(const Type* type);

// Whether a definition is `ancestor` or derives from it, whatever their generic arguments.
bool derives_from(const TypeDef& def, const TypeDef& ancestor);
// Whether a base type or an interface is missing, so that what the type is and does is not fully known.
bool has_missing_ancestor(const Type* type);
// Declares or inherits a finalizer. True where an ancestor is missing.
bool may_have_finalizer(const Type* type);
// Every object of this static type has exactly this type.
bool is_exact(const Type* type);

enum class Answer : uint8_t { No, Yes, Maybe };

// Whether `isinst target` accepts an object whose exact type is `exact`; a value type stands for its box. Maybe where
// it depends on a variable, a missing type or the runtime.
Answer is_instance_of(const Type* exact, const Type* target);

// The nearest type that two reference types share.
const Type* common_supertype(const Type* first, const Type* second);

// What `callvirt method` runs on an object whose exact type is `exact`; with a value type, also what a constrained call
// runs, static abstract methods included. Null where that is not certain: a missing type, an array's generic
// interfaces, a choice that depends on a variable or on the runtime's order of search.
const Method* resolve_virtual(const Type* exact, const Method* method);

// No override of this method can exist: it is not virtual, or it or its type is sealed.
bool is_final(const Method& method);

// The methods that `method` directly overrides or implements in the type that declares it.
std::span<const Method* const> overridden_methods(const MethodDef& method);

}  // namespace unheap
