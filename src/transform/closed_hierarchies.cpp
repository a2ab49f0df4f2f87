#include "transform/closed_hierarchies.h"

#include <algorithm>

#include "types/access.h"
#include "types/hierarchy.h"

namespace unheap::transform {
namespace {

constexpr size_t max_exact_types = 64;

// No other assembly can derive from it, or implement it.
bool is_closed_to_outsiders(const TypeDef& def) {
    bool is_internal = false;
    for (const TypeDef* at = &def; at != nullptr; at = at->enclosing) {
        if (at->visibility() == Visibility::NestedPrivate) return true;
        is_internal |= at->visibility() == Visibility::NotPublic || at->visibility() == Visibility::NestedAssembly;
    }
    return is_internal && !has_friends(*def.assembly);
}

}  // namespace

std::shared_ptr<const ClosedHierarchies::Subtypes> ClosedHierarchies::subtypes_in(const Assembly& assembly) {
    return subtypes_.get(&assembly, [&] {
        auto subtypes = std::make_shared<Subtypes>();
        for (const uint32_t row : assembly.metadata().rows(Table::TypeDef)) {
            const TypeDef& def = assembly.type_def(row);
            const auto add_under = [&](const Type* ancestor) {
                if (ancestor->def->assembly == &assembly) (*subtypes)[ancestor->def].push_back(&def);
            };
            if (def.category == Category::Interface) continue;
            for (const Type* base = def.self; base != nullptr; base = base_of(base)) add_under(base);
            std::ranges::for_each(all_interfaces(def.self), add_under);
        }
        return std::shared_ptr<const Subtypes>(subtypes);
    });
}

std::vector<const Type*> ClosedHierarchies::exact_types_of(const Type* type) {
    if (type->def == nullptr) return {};
    const TypeDef& def = *type->def;
    if (def.is_sealed()) return {type};
    if (def.missing || !def.token || !def.assembly->is_input() || !is_closed_to_outsiders(def)) return {};
    const std::shared_ptr<const Subtypes> subtypes = subtypes_in(*def.assembly);
    const auto known = subtypes->find(&def);
    if (known == subtypes->end()) return {};

    std::vector<const Type*> exact_types;
    for (const TypeDef* subtype : known->second) {
        if (!subtype->is_sealed() && !is_closed_to_outsiders(*subtype)) return {};
        if (subtype->is_abstract()) continue;
        if ((subtype != &def && subtype->generic_count != 0) || exact_types.size() == max_exact_types) return {};
        exact_types.push_back(subtype == &def ? type : subtype->self);
    }
    return exact_types;
}

std::vector<const Method*> ClosedHierarchies::targets_of(const Method& method) {
    if (is_final(method)) return {&method};
    std::vector<const Method*> targets;
    for (const Type* exact : exact_types_of(method.owner)) {
        const Method* target = resolve_virtual(exact, &method);
        if (target == nullptr) return {};
        if (std::ranges::count(targets, target) == 0) targets.push_back(target);
    }
    return targets;
}

}  // namespace unheap::transform
