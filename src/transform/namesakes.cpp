#include "transform/namesakes.h"

#include <algorithm>

#include "ir/mentions.h"
#include "semantics/framework_table.h"
#include "semantics/origin.h"
#include "types/assembly.h"
#include "types/names.h"

namespace unheap::transform {
namespace {

bool is_namesake(const TypeDef& def) {
    if (!def.name_space.starts_with("System") || def.missing || !def.token || is_framework_code(def)) return false;
    // The framework's own packages, such as System.Memory, bring the real types to older targets.
    const std::string_view home = def.assembly->name();
    return !home.starts_with("System.") && !home.starts_with("Microsoft.Bcl.") && !def.assembly->is_support_library() &&
           find_framework_type(full_name(def)) != nullptr;
}

bool is_free_of_namesakes(const Type* type) {
    while (type->element != nullptr) type = type->element;
    return (type->def == nullptr || !is_namesake(*type->def)) &&
           std::ranges::all_of(type->arguments, is_free_of_namesakes);
}

}  // namespace

bool uses_namesake_of_framework_type(const ir::Body& body) {
    const auto of_field = [](const Field& field) {
        return is_free_of_namesakes(field.owner) && is_free_of_namesakes(field.type);
    };
    const auto of_method = [](const Method& method) {
        return is_free_of_namesakes(method.owner) && is_free_of_namesakes(signature_of(method).result);
    };
    return !ir::all_mentions(body, {is_free_of_namesakes, is_free_of_namesakes, of_field, of_method});
}

}  // namespace unheap::transform
