// Which method a virtual call runs: ECMA-335 II.10.3 and II.12.2, and default interface methods.
#include "types/hierarchy.h"
#include "types/member_references.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

const Type* ancestor_defined_by(const Type* type, const TypeDef& def) {
    while (type != nullptr && type->def != &def) type = base_of(type);
    return type;
}

bool is_new_slot(const MethodDef& method) { return (method.flags & method_flag::new_slot) != 0; }

// The virtual method of `type` with the name and signature of `like`. Both are in terms of the same variables.
const MethodDef* find_virtual_like(const Type* type, const Method& like) {
    for (const MethodDef& candidate : methods_of(*type->def)) {
        if (candidate.is_virtual() && candidate.name == like.def->name &&
            same_signature(signature_of(*instantiate(candidate, type)), signature_of(like))) {
            return &candidate;
        }
    }
    return nullptr;
}

// The method of a base class that `method` overrides by its name and signature.
const Method* implicitly_overridden(const MethodDef& method) {
    if (!method.is_virtual() || is_new_slot(method)) return nullptr;
    for (const Type* at = base_of(method.self.owner); at != nullptr; at = base_of(at)) {
        if (const MethodDef* found = find_virtual_like(at, method.self)) return instantiate(*found, at);
    }
    return nullptr;
}

const MethodDef* slot_of(const MethodDef& method) {
    const MethodDef* first = &method;
    while (const Method* earlier = implicitly_overridden(*first)) first = earlier->def;
    return first;
}

// Calls `visit(declaration, body)` for the explicit overrides in `def` of methods with this name, or with any.
template <typename Visit>
void for_each_method_impl(const TypeDef& def, std::string_view name, Visit visit) {
    const Assembly& assembly = *def.assembly;
    const Metadata& metadata = assembly.metadata();
    for (const uint32_t row : metadata.rows_for(Table::MethodImpl, def.token)) {
        const auto [type, body, declaration] = metadata.row<MethodImplRow>(row);
        const size_t name_column = declaration.table() == Table::MemberRef ? 1 : 3;
        const StringIndex declared{metadata.raw_cell(declaration.table(), declaration.row(), name_column)};
        if (name.empty() || metadata.string(declared) == name)
            visit(assembly.method(declaration), assembly.method(body));
    }
}

const Method* resolve_in_classes(const Type* exact, const MethodDef& method) {
    // An explicit override ties its own slot to the one that it overrides, as covariant returns rely on.
    std::vector<const MethodDef*> slots{slot_of(method)};
    std::vector<const Type*> lineage;
    const Type* at = exact;
    for (; at != nullptr && at->def != slots[0]->owner; at = base_of(at)) {
        if (at->def != nullptr && at->def->missing) return nullptr;
        if (at->def != nullptr) lineage.push_back(at);
    }
    if (at == nullptr) return nullptr;

    const Method* target = instantiate(*slots[0], at);
    const auto fills_slot = [&](const MethodDef& candidate) {
        return std::ranges::count(slots, slot_of(candidate)) != 0;
    };
    for (auto type = lineage.rbegin(); type != lineage.rend(); ++type) {
        for (const MethodDef& candidate : methods_of(*(*type)->def)) {
            const bool has_name = std::ranges::count(slots, candidate.name, &MethodDef::name) != 0;
            if (has_name && candidate.is_virtual() && fills_slot(candidate)) target = instantiate(candidate, *type);
        }
        for (size_t slot = 0, count = slots.size(); slot < count; ++slot) {
            for_each_method_impl(*(*type)->def, slots[slot]->name, [&](const Method* declaration, const Method* body) {
                if (declaration->owner->is_interface() || slot_of(*declaration->def) != slots[slot]) return;
                target = instantiate(*body->def, substitute(body->owner, {(*type)->arguments}));
                if (!fills_slot(*body->def)) slots.push_back(slot_of(*body->def));
            });
        }
    }
    return target;
}

// The instance of `wanted`'s definition through which a call on `exact` goes; null where there is none or a choice.
const Type* implemented_interface(const Type* exact, const Type* wanted) {
    const Type* chosen = nullptr;
    for (const Type* interface : all_interfaces(exact)) {
        if (interface->def != wanted->def || is_instance_of(interface, wanted) == Answer::No) continue;
        if (chosen != nullptr) return nullptr;
        chosen = interface;
    }
    return chosen;
}

// The instances of an interface that a definition lists, directly or through other interfaces.
std::vector<const Type*> listed_interfaces(const TypeDef& def) {
    std::vector<const Type*> listed;
    for (const Type* interface : declared_interfaces(def.self)) {
        listed.push_back(interface);
        std::ranges::copy(all_interfaces(interface), std::back_inserter(listed));
    }
    return listed;
}

