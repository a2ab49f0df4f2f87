// The values of a body that are surely one object.
#pragma once

#include "transform/cold/recipe.h"

namespace unheap::transform::cold {

struct Carriers {
    std::vector<ir::Value> values;
    std::vector<ir::VariableId> variables;  // Whenever one of them is read, it holds the object.
    std::vector<bool> is_live;              // By instruction: some carrier is, just before it.
};

// The object is the latest that `site` made or, where that is None, the one in `parameters`. `type` is its exact type.
// Nothing where an earlier object is still in use when the site runs again.
std::optional<Carriers> find_carriers(const BodyFacts& facts, const Type* type, ir::Value site,
                                      std::span<const ir::VariableId> parameters);

bool is_certain_cast(const ir::Instruction& it, const Type* type);

}  // namespace unheap::transform::cold
