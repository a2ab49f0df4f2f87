#include "rules/common/patterns.h"

#include <algorithm>

#include "rules/common/annotations.h"
#include "support/glob.h"
#include "types/assembly.h"
#include "types/names.h"

namespace unheap {
namespace {

// Pool`1 as Pool.
std::string without_arity(std::string name) {
    for (size_t tick = name.find('`'); tick != std::string::npos; tick = name.find('`', tick)) {
        name.erase(tick, name.find_first_not_of("0123456789", tick + 1) - tick);
    }
    return name;
}

bool name_matches_pattern(std::string_view pattern, const std::string& name) {
    return method_glob_matches(pattern, name) ||
           (name.find('`') != std::string::npos && method_glob_matches(pattern, without_arity(name)));
}

}  // namespace

bool pattern_matches(std::string_view pattern, const TypeDef& type) {
    return name_matches_pattern(pattern, full_name(type));
}

bool pattern_matches(std::string_view pattern, const MethodDef& method) {
    if (name_matches_pattern(pattern, full_name(method)) || pattern_matches(pattern, *method.owner)) return true;
    // A property stands for its accessors.
    const std::string_view name = simple_name(method);
    return (name.starts_with("get_") || name.starts_with("set_")) &&
           name_matches_pattern(pattern, full_name(*method.owner) + "::" + std::string(name.substr(4)));
}

bool is_ordinary_member(const MethodDef& method) {
    if (method.is_static_constructor() || method.name.starts_with('<')) return false;
    if (method.is_constructor() && method.owner->category != Category::Struct) return false;
    if (is_compiler_generated(*method.owner)) return false;
    return is_getter(method) || simple_name(method).starts_with("set_") ||
           !find_attribute(method, {compiler_services, "CompilerGeneratedAttribute"});
}

bool pattern_selects(std::string_view pattern, const MethodDef& method) {
    const bool names_constructor = pattern.ends_with(".ctor") && method.is_constructor();
    return pattern_matches(pattern, method) && (names_constructor || is_ordinary_member(method));
}

bool any_pattern_selects(std::span<const std::string> patterns, const MethodDef& method) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return pattern_selects(pattern, method); });
}

}  // namespace unheap
