// Disassembly in ILAsm's syntax, with source lines and allocations as comments.
#pragma once

#include <span>

#include "types/members.h"

namespace unheap {
class Output;
}

namespace unheap::il {

void write_assembly(Output& output, const Assembly& assembly);
// Each under a comment with its full name and token. All are of the one assembly.
void write_methods(Output& output, const Assembly& assembly, std::span<const MethodDef* const> methods);

}  // namespace unheap::il
