#include "transform/filters.h"

#include <algorithm>

#include "ir/uses.h"
#include "types/hierarchy.h"

namespace unheap::transform {
namespace {

using namespace ir;

bool is_number_or_exception(const Type* type) {
    if (type->stack >= StackKind::Int32 && type->stack <= StackKind::Float) return true;
    while (type != nullptr && type->def != nullptr && !type->is("System", "Exception")) type = base_of(type);
    return type != nullptr && type->def != nullptr;
}

// What an argument refers to belongs to the caller, and lasts for the whole call.
bool is_fixed_argument(const Body& body, const Uses& uses, VariableId variable) {
    const auto is_load = [&](Value access) { return body[access].op == Op::LoadVariable; };
    return index_of(variable) < body.argument_count &&
           (body[variable].type->stack == StackKind::Struct || std::ranges::all_of(uses.of(variable), is_load));
}

}  // namespace

bool shares_objects_with_filter(const Body& body, Arguments arguments) {
    if (std::ranges::count(body.regions, RegionKind::Filter, &Region::kind) == 0) return false;
    const Uses uses(body);
    for (const RegionId filter : body.region_ids()) {
        if (body[filter].kind != RegionKind::Filter) continue;
        const auto is_in = [&](Value access, RegionId region) {
            return body.is_within(body[body[access].block].region, region);
        };
        const auto is_in_filter = [&](Value access) { return is_in(access, filter); };
        const auto is_elsewhere = [&](Value access) {
            return !is_in(access, filter) && !is_in(access, RegionId(index_of(filter) + 1));
        };
        for (const VariableId variable : body.variable_ids()) {
            if (std::ranges::any_of(uses.of(variable), is_in_filter) &&
                std::ranges::any_of(uses.of(variable), is_elsewhere) && !is_number_or_exception(body[variable].type) &&
                (arguments == Arguments::MayChangeForm || !is_fixed_argument(body, uses, variable)))
                return true;
        }
    }
    return false;
}

}  // namespace unheap::transform
