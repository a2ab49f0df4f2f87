// The runtime loads what a method names when it compiles that method. Programs rely on it: what uses an optional
// assembly, or a part of .NET Framework that .NET lacks, stands in a method of its own that is called only where it
// works.
#pragma once

#include "transform/workshop.h"

namespace unheap::transform {

// Whether the type can be loaded wherever the method that is being rewritten can be compiled.
bool loads_with_method(const Rewrite& rewrite, const Type* type);

// Whether `callee` can be compiled wherever `caller` can, so that inlining it adds no way to fail.
bool loads_wherever(const Rewrite& rewrite, const ir::Body& callee, const ir::Body& caller);

// Loading a class loads the constraints of all its generic methods.
bool constraints_always_load(std::span<const GenericParameter> parameters, const Assembly& target);

}  // namespace unheap::transform
