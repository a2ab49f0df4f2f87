// How each temporary gets from its definition to its uses. Instructions keep their order.
#pragma once

#include "ir/body.h"

namespace unheap::emit {

enum class Home : uint8_t {
    Nowhere,     // There is no result, or it is popped.
    Stack,       // It stays on the evaluation stack until its last use.
    Local,       // It is stored at once, and loaded for each use.
    Recomputed,  // A constant, or an unchanged variable: its instruction moves to each use.
};

struct StackPlan {
    static constexpr uint32_t end = UINT32_MAX;

    // Puts an argument on the stack. For a value whose home is the stack, that is a `dup`.
    struct Push {
        ir::Value value;
        bool repeats;  // The same value was pushed last.
        uint32_t next;
    };

    std::vector<Home> homes;           // For each instruction.
    std::vector<uint32_t> first_push;  // For each instruction, the list of what is pushed just before it.
    std::vector<Push> pushes;
    std::vector<uint32_t> use_counts;
    std::vector<bool> used_elsewhere;  // In another block than its own.

    Home home(ir::Value value) const { return homes[ir::index_of(value)]; }
};

StackPlan plan_stack(const ir::Body& body);

}  // namespace unheap::emit
