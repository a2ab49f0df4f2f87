#include "types/csharp_type_lookup.h"

#include <algorithm>

#include "support/error.h"
#include "types/access.h"
#include "types/csharp_names.h"
#include "types/universe.h"

namespace unheap {
namespace {

using NameSegments = std::span<const TypeSyntax::Segment>;
using Definitions = std::vector<const TypeDef*>;

constexpr size_t max_tuple_items = 7;

// Between them these define or forward the types that people name most, whatever the inputs refer to.
constexpr std::string_view well_known_assemblies[] = {"netstandard", "System.Runtime", "System.Collections",
                                                      "System.Collections.Immutable", "System.Memory"};

enum class NameMatch : uint8_t { None, Partial, Whole };

struct NameQuery {
    NameSegments segments;
    bool any_arity = false;

    bool matches(std::string_view name, const TypeSyntax::Segment& segment) const {
        if (!name.starts_with(segment.name)) return false;
        name.remove_prefix(segment.name.size());
        if (any_arity) return name.empty() || name.starts_with('`');
        return segment.arity == 0 ? name.empty() : name == '`' + std::to_string(segment.arity);
    }

    NameMatch match(const TypeDef* def) const {
        NameSegments rest = segments;
        for (;; def = def->enclosing) {
            if (!matches(def->name, rest.back())) return NameMatch::None;
            rest = rest.first(rest.size() - 1);
            if (def->enclosing == nullptr) break;
            if (rest.empty()) return NameMatch::Partial;
        }
        std::string name_space;
        for (const TypeSyntax::Segment& segment : rest) {
            if (segment.arity != 0) return NameMatch::None;
            name_space.append(name_space.empty() ? "" : ".").append(segment.name);
        }
        if (def->name_space == name_space) return NameMatch::Whole;
        return name_space.empty() || def->name_space.ends_with('.' + name_space) ? NameMatch::Partial : NameMatch::None;
    }
};

void add_definitions(const Assembly* assembly, const NameQuery& query, Definitions& found) {
    if (assembly == nullptr) return;
    const auto consider = [&](const TypeDef* def) {
        if (def == nullptr || def->missing || query.match(def) == NameMatch::None) return;
        if (std::ranges::find(found, def) == found.end()) found.push_back(def);
    };
    const Metadata& metadata = assembly->metadata();
    for (const uint32_t row : metadata.rows(Table::TypeDef)) {
        if (query.matches(metadata.string(metadata.row<TypeDefRow>(row).name), query.segments.back())) {
            consider(&assembly->type_def(row));
        }
    }
    for (const uint32_t row : metadata.rows(Table::ExportedType)) {
        const auto exported = metadata.row<ExportedTypeRow>(row);
        const TypeName name{metadata.string(exported.name_space), metadata.string(exported.name)};
        if (exported.implementation.table() != Table::AssemblyRef) continue;
        if (std::ranges::none_of(query.segments, [&](const auto& each) { return query.matches(name.name, each); }))
            continue;
        const TypeDef* def = assembly->find_type(name);
        consider(def);
        if (def == nullptr || def->missing) continue;
        for (const uint32_t nested : def->assembly->nested_rows(*def)) consider(&def->assembly->type_def(nested));
    }
}

// Drops the candidates that are not `preferred`, unless none is.
template <typename Predicate>
void prefer(Definitions& found, Predicate preferred) {
    if (std::ranges::any_of(found, preferred)) std::erase_if(found, std::not_fn(preferred));
}

Definitions find_definitions(const NameQuery& query, Universe& universe) {
    Definitions found;
    for (const Assembly* input : universe.inputs()) add_definitions(input, query, found);
    const auto is_visible = [](const TypeDef* def) {
        return (def->assembly->is_input() && !def->assembly->is_framework()) || is_public_type(def);
    };
    if (std::ranges::none_of(found, is_visible)) add_definitions(universe.core_library(), query, found);
    if (std::ranges::none_of(found, is_visible)) {
        for (const Assembly* input : universe.inputs()) {
            for (const uint32_t row : input->metadata().rows(Table::AssemblyRef)) {
                add_definitions(input->reference(row), query, found);
            }
        }
    }
    for (const std::string_view name : well_known_assemblies) {
        if (std::ranges::any_of(found, is_visible)) break;
        const bool is_mono_facade = universe.runtime() != Runtime::Mono || name == "netstandard";
        if (is_mono_facade) add_definitions(universe.load(name), query, found);
    }
    prefer(found, is_visible);
    prefer(found, [&](const TypeDef* def) { return query.match(def) == NameMatch::Whole; });
    return found;
}

class TypeLookup {
public:
    explicit TypeLookup(Universe& universe) : universe_(universe) {}

