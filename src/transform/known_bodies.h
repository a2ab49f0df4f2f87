// The code of the methods that ship with the inputs, and so cannot change under a proof.
#pragma once

#include "ir/uses.h"
#include "support/concurrent_map.h"
#include "transform/rewrite.h"

namespace unheap::transform {

struct IndexedBody {
    explicit IndexedBody(ir::Body read) : body(std::move(read)), uses(body) {}

    ir::Body body;
    ir::Uses uses;
};

// A state of the PassEnvironment; threads share it.
class KnownBodies {
public:
    explicit KnownBodies(PassEnvironment& env) : env_(env) {}

    // Null unless the method ships with the inputs and runs as written, or the rewriter has added it.
    const IndexedBody* of(const Method& method);
    // For a caller that has made its own checks. The method must have a body.
    const IndexedBody& unchecked(const Method& method);

private:
    PassEnvironment& env_;
    ConcurrentMap<const Method*, std::shared_ptr<const IndexedBody>> bodies_;
};

}  // namespace unheap::transform
