// Constructors that may run a second time, to the same end.
#include <algorithm>

#include "analysis/frequency.h"
#include "ir/sound_body.h"
#include "transform/clones.h"
#include "transform/cold/recipe.h"
#include "types/hierarchy.h"

namespace unheap::transform::cold {
namespace {

using namespace ir;

constexpr unsigned max_repeated_depth = 3;
constexpr size_t max_repeated_instructions = 200;

bool only_checks_or_computes(const Method& method) {
    const std::string_view name = method.def->name;
    if (!is_framework_code(*method.def->owner)) return false;
    if (method.def->is_constructor()) return is_empty_base(method.owner);
    if (strings::is_text(method.owner))
        return name == "get_Length" || name == "IsNullOrEmpty" || name == "IsNullOrWhiteSpace";
    if (method.owner->is("System", "Math")) return name == "Abs" || name == "Clamp" || name == "Sqrt";
    const auto is_primitive = [](const Type* type) {
        return type->primitive != ElementType::End && !type->is_reference();
    };
    const bool is_guard = method.owner->is("System", "ArgumentNullException") ||
                          method.owner->is("System", "ArgumentOutOfRangeException");
    return is_guard && name.starts_with("ThrowIf") && std::ranges::all_of(method.arguments, is_primitive);
}

bool repeats(const Rewrite& rewrite, const Method& method, unsigned depth);

bool repeats(const Rewrite& rewrite, const Body& body, Value id, unsigned depth) {
    const Instruction& it = body[id];
    const auto is_on_itself = [&] {
        const Instruction& owner = body[body.argument(id, 0)];
        return !body.method->def->is_static() && owner.op == Op::LoadVariable && index_of(owner.variable) == 0;
    };
    switch (it.op) {
        case Op::StoreVariable: return body.method->def->is_static() || index_of(it.variable) != 0;
        case Op::LoadVariable:
        case Op::Unary:
        case Op::Binary:
        case Op::ArrayLength:
        case Op::Jump:
        case Op::Branch:
        case Op::Switch:
        case Op::Return: return true;
        case Op::LoadField:
        case Op::StoreField: return is_on_itself();
        case Op::Call:
        case Op::CallVirtual:
            if (it.method->def->missing || body.constraint(id) != nullptr ||
                (it.op == Op::CallVirtual && !is_final(*it.method)))
                return false;
            if (is_timeless(body, id) || only_checks_or_computes(*it.method)) return true;
            return (it.method->def->is_static() || is_on_itself()) && repeats(rewrite, *it.method, depth + 1);
        default: return is_timeless(body, id);
    }
}

bool repeats(const Rewrite& rewrite, const Method& method, unsigned depth) {
    if (depth > max_repeated_depth ||
        !why_not_clonable(rewrite.shop, rewrite.target, method, *rewrite.body.method).empty())
        return false;
    const Body body = import_sound_body(method);
    if (body.regions.size() != 1 || body.instructions.size() > max_repeated_instructions) return false;
    // What the first run did not throw on, the second will not.
    const std::vector<Frequency> frequencies = block_frequencies(body, rewrite.shop.scanner.throw_helpers());
    for (const Value id : body.values()) {
        if (frequencies[index_of(body[id].block)] != Frequency::Throw && !repeats(rewrite, body, id, depth))
            return false;
    }
    return true;
}

}  // namespace

bool is_repeatable(const Rewrite& rewrite, const Method& constructor) { return repeats(rewrite, constructor, 0); }

}  // namespace unheap::transform::cold
