// Exception clauses as ILAsm's nested `.try { } catch { }` blocks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "metadata/il_body.h"

namespace unheap::il {

struct Block {
    enum class Part : uint8_t { Try, Filter, Handler };

    uint64_t start, end;
    Part part;
    const ExceptionClause* clause;
};

// In the order in which they open. None where blocks cannot say what the clauses say: a handler lies apart from its
// protected code, or ranges overlap.
std::optional<std::vector<Block>> nested_blocks(std::span<const ExceptionClause> clauses, size_t code_size);

}  // namespace unheap::il
