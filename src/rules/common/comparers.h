// Whether a collection compares its keys with the default comparer, which boxes some structs.
#pragma once

#include "semantics/objects/program_code.h"

namespace unheap {

// Whether a call passes a comparer. A literal null selects the default one.
bool passes_comparer(const ir::Body& body, ir::Value call);

// Whether the collection that a call is applied to has the default comparer, wherever the program makes it.
bool has_default_comparer(ProgramCode& code, CodePoint call);

}  // namespace unheap
