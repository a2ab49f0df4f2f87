// Which types can stand behind a class or an interface.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "types/assembly.h"

namespace unheap {

// The classes and structs of an assembly that are, derive from or implement `ancestor`, in order of token.
std::span<const TypeDef* const> subtypes_in(const Assembly& assembly, const TypeDef& ancestor);

// Every type that an object of this static type can have, where no other assembly and no proxy can add one. A generic
// subtype is given as its definition sees itself, and stands for all its instances.
std::optional<std::vector<const Type*>> closed_subtypes_of(const Type* type);

// The same, as types that code can name. Empty where the set is open, large, or has a generic subtype.
std::vector<const Type*> exact_types_of(const Type* type);

// As `resolve_virtual`, but null where another build of a library could put an override in between.
const Method* lasting_override(const Type* exact, const Method* method);

// Whether code in another assembly can name the type.
bool is_visible_outside(const TypeDef& def);

}  // namespace unheap
