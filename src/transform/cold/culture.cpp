// What may run between the place where a message was made and the place where it now is.
#include <algorithm>

#include "ir/sound_body.h"
#include "metadata/il_body.h"
#include "transform/clones.h"
#include "transform/cold/recipe.h"
#include "types/hierarchy.h"
#include "types/static_constructors.h"

namespace unheap::transform::cold {
namespace {

using namespace ir;

constexpr unsigned max_quiet_depth = 3;
constexpr size_t max_quiet_size = 160;

bool is_quiet_framework_method(const Method& method) {
    const Type* owner = method.owner;
    const std::string_view name = method.def->name;
    if (!is_framework_code(*method.def->owner)) return false;
    if (owner->is("System", "Math") || owner->is("System", "MathF")) return true;
    if (owner->is("System", "Decimal")) return name.starts_with("op_") || name == ".ctor";
    if (owner->is("System", "Nullable`1")) return name == "get_HasValue" || name == "GetValueOrDefault";
    if (owner->is("System", "Enum")) return name == "HasFlag";
    if (owner->is("System.Threading", "Interlocked") || owner->is("System.Threading", "Volatile")) return true;
    if (owner->primitive == ElementType::String) {
        const auto is_text = [](const Type* type) { return strings::is_text(type); };
        return name == "get_Length" || name == "get_Chars" || name == "IsNullOrEmpty" || name == "op_Equality" ||
               name == "op_Inequality" ||
               (name == "Concat" && std::ranges::all_of(signature_of(method).parameters, is_text));
    }
    if (owner->is("System.Collections.Generic", "List`1") && name == "get_Item") return true;
    return name == "get_Count" && !owner->is_interface() &&
           method.def->owner->name_space == "System.Collections.Generic";
}

bool is_quiet(const Rewrite& rewrite, const Body& body, Value id, unsigned depth) {
    const Instruction& it = body[id];
    if (it.op == Op::LoadStatic || it.op == Op::StoreStatic || it.op == Op::StaticAddress) {
        const TypeDef& owner = *it.field->def->owner;
        return !owner.missing && (it.field->owner == body.method->owner || !is_initialized_on_use(owner));
    }
    if (!it.is_call() && it.op != Op::NewObject) return it.op != Op::CallIndirect && it.op != Op::TailJump;

    const Method& method = *it.method;
    if (method.def->missing || body.constraint(id) != nullptr || (it.op == Op::CallVirtual && !is_final(method)))
        return false;
    if (is_quiet_framework_method(method)) return true;
    if (depth == max_quiet_depth ||
        !why_not_clonable(rewrite.shop, rewrite.target, method, *rewrite.body.method).empty() ||
        il_body_of(*method.def).code.size() > max_quiet_size) {
        return false;
    }
    const Body callee = import_sound_body(method);
    for (const Value inner : callee.values()) {
        if (!is_quiet(rewrite, callee, inner, depth + 1)) return false;
    }
    return true;
}

}  // namespace

bool may_change_culture(const Rewrite& rewrite, const Body& body, Value instruction) {
    return !is_quiet(rewrite, body, instruction, 0);
}

}  // namespace unheap::transform::cold
