#pragma once

#include <functional>

#include "metadata/opcodes.h"
#include "types/members.h"

namespace unheap {

// Whether an instruction names a method that passes the test: a cheaper look than importing the body. False for invalid
// IL.
bool uses_method(const MethodDef& method, const std::function<bool(Opcode, const Method&)>& wanted);

}  // namespace unheap
