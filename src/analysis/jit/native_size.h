#pragma once

#include <span>

#include "metadata/opcodes.h"

namespace unheap {

struct WeighedOpcode {
    Opcode opcode;
    bool of_primitive = false;  // Takes the address of a variable that is neither a struct nor a reference.
};

// The inliner's guess at the machine code for this IL, in tenths of a byte.
int estimate_native_size(std::span<const WeighedOpcode> code);

}  // namespace unheap
