#include "types/hierarchy.h"

#include "support/error.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

constexpr unsigned max_inheritance_depth = 1000;
constexpr size_t max_interface_count = 2000;

const Type* declared_base(const TypeDef& def) {
    if (!def.token) return def.self->cached_base.peek();
    const Token extends = def.assembly->metadata().row<TypeDefRow>(def.token.row()).extends;
    if (!extends || def.category == Category::Interface) return nullptr;
    const Type* base = def.assembly->type(extends);
    if (base->def == nullptr) def.assembly->metadata().damaged("a type's base is not a class");
    return base;
}

void require_finite_ancestry(const TypeDef& def) {
    unsigned depth = 0;
    for (const Type* at = def.self; at != nullptr;) {
        const Type* known = at->cached_base.peek();
        at = known != nullptr ? known : declared_base(*at->def);
        if (at == nullptr || ++depth <= max_inheritance_depth) continue;
        fail("{}: {} inherits from itself, or from more than the limit of {} classes", def.assembly->path(), def.name,
             max_inheritance_depth);
    }
}

void add_distinct(std::vector<const Type*>& list, TypeList more) {
    for (const Type* type : more) {
        if (std::ranges::find(list, type) == list.end()) list.push_back(type);
        if (list.size() <= max_interface_count) continue;
        fail("{}: a type has more than {} interfaces", list[0]->def->assembly->path(), max_interface_count);
    }
}

TypeList vector_interfaces(const Type* vector) {
    std::vector<const Type*> interfaces;
    for (const std::string_view name :
         {"IList`1", "ICollection`1", "IEnumerable`1", "IReadOnlyList`1", "IReadOnlyCollection`1"}) {
        const TypeDef* def = vector->universe->find_core_type({"System.Collections.Generic", name});
        if (def != nullptr) interfaces.push_back(instantiate(*def, {&vector->element, 1}));
    }
    return vector->universe->arena().copy(interfaces);
}

}  // namespace

const Type* base_of(const Type* type) {
    if (const Type* known = type->cached_base.peek()) return known;
    if (type->is_array()) return type->cached_base.offer(type->universe->system_type("Array"));
    const Type* declared = type->def != nullptr ? declared_base(*type->def) : nullptr;
    if (declared == nullptr) return nullptr;
    require_finite_ancestry(*type->def);
    return type->cached_base.offer(substitute(declared, {type->arguments}));
}

TypeList declared_interfaces(const Type* type) {
    if (type->kind == TypeKind::Vector) return vector_interfaces(type);
    if (type->def == nullptr) return {};
    const Assembly& assembly = *type->def->assembly;
    const RowRange rows = assembly.metadata().rows_for(Table::InterfaceImpl, type->def->token);
    const auto interfaces = type->universe->arena().make_array<const Type*>(rows.size());
    for (size_t position = 0; const uint32_t row : rows) {
        const Type* declared = assembly.type(assembly.metadata().row<InterfaceImplRow>(row).interface);
        if (declared->def == nullptr) assembly.metadata().damaged("a type implements what is not an interface");
        interfaces[position++] = substitute(declared, {type->arguments});
    }
    return interfaces;
}

TypeList all_interfaces(const Type* type) {
    return *type->cached_interfaces.get([&] {
        std::vector<const Type*> interfaces;
        for (const Type* at = type; at != nullptr; at = base_of(at)) add_distinct(interfaces, declared_interfaces(at));
        for (size_t next = 0; next < interfaces.size(); ++next) {
            add_distinct(interfaces, declared_interfaces(interfaces[next]));
        }
        Arena& arena = type->universe->arena();
        return arena.make<TypeList>(arena.copy(interfaces));
    });
}

bool derives_from(const TypeDef& def, const TypeDef& ancestor) {
    for (const Type* at = def.self; at != nullptr; at = base_of(at)) {
        if (at->def == &ancestor) return true;
    }
    return false;
}

bool has_missing_ancestor(const Type* type) {
    const auto is_missing = [](const Type* part) { return part->def != nullptr && part->def->missing; };
    for (const Type* at = type; at != nullptr; at = base_of(at)) {
        if (is_missing(at)) return true;
    }
    return std::ranges::any_of(all_interfaces(type), is_missing);
}

bool may_have_finalizer(const Type* type) {
    if (type->def == nullptr || type->is_value_type()) return type->is_variable();
    return type->universe->tables().finalizable.get(type->def, [&] {
        const Type* object = type->universe->primitive(ElementType::Object);
        const Method* finalize = find_method(object, "Finalize");
        if (finalize == nullptr) return true;
        return resolve_virtual(type->def->self, finalize) != finalize;
    });
}

bool is_exact(const Type* type) {
    // An int[] may be a uint[] or an array of enums; an array of a sealed class is only itself.
    if (type->is_array()) {
        const Type* element = type->element;
        const bool is_integer = element->stack == StackKind::Int32 || element->stack == StackKind::Int64 ||
                                element->stack == StackKind::NativeInt;
        return !is_integer && is_exact(element);
    }
    if (type->def == nullptr || !type->def->is_sealed()) return false;
    return !type->is_delegate() || std::ranges::none_of(generic_parameters(*type->def), [](const GenericParameter& p) {
        return (p.flags & (generic_flag::covariant | generic_flag::contravariant)) != 0;
    });
}

}  // namespace unheap
