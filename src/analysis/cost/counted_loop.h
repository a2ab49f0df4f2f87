// Loops of the shape `for (...; i < bound; i += step)`, whose cost is a product.
#pragma once

#include <optional>

#include "ir/body.h"

namespace unheap::cost {

// A Branch is taken if `opcode` holds for these. A brtrue has no bound.
struct LoopTest {
    Opcode opcode;
    ir::Value counter, bound;
};

// Looks through the variable in which a Debug build keeps the condition.
LoopTest test_of(const ir::Body& body, ir::Value branch);

struct LoopCounter {
    ir::VariableId variable;
    int64_t step;
};

// `latch` ends in a Branch back to the loop's first block. Gives the variable that it tests, if every pass through the
// loop changes that by a constant, and none starts again in another way.
std::optional<LoopCounter> find_counter(const ir::Body& body, ir::BlockId latch);

// How many more times the body runs, given that the latch's test holds for `value`. None where the counter would wrap.
std::optional<uint64_t> remaining_trips(Opcode test, int64_t value, int64_t bound, int64_t step);

}  // namespace unheap::cost
