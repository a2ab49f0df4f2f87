#include "transform/closed_hierarchies.h"

#include <algorithm>

#include "semantics/origin.h"
#include "types/access.h"
#include "types/hierarchy.h"

namespace unheap::transform {
namespace {

constexpr size_t max_exact_types = 64;

// With these, a program can get an object of a type that no assembly defines, whatever the access to its base.
constexpr TypeName type_makers[] = {{"System.Reflection", "DispatchProxy"},
                                    {"System.Reflection.Emit", "TypeBuilder"},
                                    {"System.Runtime.InteropServices", "IDynamicInterfaceCastable"},
                                    {"System.Runtime.Remoting.Proxies", "RealProxy"},
                                    {"System.ServiceModel", "ChannelFactory`1"}};

bool names_a_type_maker(const Metadata& metadata) {
    for (const uint32_t row : metadata.rows(Table::TypeRef)) {
        if (std::ranges::count(type_makers, name_of_type(metadata, {Table::TypeRef, row})) != 0) return true;
    }
    return false;
}

// Asked of the inputs and the libraries that they use. One that is missing may.
bool may_make_types(Universe& universe) {
    std::vector<const Assembly*> reached(universe.inputs().begin(), universe.inputs().end());
    for (size_t next = 0; next < reached.size(); ++next) {
        if (reached[next] == nullptr) return true;
        if (reached[next]->is_framework()) continue;
        const Metadata& metadata = reached[next]->metadata();
        if (names_a_type_maker(metadata)) return true;
        for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
            const Assembly* used = universe.probe(metadata.string(metadata.row<AssemblyRefRow>(row).name));
            if (std::ranges::count(reached, used) == 0) reached.push_back(used);
        }
    }
    return false;
}

// No other assembly can derive from it, or implement it.
bool is_closed_to_outsiders(const TypeDef& def) {
    // A COM object implements whatever has the right id.
    if ((def.flags & type_flag::import) != 0 ||
        find_attribute(def, {"System.Runtime.InteropServices", "GuidAttribute"}))
        return false;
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
    if (def.is_sealed() && has_lasting_shape(def)) return {type};
    if (def.missing || !def.token || !def.assembly->is_input() || !is_closed_to_outsiders(def)) return {};
    std::call_once(searched_for_type_makers_, [&] { makes_types_ = may_make_types(def.assembly->universe()); });
    if (makes_types_) return {};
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
