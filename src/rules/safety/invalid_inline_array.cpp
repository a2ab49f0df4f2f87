// invalid-inline-array: an InlineArray attribute on a type that the runtime or the compiler refuses.
#include <algorithm>

#include "rules/safety/checks.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/csharp_names.h"
#include "types/layout.h"

namespace unheap {
namespace {

std::string inline_array_fault(const TypeDef& def, int32_t length) {
    if (def.category != Category::Struct) return "is not a struct (CS0592)";
    if (length <= 0) return fmt::format("has the length {}, which must be greater than 0 (CS9167)", length);
    if ((def.flags & type_flag::explicit_layout) != 0) return "has an explicit layout (CS9168)";

    const auto fields = fields_of(def);
    const auto is_element = [](const FieldDef& field) { return !field.is_static(); };
    if (const auto count = std::ranges::count_if(fields, is_element); count != 1) {
        return fmt::format("has {} instance fields, and must have exactly one (CS9169)", count);
    }
    if (std::ranges::find_if(fields, is_element)->is_readonly()) return "has a readonly element field (CS9180)";
    const Layout& layout = layout_of(def.self);
    return layout.status == LayoutStatus::Refused ? fmt::format("cannot be loaded: {}", layout.reason) : "";
}

}  // namespace

void check_inline_array(const TypeDef& def, std::vector<Finding>& findings) {
    auto arguments = find_attribute(def, {compiler_services, "InlineArrayAttribute"});
    if (!arguments) return;
    const std::string fault = inline_array_fault(def, arguments->read<int32_t>());
    if (fault.empty()) return;
    findings.push_back(
        {Rule::InvalidInlineArray, place_of(def), fmt::format("The inline array {} {}.", csharp_name(def), fault)});
}

}  // namespace unheap