    std::vector<const Type*> all(const TypeSyntax& syntax) {
        if (syntax.form != Form::Name || keyword_type(syntax) != nullptr) return {one(syntax)};
        std::vector<const Type*> types;
        for (const TypeDef* def : definitions(syntax)) types.push_back(with_arguments(*def, syntax));
        return types;
    }

private:
    using Form = TypeSyntax::Form;

    const Type* one(const TypeSyntax& syntax) {
        switch (syntax.form) {
            case Form::Name: return named(syntax);
            case Form::Tuple: return tuple(syntax.parts);
            case Form::Pointer: return pointer_to(one(syntax.parts.front()));
            case Form::Array:
                return syntax.rank == 1 ? vector_of(one(syntax.parts.front()))
                                        : array_of(one(syntax.parts.front()), syntax.rank);
            case Form::Nullable: {
                const Type* type = one(syntax.parts.front());
                return type->is_reference() ? type : instantiate(system_definition("Nullable`1"), {&type, 1});
            }
            case Form::Omitted: break;
        }
        fail("a type argument is left out");
    }

    const Type* named(const TypeSyntax& syntax) {
        if (const Type* type = keyword_type(syntax)) return type;
        const Definitions found = definitions(syntax);
        if (found.size() > 1) {
            fail("{} is ambiguous: it may be {} of {}, or {} of {}", syntax.segments.back().name,
                 csharp_name(*found[0], true), found[0]->assembly->name(), csharp_name(*found[1], true),
                 found[1]->assembly->name());
        }
        return with_arguments(*found.front(), syntax);
    }

    Definitions definitions(const TypeSyntax& syntax) {
        Definitions found = find_definitions({syntax.segments}, universe_);
        if (found.empty() && syntax.parts.empty()) found = find_definitions({syntax.segments, true}, universe_);
        if (!found.empty()) return found;
        std::string name;
        for (const TypeSyntax::Segment& segment : syntax.segments) {
            name.append(name.empty() ? "" : ".").append(segment.name);
            if (segment.arity != 0) name.append("<").append(segment.arity - 1, ',').append(">");
        }
        fail("there is no type {} in the inputs, their references or the framework", name);
    }

    // An argument that is left out, or has its parameter's own name as in List<T>, stays a variable.
    const Type* with_arguments(const TypeDef& def, const TypeSyntax& syntax) {
        if (syntax.parts.empty()) return def.self;
        const std::span<const GenericParameter> parameters = generic_parameters(def);
        if (syntax.parts.size() != parameters.size()) {
            fail("{} needs {} type arguments", csharp_name(def, true), parameters.size());
        }
        std::vector<const Type*> arguments;
        for (const TypeSyntax& part : syntax.parts) {
            const size_t position = arguments.size();
            const bool stays = part.form == Form::Omitted ||
                               (part.segments.size() == 1 && part.segments[0].name == parameters[position].name);
            arguments.push_back(stays ? def.self->arguments[position] : one(part));
        }
        return instantiate(def, arguments);
    }

    const Type* tuple(std::span<const TypeSyntax> items) {
        std::vector<const Type*> arguments;
        for (const TypeSyntax& item : items.first(std::min(items.size(), max_tuple_items)))
            arguments.push_back(one(item));
        if (items.size() > max_tuple_items) arguments.push_back(tuple(items.subspan(max_tuple_items)));
        return instantiate(system_definition("ValueTuple`" + std::to_string(arguments.size())), arguments);
    }

    const Type* keyword_type(const TypeSyntax& syntax) {
        if (syntax.segments.size() != 1 || !syntax.parts.empty()) return nullptr;
        const std::string& name = syntax.segments.front().name;
        if (name == "decimal") return system_definition("Decimal").self;
        if (name == "dynamic") return universe_.primitive(ElementType::Object);
        for (auto code = static_cast<uint8_t>(ElementType::Void); code <= static_cast<uint8_t>(ElementType::Object);
             ++code) {
            const Type* type = universe_.primitive(static_cast<ElementType>(code));
            if (type != nullptr && csharp_keyword(type) == name) return type;
        }
        return nullptr;
    }

    const TypeDef& system_definition(std::string_view name) const {
        const TypeDef* def = universe_.find_core_type({"System", name});
        if (def == nullptr) fail("the class library has no System.{}", name);
        return *def;
    }

    Universe& universe_;
};

}  // namespace

std::vector<const Type*> find_csharp_types(const TypeSyntax& syntax, Universe& universe) {
    return TypeLookup(universe).all(syntax);
}

}  // namespace unheap
