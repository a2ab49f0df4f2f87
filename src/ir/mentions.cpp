#include "ir/mentions.h"

#include <algorithm>

#include "ir/operands.h"

namespace unheap::ir {
namespace {

template <typename Test, typename Subject>
bool passes_if_asked(const Test& test, const Subject& subject) {
    return !test || test(subject);
}

bool instruction_passes(const Body& body, Value id, const MentionTests& tests) {
    const Instruction& instruction = body[id];
    const Type* constraint = body.constraint(id);
    if (constraint != nullptr && !passes_if_asked(tests.named_type, constraint)) return false;
    if (instruction.type != nullptr && !passes_if_asked(tests.variable_type, instruction.type)) return false;
    const Op op = instruction.op;
    switch (operand_of(op)) {
        case Operand::Type: {
            const bool moves = op == Op::Load || op == Op::Store || op == Op::LoadElement || op == Op::StoreElement;
            const StackKind kind = instruction.operand_type->stack;
            const bool needs_token = !moves || kind == StackKind::Struct || kind == StackKind::Unknown;
            return passes_if_asked(needs_token ? tests.named_type : tests.variable_type, instruction.operand_type);
        }
        case Operand::Field: return passes_if_asked(tests.field, *instruction.field);
        case Operand::Method: return passes_if_asked(tests.method, *instruction.method);
        default:
            return op != Op::Default || instruction.type->stack != StackKind::Struct ||
                   passes_if_asked(tests.named_type, instruction.type);
    }
}

}  // namespace

bool all_mentions(const Body& body, const MentionTests& tests) {
    for (const Value id : body.values()) {
        if (body[id].block != BlockId::None && !instruction_passes(body, id, tests)) return false;
    }
    const auto region_passes = [&](const Region& region) {
        return region.catch_type == nullptr || passes_if_asked(tests.named_type, region.catch_type);
    };
    const auto variable_passes = [&](const Variable& variable) {
        return passes_if_asked(tests.variable_type, variable.type);
    };
    return std::ranges::all_of(body.regions, region_passes) && std::ranges::all_of(body.variables, variable_passes);
}

}  // namespace unheap::ir
