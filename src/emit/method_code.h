// From the IR to IL. Tokens are left open, so that many methods can be lowered at once.
#pragma once

#include <variant>
#include <vector>

#include "emit/byte_buffer.h"
#include "ir/body.h"
#include "metadata/il_body.h"
#include "types/assembly.h"

namespace unheap::emit {

// What a token stands for; the bytes are a string literal's.
using Referent = std::variant<Token, const Type*, const Field*, const Method*, const ir::CallSite*, ByteSpan>;

struct OpenToken {
    uint32_t position;
    Referent referent;
};

struct OpenClause {
    ExceptionClause clause;
    const Type* catch_type;
};

// The code from `position` up to the next Origin's comes from this instruction.
struct Origin {
    uint32_t position;
    uint16_t frame;
    uint32_t offset;
};

struct MethodCode {
    static constexpr uint32_t no_slot = UINT32_MAX;

    ByteBuffer il;
    std::vector<OpenToken> tokens;
    std::vector<OpenClause> clauses;
    std::vector<LocalVariable> locals;
    uint32_t max_stack = 0;
    bool zeroes_memory = false;    // Has locals or a `localloc`, and asks for them to be zeroed.
    bool guessed_a_local = false;  // Its type depends on a missing reference, so the code may be wrong.

    std::vector<Origin> origins;
    std::vector<uint32_t> slots_of_old_locals;  // Each is a slot or no_slot.
};

MethodCode lower(const ir::Body& body);

}  // namespace unheap::emit
