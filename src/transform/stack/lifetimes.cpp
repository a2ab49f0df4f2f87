#include "transform/stack/lifetimes.h"

#include <algorithm>

#include "semantics/origin.h"
#include "semantics/subtypes.h"
#include "transform/stack/sequences.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::transform::stack {
namespace {

// Generic types can lead to ever larger ones, so the search has to stop somewhere.
constexpr size_t max_searched_types = 64;

bool holds_no_objects(const Type* type) {
    return type->primitive == ElementType::String || !holds_references(type).value_or(true);
}

std::vector<const Type*> types_of_fields(const Type* type) {
    std::vector<const Type*> types;
    for (; type != nullptr && type->def != nullptr; type = base_of(type)) {
        for (const FieldDef& field : fields_of(*type->def)) {
            if (!field.is_static()) types.push_back(instantiate(field, type)->type);
        }
    }
    return types;
}

// Whether it is a class with a finalizer, or a struct with a field of such a class.
bool is_declared_finalizable(const Type* type) {
    std::vector<const Type*> pending{type};
    for (size_t structs = 0; !pending.empty();) {
        const Type* held = pending.back();
        pending.pop_back();
        if (held->def == nullptr || held->is_interface() || holds_no_objects(held)) continue;
        if (held->is_reference() || held->incomplete) {
            if (may_have_finalizer(held)) return true;
            continue;
        }
        if (++structs > max_searched_types) return true;
        std::ranges::copy(types_of_fields(held), std::back_inserter(pending));
    }
    return false;
}

}  // namespace

bool may_reach_finalizer(const Type* type) {
    std::vector<const Type*> reached{type};
    const auto reach = [&](const Type* next) {
        if (std::ranges::count(reached, next) == 0) reached.push_back(next);
    };
    for (size_t next = 0; next < reached.size(); ++next) {
        const Type* held = reached[next];
        if (holds_no_objects(held)) continue;
        if (held->is_array()) {
            reach(held->element);
            continue;
        }
        if (held->def == nullptr || held->incomplete || next > max_searched_types) return true;
        if (!held->is_reference()) {
            std::ranges::for_each(types_of_fields(held), reach);
            continue;
        }
        const auto subtypes = closed_subtypes_of(held);
        if (!subtypes) return true;
        for (const Type* exact : *subtypes) {
            // The private fields of other code are not known.
            for (const Type* at = exact; at != nullptr && at->primitive != ElementType::Object; at = base_of(at)) {
                if (!ships_with_inputs(*at->def)) return true;
            }
            if (may_have_finalizer(exact)) return true;
            std::ranges::for_each(types_of_fields(exact), reach);
        }
    }
    return false;
}

bool must_keep_fields_alive(const Plan& plan, const Object& object) {
    const Shape& shape = *object.shape;
    if (shape.kind == ShapeKind::Box) return is_declared_finalizable(shape.type);
    if (is_model_shape(shape)) return false;
    for (size_t slot = 0; slot < object.slots.size(); ++slot) {
        const Type* type = shape.type_of_slot(slot);
        if (type->is_reference() && (plan.resolved(object.slots[slot]) & heap_bit) == 0) continue;
        if (object.is_read[slot] ? is_declared_finalizable(type) : may_reach_finalizer(type)) return true;
    }
    return false;
}

}  // namespace unheap::transform::stack
