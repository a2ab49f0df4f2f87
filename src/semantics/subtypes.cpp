#include "semantics/subtypes.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "semantics/memo.h"
#include "semantics/origin.h"
#include "semantics/program.h"
#include "types/access.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

constexpr size_t max_exact_types = 64;

struct SubtypeIndex {
    explicit SubtypeIndex(const Assembly& assembly) {
        for (const uint32_t row : assembly.metadata().rows(Table::TypeDef)) {
            const TypeDef& def = assembly.type_def(row);
            if (def.category == Category::Interface) continue;
            const auto add_under = [&](const Type* ancestor) {
                std::vector<const TypeDef*>& below = by_ancestor[ancestor->def];
                if (below.empty() || below.back() != &def) below.push_back(&def);
            };
            for (const Type* base = def.self; base != nullptr; base = base_of(base)) add_under(base);
            std::ranges::for_each(all_interfaces(def.self), add_under);
        }
    }

    boost::unordered_flat_map<const TypeDef*, std::vector<const TypeDef*>> by_ancestor;
};

// A COM object implements whichever interface has the right id, however hidden it is.
bool is_com_type(const TypeDef& def) {
    return (def.flags & type_flag::import) != 0 ||
           find_attribute(def, {"System.Runtime.InteropServices", "GuidAttribute"}).has_value();
}

bool can_be_extended_outside(const TypeDef& def) {
    return !def.is_sealed() && (is_visible_outside(def) || is_com_type(def));
}

}  // namespace

std::span<const TypeDef* const> subtypes_in(const Assembly& assembly, const TypeDef& ancestor) {
    const auto& index = per_assembly<SubtypeIndex>(assembly).by_ancestor;
    const auto found = index.find(&ancestor);
    return found != index.end() ? std::span(found->second) : std::span<const TypeDef* const>();
}

bool is_visible_outside(const TypeDef& def) {
    bool is_internal = false;
    for (const TypeDef* part = &def; part != nullptr; part = part->enclosing) {
        const Visibility visibility = part->visibility();
        if (visibility == Visibility::NestedPrivate) return false;
        is_internal |= visibility == Visibility::NotPublic || visibility == Visibility::NestedAssembly ||
                       visibility == Visibility::NestedFamilyAndAssembly;
    }
    return !is_internal || has_friends(*def.assembly);
}

std::optional<std::vector<const Type*>> closed_subtypes_of(const Type* type) {
    if (type->def == nullptr) return std::nullopt;
    const TypeDef& def = *type->def;
    if (def.is_sealed() && has_lasting_shape(def)) return std::vector{type};
    if (def.missing || !def.token || !def.assembly->is_input() || can_be_extended_outside(def) ||
        may_make_types(*type->universe)) {
        return std::nullopt;
    }
    std::vector<const Type*> types;
    for (const TypeDef* subtype : subtypes_in(*def.assembly, def)) {
        // A public class can implement a hidden interface, and be derived from elsewhere.
        if (can_be_extended_outside(*subtype)) return std::nullopt;
        if (!subtype->is_abstract()) types.push_back(subtype == &def ? type : subtype->self);
    }
    return types;
}

const Method* lasting_override(const Type* exact, const Method* method) {
    const Method* target = resolve_virtual(exact, method);
    if (target == nullptr || !method->def->is_virtual() || exact->is_enum()) return target;
    for (const Type* type = exact; type != nullptr && type->def != target->def->owner; type = base_of(type)) {
        if (type->def != nullptr && !has_lasting_shape(*type->def)) return nullptr;
    }
    return target;
}

std::vector<const Type*> exact_types_of(const Type* type) {
    std::vector<const Type*> types = closed_subtypes_of(type).value_or(std::vector<const Type*>());
    const auto is_generic = [&](const Type* each) { return each != type && each->def->generic_count != 0; };
    if (types.size() > max_exact_types || std::ranges::any_of(types, is_generic)) types.clear();
    return types;
}

}  // namespace unheap
