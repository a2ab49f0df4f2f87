// Whether a body is one that the runtimes accept: its structure, operand types, exception regions and member access.
//
// This is ECMA-335's "correct", not its "verifiable": pointers, native ints and byrefs mix as they do in unsafe code.
#pragma once

#include <string>
#include <vector>

#include "ir/body.h"

namespace unheap::ir {

struct Problem {
    Value at = Value::None;  // None where it concerns the body as a whole.
    uint32_t offset = 0;     // Of that instruction, in the IL of its frame.
    std::string message;
};

enum class Author : uint8_t {
    // Read from a file. An object may be passed as any class, as `Unsafe.As` and its like do on purpose.
    Compiler,
    // Ours, and held to more: a byref or an object must also be of the type that its user expects, unless it came
    // through a pointer, and generic arguments must meet their constraints.
    Rewriter,
};

// Empty for a valid body. Access is checked from the owner of `body.method`. What depends on a missing definition
// passes, and so does unreachable code.
std::vector<Problem> verify(const Body& body, Author author = Author::Compiler);

}  // namespace unheap::ir
