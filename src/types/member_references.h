// Finding what a MemberRef row names.
#pragma once

#include "types/assembly.h"

namespace unheap {

// These search the parent and its base types, and give a `missing` stand-in where nothing matches.
const Method* resolve_method_reference(const Assembly& assembly, uint32_t row);
const Field* resolve_field_reference(const Assembly& assembly, uint32_t row);

bool same_signature(const Signature& first, const Signature& second);

}  // namespace unheap
