#include "emit/runtime_patterns.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/uses.h"
#include "types/universe.h"

namespace unheap::emit {
namespace {

using namespace ir;

// From the start of `box` or `isinst` to the instruction that uses it, with perhaps an `ldnull` between.
constexpr uint32_t max_pattern_distance = 6;

bool continues_box_pattern(const Body& body, Value user, Value operand) {
    const Instruction &it = body[user], &source = body[operand];
    const bool tests = it.op == Op::Branch || it.op == Op::Compare || it.op == Op::IsInstance || it.op == Op::UnboxAny;
    return tests && body.argument(user, 0) == operand && it.frame == source.frame &&
           it.offset - source.offset <= max_pattern_distance;
}

void move_before(Body& body, Value moved, Value anchor) {
    const Value operand = body.argument(moved, 0);
    const Instruction original = body[moved];
    const Value copy = insert(body, body[anchor].block, anchor, original, {&operand, 1});
    body.arguments(anchor)[0] = copy;
    remove(body, moved);
}

// The values that were on IL's stack below the box are stored in variables before a branch, and so came between.
void join_box_patterns(Body& body) {
    if (std::ranges::count(body.instructions, Op::Box, &Instruction::op) == 0) return;
    const Uses uses(body);
    for (const Value box : body.values()) {
        if (body[box].op != Op::Box || body[box].block == BlockId::None) continue;
        std::vector<Value> chain{box};
        while (chain.size() == 1 || body[chain.back()].op == Op::IsInstance) {
            const auto users = uses.of(chain.back());
            if (users.size() != 1 || !continues_box_pattern(body, users[0], chain.back())) break;
            chain.push_back(users[0]);
        }
        Value anchor = chain.back();
        for (size_t at = chain.size() - 1; at-- > 0; anchor = body.argument(anchor, 0)) {
            if (body[chain[at]].next != anchor) move_before(body, chain[at], anchor);
        }
    }
}

void take_field_addresses_from_pointers(Body& body) {
    VariableId pointer = VariableId::None;
    for (const Value id : body.values()) {
        if (body[id].op != Op::FieldAddress || body[id].block == BlockId::None) continue;
        const Value owner = body.argument(id, 0);
        const Type* type = body[owner].type;
        if (type->stack != StackKind::NativeInt || type->kind == TypeKind::Pointer) continue;
        if (pointer == VariableId::None)
            pointer = add_variable(body, pointer_to(body.universe().primitive(ElementType::Void)));
        Builder code(body, id);
        code.store(pointer, owner);
        const Value typed = code.load(pointer);
        body.arguments(id)[0] = typed;
    }
}

}  // namespace

void suit_runtime_patterns(Body& body) {
    join_box_patterns(body);
    take_field_addresses_from_pointers(body);
}

}  // namespace unheap::emit
