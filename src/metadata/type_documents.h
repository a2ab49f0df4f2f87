#pragma once

#include "metadata/pdb.h"

namespace unheap {

// The first document that declares a type none of whose methods has lines; 0 where the compiler recorded none, or the
// record is damaged.
uint32_t document_of_type(const Pdb& pdb, Token type);

}  // namespace unheap
