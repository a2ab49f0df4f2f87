// Finds the types that C# syntax names, without `using` directives: a name may leave out its namespace and outer types.
#pragma once

#include "types/csharp_type_syntax.h"
#include "types/type.h"

namespace unheap {

// The inputs' types hide those of the framework and other references. A plain name gives every type that has it; any
// other syntax gives one. Fails for a name that no type has, and for an ambiguous one inside a larger type.
std::vector<const Type*> find_csharp_types(const TypeSyntax& syntax, Universe& universe);

}  // namespace unheap
