#include "transform/optional_code.h"

#include <algorithm>

#include "ir/mentions.h"
#include "semantics/framework_table.h"
#include "support/concurrent_map.h"
#include "types/hierarchy.h"
#include "types/names.h"

namespace unheap::transform {
namespace {

bool is_in_every_framework(const TypeDef& def) {
    constexpr std::string_view everywhere[] = {"System.Collections.", "System.Linq.", "System.Text."};
    const std::string name = full_name(def);
    return std::ranges::any_of(everywhere, [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
           is_in_every_family(def);
}

bool is_shipped(const TypeDef& def, const Assembly& target) {
    if (def.missing) return false;
    if (def.assembly == &target || is_generated(def)) return true;
    if (!is_framework_code(def)) return def.assembly->is_input();
    // Code for Mono's class library also runs on .NET, which has only a part of it.
    return target.universe().runtime() != Runtime::Mono || is_in_every_framework(def);
}

template <typename Test>
bool all_definitions_in(const Type* type, const Test& test) {
    for (; type != nullptr; type = type->element) {
        if (type->def != nullptr && !test(*type->def)) return false;
        for (const Type* argument : type->arguments) {
            if (!all_definitions_in(argument, test)) return false;
        }
    }
    return true;
}

// A class whose instances are only passed along may be loaded or not.
enum class Loaded : uint8_t { Surely, Perhaps };

template <typename Test>
bool all_loaded_types(const ir::Body& body, Loaded loaded, const Test& test) {
    const auto named = [&](const Type* type) { return all_definitions_in(type, test); };
    const auto held = [&](const Type* type) {
        return (loaded == Loaded::Surely && type->is_reference()) || named(type);
    };
    const auto field = [&](const Field& used) { return named(used.owner); };
    const auto method = [&](const Method& used) {
        return named(used.owner) && std::ranges::all_of(used.arguments, named);
    };
    return ir::all_mentions(body, {named, held, field, method});
}

using Definitions = std::vector<const TypeDef*>;

// What may be absent among all that loading a type loads: its base classes, its interfaces and the structs in it.
Definitions find_optional_parts(const TypeDef& start, const Assembly& target) {
    Definitions reached{&start}, optional;
    const auto reach = [&](const TypeDef& def) {
        if (std::ranges::count(reached, &def) == 0) reached.push_back(&def);
        return true;
    };
    for (size_t next = 0; next < reached.size(); ++next) {
        const TypeDef& def = *reached[next];
        if (!is_shipped(def, target)) {
            optional.push_back(&def);
            continue;
        }
        // What was added names only what its method loads anyway.
        if (is_generated(def) || is_framework_code(def)) continue;
        all_definitions_in(base_of(def.self), reach);
        for (const Type* interface : declared_interfaces(def.self)) all_definitions_in(interface, reach);
        for (const FieldDef& field : fields_of(def)) {
            if (!field_of(field)->type->is_reference()) all_definitions_in(field_of(field)->type, reach);
        }
    }
    return optional;
}

struct OptionalParts {
    explicit OptionalParts(Workshop&) {}
    ConcurrentMap<std::pair<const Assembly*, const TypeDef*>, std::shared_ptr<const Definitions>> by_type;
};

const Definitions& optional_parts(const Rewrite& rewrite, const TypeDef& def) {
    return *rewrite.shop.state<OptionalParts>().by_type.get({&rewrite.target, &def}, [&] {
        return std::make_shared<const Definitions>(find_optional_parts(def, rewrite.target));
    });
}

// One type of a library shows that all of it is there. Of the framework, it shows only itself.
bool shows_presence(const TypeDef& loaded, const TypeDef& wanted) {
    const bool is_library = !wanted.missing && !loaded.missing && !is_framework_code(wanted);
    return is_library ? loaded.assembly == wanted.assembly : &loaded == &wanted;
}

bool loads_with(const Rewrite& rewrite, const TypeDef& def, const ir::Body& body) {
    return std::ranges::all_of(optional_parts(rewrite, def), [&](const TypeDef* wanted) {
        const auto shows_nothing = [&](const TypeDef& loaded) {
            return std::ranges::none_of(optional_parts(rewrite, loaded),
                                        [&](const TypeDef* part) { return shows_presence(*part, *wanted); });
        };
        return !shows_nothing(*body.method->def->owner) || !all_loaded_types(body, Loaded::Surely, shows_nothing);
    });
}

}  // namespace

bool loads_with_method(const Rewrite& rewrite, const Type* type) {
    return all_definitions_in(type, [&](const TypeDef& def) { return loads_with(rewrite, def, rewrite.body); });
}

bool loads_wherever(const Rewrite& rewrite, const ir::Body& callee, const ir::Body& caller) {
    const ir::MentionTests exist{
        .field = [](const Field& field) { return !field.def->missing; },
        .method = [](const Method& method) { return !method.def->missing || method.owner->is_array(); }};
    return ir::all_mentions(callee, exist) && all_loaded_types(callee, Loaded::Perhaps, [&](const TypeDef& def) {
               return loads_with(rewrite, def, caller);
           });
}

bool constraints_always_load(std::span<const GenericParameter> parameters, const Assembly& target) {
    const auto always_loads = [&](const Type* constraint) {
        return all_definitions_in(
            constraint, [&](const TypeDef& def) { return is_framework_code(def) && is_shipped(def, target); });
    };
    return std::ranges::all_of(parameters, [&](const GenericParameter& parameter) {
        return std::ranges::all_of(parameter.constraints, always_loads);
    });
}

}  // namespace unheap::transform
