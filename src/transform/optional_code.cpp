#include "transform/optional_code.h"

#include <algorithm>

#include "ir/mentions.h"
#include "transform/added_code.h"
#include "transform/support_library.h"
#include "types/hierarchy.h"
#include "types/names.h"
#include "types/portable_api.h"

namespace unheap::transform {
namespace {

bool is_in_every_framework(const TypeDef& def) {
    constexpr std::string_view everywhere[] = {"System.Collections.", "System.Linq.", "System.Text."};
    const std::string name = full_name(def);
    return std::ranges::any_of(everywhere, [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
           std::ranges::count(portable_api(), name, &PortableType::name) != 0;
}

bool is_shipped(const TypeDef& def, const Assembly& target) {
    if (def.missing) return false;
    if (def.assembly == &target || is_generated(def)) return true;
    if (!is_framework_code(def)) return def.assembly->is_input();
    // Code for Mono's class library also runs on .NET, which has only a part of it.
    return target.universe().runtime() != Runtime::Mono || is_in_every_framework(def);
}

// A class of the program's own is loaded together with its base classes and interfaces.
bool is_always_there(const TypeDef& def, const Assembly& target) {
    if (def.missing) return false;
    const auto shipped = [&](const Type* type) { return is_shipped(*type->def, target); };
    for (const Type* type = def.self; type != nullptr; type = base_of(type)) {
        if (!shipped(type)) return false;
        if (is_generated(*type->def) || is_framework_code(*type->def)) return true;
        if (!std::ranges::all_of(all_interfaces(type), shipped)) return false;
    }
    return true;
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

}  // namespace

bool loads_wherever(const ir::Body& callee, const ir::Body& caller, const Assembly& target) {
    const auto is_safe = [&](const TypeDef& def) {
        const auto proves_nothing = [&](const TypeDef& loaded) {
            const bool is_dependency = !def.missing && !is_framework_code(def) && !def.assembly->is_input();
            return is_dependency ? loaded.assembly != def.assembly : &loaded != &def;
        };
        return is_always_there(def, target) || !all_loaded_types(caller, Loaded::Surely, proves_nothing);
    };
    return ir::all_mentions(
               callee,
               {.field = [](const Field& field) { return !field.def->missing; },
                .method = [](const Method& method) { return !method.def->missing || method.owner->is_array(); }}) &&
           all_loaded_types(callee, Loaded::Perhaps, is_safe);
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
