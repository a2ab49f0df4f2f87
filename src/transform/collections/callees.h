// What the collection passes remember about the methods of one universe.
#pragma once

#include "ir/uses.h"
#include "support/concurrent_map.h"
#include "transform/closed_hierarchies.h"

namespace unheap::transform::collections {

struct IndexedBody {
    explicit IndexedBody(ir::Body read) : body(std::move(read)), uses(body) {}

    ir::Body body;
    ir::Uses uses;
};

// Threads share it.
class Callees {
public:
    explicit Callees(Workshop& shop) : shop_(shop) {}

    // Null unless the method ships with the inputs, so that its code is known for good.
    const IndexedBody* body_of(const Method& method);

    ClosedHierarchies& hierarchies() { return shop_.state<ClosedHierarchies>(); }

    // Whether it makes a collection that its caller might receive, itself or up to `depth` calls further down.
    bool may_supply_collection(const MethodDef& method, unsigned depth);

    // Whether the inputs might implement ISpanFormattable.
    bool inputs_format_into_spans();

private:
    Workshop& shop_;
    ConcurrentMap<const Method*, std::shared_ptr<const IndexedBody>> bodies_;
    ConcurrentMap<std::pair<const MethodDef*, unsigned>, bool> suppliers_;
    std::once_flag formatters_sought_;
    bool has_formatters_ = false;
};

// Whether a collection could come back from it: as its result, in a tuple, or through an `out` parameter.
bool has_collection_output(const Method& method);

}  // namespace unheap::transform::collections
