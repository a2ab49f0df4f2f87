// The compiler's caches of delegates: `cache ?? (cache = new D(target, function))`.
//
// The cache is a static field for a lambda that captures nothing, and a field of the closure for one that is made in a
// loop or in another lambda. Where nothing sees the delegate's identity, the whole expression may count as its
// creation.
#pragma once

#include <optional>

#include "ir/uses.h"

namespace unheap::transform::stack {

struct LambdaCache {
    ir::Value read;      // Of the cache. Its block ends in the test.
    ir::Value keep;      // Stores what was read in the variable that joins the two paths.
    ir::Value creation;  // Its block only fills the cache.
    ir::Value result;    // Loads that variable.
    ir::Value closure;   // None for a static cache.
};

// `creation` is a delegate's NewObject.
std::optional<LambdaCache> find_lambda_cache(const ir::Body& body, const ir::Uses& uses, ir::Value creation);

// Makes the test a jump, so that nothing reads or fills the cache. `result` is then to be replaced.
void bypass(ir::Body& body, const LambdaCache& cache);

}  // namespace unheap::transform::stack
