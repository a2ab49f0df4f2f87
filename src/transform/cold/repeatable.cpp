// Constructors that may run a second time, to the same end.
#include "analysis/frequency.h"
#include "transform/clonable.h"
#include "transform/cold/recipe.h"

namespace unheap::transform::cold {

bool is_repeatable(const Rewrite& rewrite, const Method& constructor) {
    constexpr size_t max_repeated_instructions = 200;
    // What the first run did not throw on, the second will not.
    constexpr Effects harmless = Effect::Throws | Effect::ReadsReceiver | Effect::WritesReceiver;
    const ClonableCallee callee = find_clonable(rewrite, constructor);
    if (!callee) return false;
    const ir::Body& body = callee.as_written().body;
    if (body.regions.size() != 1 || body.instructions.size() > max_repeated_instructions) return false;
    const std::vector<Frequency> frequencies = block_frequencies(body, rewrite.shop.scanner.throw_helpers());
    for (const ir::Value id : body.values()) {
        if (frequencies[ir::index_of(body[id].block)] != Frequency::Throw && !effects_of(body, id).at_most(harmless))
            return false;
    }
    return true;
}

}  // namespace unheap::transform::cold
