// What the collection passes remember about the methods of one universe.
#pragma once

#include <map>

#include "ir/uses.h"
#include "support/concurrent_map.h"
#include "transform/workshop.h"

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

    // All that an object of a type can be, and all that a virtual call can run. Empty where code outside the inputs
    // could add to them.
    std::vector<const Type*> exact_types_of(const Type* type);
    std::vector<const Method*> targets_of(const Method& method);

    // Whether it makes a collection that its caller might receive, itself or up to `depth` calls further down.
    bool may_supply_collection(const MethodDef& method, unsigned depth);

    // Whether the inputs might implement ISpanFormattable.
    bool inputs_format_into_spans();

private:
    using Subtypes = std::map<const TypeDef*, std::vector<const TypeDef*>>;
    std::shared_ptr<const Subtypes> subtypes_in(const Assembly& assembly);

    Workshop& shop_;
    ConcurrentMap<const Method*, std::shared_ptr<const IndexedBody>> bodies_;
    ConcurrentMap<const Assembly*, std::shared_ptr<const Subtypes>> subtypes_;
    ConcurrentMap<std::pair<const MethodDef*, unsigned>, bool> suppliers_;
    std::once_flag formatters_sought_;
    bool has_formatters_ = false;
};

// Whether a collection could come back from it: as its result, in a tuple, or through an `out` parameter.
bool has_collection_output(const Method& method);

}  // namespace unheap::transform::collections