const Method* explicit_implementation(const Type* type, const Type* interface, const MethodDef& method) {
    const Method* found = nullptr;
    for_each_method_impl(*type->def, method.name, [&](const Method* declaration, const Method* body) {
        if (declaration->def != &method || substitute(declaration->owner, {type->arguments}) != interface) return;
        found = instantiate(*body->def, substitute(body->owner, {type->arguments}));
    });
    return found;
}

const MethodDef* implicit_implementation(const Type* type, const Type* interface, const MethodDef& method) {
    if (method.is_static()) return nullptr;
    for (const Type* listed : listed_interfaces(*type->def)) {
        if (listed->def != interface->def || substitute(listed, {type->arguments}) != interface) continue;
        // A class that lists an interface again keeps its base's choice, unless it has a match of its own.
        const Type* base = base_of(type);
        const bool is_inherited = base != nullptr && std::ranges::count(all_interfaces(base), interface) != 0;
        for (const Type* at = type->def->self; at != nullptr; at = is_inherited ? nullptr : base_of(at)) {
            const MethodDef* found = find_virtual_like(at, *instantiate(method, listed));
            if (found != nullptr && found->access() == Access::Public) return found;
        }
    }
    return nullptr;
}

const Method* most_specific_default(const Type* exact, const Type* interface, const MethodDef& method) {
    std::vector<const Method*> candidates{instantiate(method, interface)};
    for (const Type* other : all_interfaces(exact)) {
        if (const Method* found = explicit_implementation(other, interface, method)) candidates.push_back(found);
    }
    const auto winner = std::ranges::find_if(candidates, [&](const Method* candidate) {
        return std::ranges::all_of(candidates, [&](const Method* rival) {
            return rival == candidate || std::ranges::count(all_interfaces(candidate->owner), rival->owner) != 0;
        });
    });
    return winner == candidates.end() ? nullptr : *winner;
}

const Method* resolve_in_interfaces(const Type* exact, const Method& method) {
    if (exact->is_array() && !method.owner->arguments.empty()) return nullptr;
    const Type* interface = implemented_interface(exact, method.owner);
    if (interface == nullptr) return nullptr;
    for (const Type* at = exact->is_array() ? base_of(exact) : exact; at != nullptr; at = base_of(at)) {
        if (at->def->missing) return nullptr;
        if (const Method* body = explicit_implementation(at, interface, *method.def)) {
            return body->def->is_static() || !body->def->is_virtual() ? body : resolve_in_classes(exact, *body->def);
        }
        if (const MethodDef* found = implicit_implementation(at, interface, *method.def)) {
            return resolve_in_classes(exact, *found);
        }
    }
    return has_missing_ancestor(exact) ? nullptr : most_specific_default(exact, interface, *method.def);
}

const Method* compute_dispatch(const Type* exact, const Method& method) {
    const Method* target = nullptr;
    if (method.owner->is_interface()) {
        target = resolve_in_interfaces(exact, method);
    } else if (ancestor_defined_by(exact, *method.def->owner) != nullptr) {
        target = resolve_in_classes(exact, *method.def);
    }
    const bool is_callable = target != nullptr && !target->def->is_abstract() && !target->def->missing &&
                             target->def->generic_count == method.def->generic_count;
    return is_callable ? instantiate(*target->def, target->owner, method.arguments) : nullptr;
}

}  // namespace

const Method* resolve_virtual(const Type* exact, const Method* method) {
    if (method->def->missing) return nullptr;
    if (!method->def->is_virtual()) return method;
    if (exact->is_interface() || (exact->def == nullptr && !exact->is_array())) return nullptr;
    return exact->universe->tables().dispatch.get({method, exact}, [&] { return compute_dispatch(exact, *method); });
}

bool is_final(const Method& method) {
    const MethodDef& def = *method.def;
    if (def.missing) return method.owner->is_array() || method.owner->is_value_type() || def.is_static();
    return !def.is_virtual() || (!method.owner->is_interface() && (def.flags & method_flag::final) != 0) ||
           def.owner->is_sealed();
}

std::span<const Method* const> overridden_methods(const MethodDef& method) {
    if (!method.is_virtual() && !method.is_static()) return {};
    std::vector<const Method*> overridden;
    if (const Method* inherited = implicitly_overridden(method)) overridden.push_back(inherited);
    for_each_method_impl(*method.owner, "", [&](const Method* declaration, const Method* body) {
        if (body->def == &method) overridden.push_back(declaration);
    });
    const Type* owner = method.self.owner;
    if (method.is_virtual() && method.access() == Access::Public && !owner->is_interface()) {
        for (const Type* interface : listed_interfaces(*method.owner)) {
            const MethodDef* declared = find_virtual_like(interface, method.self);
            if (declared == nullptr || explicit_implementation(owner, interface, *declared) != nullptr) continue;
            const Method* implemented = instantiate(*declared, interface);
            if (std::ranges::count(overridden, implemented) == 0) overridden.push_back(implemented);
        }
    }
    return owner->universe->arena().copy(overridden);
}

}  // namespace unheap
