// Everything outside a body that it refers to.
#pragma once

#include <functional>

#include "ir/body.h"

namespace unheap::ir {

// Each is asked about every mention of its kind, and may be left empty.
struct MentionTests {
    std::function<bool(const Type*)> named_type;     // By a token, so the runtime checks access.
    std::function<bool(const Type*)> variable_type;  // In a signature only.
    std::function<bool(const Field&)> field;
    std::function<bool(const Method&)> method;
};

// Stops at the first mention that fails its test.
bool all_mentions(const Body& body, const MentionTests& tests);

}  // namespace unheap::ir
