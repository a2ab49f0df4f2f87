#include <algorithm>
#include <optional>
#include <utility>

#include "ir/operands.h"
#include "ir/verify/checks.h"

namespace unheap::ir {
namespace {

size_t inputs_of_call(const Signature& signature) {
    return signature.parameters.size() + (signature.has_this() ? 1 : 0);
}

size_t expected_argument_count(const Body& body, const Instruction& it) {
    using enum Op;
    switch (it.op) {
        case Call:
        case CallVirtual: return inputs_of_call(signature_of(*it.method));
        case CallIndirect: return inputs_of_call(*it.call_site->signature) + 1;
        case NewObject: return signature_of(*it.method).parameters.size();
        case Return: return signature_of(*body.method).result->is_void() ? 0 : 1;
        case Branch:
            return it.opcode == Opcode::Brtrue || it.opcode == Opcode::Brfalse ? 1 : 2;
            // clang-format off
        case CopyBlock: case InitBlock: case StoreElement:
            return 3;
        case Binary: case Compare: case Store: case StoreField: case LoadElement: case ElementAddress:
            return 2;
        case VirtualFunctionAddress: case StoreVariable: case Unary: case Load: case InitObject: case StackAlloc:
        case LoadField: case FieldAddress: case StoreStatic: case NewArray: case ArrayLength: case Box: case Unbox:
        case UnboxAny: case CastClass: case IsInstance: case MakeTypedReference: case TypedReferenceType:
        case TypedReferenceValue: case Switch: case Throw: case EndFilter:
            return 1;
            // clang-format on
        default: return 0;
    }
}

bool has_result(const Instruction& it) {
    using enum Op;
    if (it.is_call()) return !signature_of(*it.method).result->is_void();
    if (it.op == CallIndirect) return !it.call_site->signature->result->is_void();
    constexpr Op statements[] = {StoreVariable, Store,       InitObject,   CopyBlock, InitBlock,
                                 StoreField,    StoreStatic, StoreElement, Breakpoint};
    return !is_terminator(it.op) && std::ranges::count(statements, it.op) == 0;
}

bool has_right_successors(Op op, size_t count) {
    if (op == Op::Switch) return count >= 1;
    return count == (op == Op::Branch ? 2 : op == Op::Jump || op == Op::Leave ? 1 : 0);
}

void check_instruction_shape(Verification& check, Value value) {
    const Body& body = check.body;
    const Instruction& it = body[value];
    if (it.frame >= body.frames.size()) check.report(value, "its frame does not exist");
    if (const size_t expected = expected_argument_count(body, it); it.argument_count != expected) {
        check.report(value, "it has {} arguments, not {}", it.argument_count, expected);
    }
    if (has_result(it) != (it.type != nullptr && !it.type->is_void())) {
        check.report(value, "it {} have a result type", has_result(it) ? "must" : "must not");
    }
    for (const Value argument : body.arguments(value)) {
        if (index_of(argument) >= body.instructions.size() || body[argument].block == BlockId::None) {
            check.report(value, "it uses an instruction that was removed");
        } else if (body[argument].type == nullptr || body[argument].type->is_void()) {
            check.report(value, "it uses an instruction that has no result");
        }
    }
    if (operand_of(it.op) != Operand::Variable) return;
    if (index_of(it.variable) >= body.variables.size()) {
        check.report(value, "its variable does not exist");
    } else if (it.op == Op::VariableAddress && !body[it.variable].address_taken) {
        check.report(value, "it takes the address of a variable that is not marked so");
    }
}

void check_block_shape(Verification& check, BlockId block) {
    const Body& body = check.body;
    const Value last = body[block].last;
    if (last == Value::None || !is_terminator(body[last].op)) {
        return check.report(last, "block {} has no terminator", index_of(block));
    }
    Value previous = Value::None;
    for (const Value value : body.code(block)) {
        if (body[value].block != block || body[value].previous != previous) {
            return check.report(value, "the list of block {} is broken", index_of(block));
        }
        if (is_terminator(body[value].op) && value != last)
            check.report(value, "a terminator is not last in its block");
        check_instruction_shape(check, value);
        previous = value;
    }
    if (!has_right_successors(body[last].op, body.successors(block).size())) {
        check.report(last, "block {} has the wrong number of successors", index_of(block));
    }
}

void check_region_tree(Verification& check, const std::vector<bool>& reached) {
    const Body& body = check.body;
    std::vector<bool> handled(body.regions.size());
    for (const RegionId id : body.region_ids()) {
        const Region& region = body[id];
        if (region.guarded == RegionId::None || !reached[index_of(body[region.guarded].entry)]) continue;
        handled[index_of(region.guarded)] = true;
        if (body[region.guarded].kind != RegionKind::Try || body[region.guarded].parent != region.parent ||
            !body.is_within(body[region.entry].region, id)) {
            check.report(Value::None, "handler {} is not beside its try, or does not hold its entry", index_of(id));
        }
        const bool receives_exception = region.kind != RegionKind::Finally && region.kind != RegionKind::Fault;
        if (receives_exception && body[region.entry].region != id) {
            check.report(Value::None, "handler {} starts in a try, with its exception on the stack", index_of(id));
        }
    }
    for (const BlockId block : body.block_ids()) {
        if (!reached[index_of(block)]) continue;
        for (RegionId id = body[block].region; id != RegionId::None; id = body[id].parent) {
            if (body[id].kind != RegionKind::Try || handled[index_of(id)]) continue;
            check.report(body[block].first, "try {} has no handler, or is not entered at its entry", index_of(id));
        }
    }
}

// Visits what can run without `barrier` having run to its end. `visit` returns whether to go on from that block.
template <typename Visit>
std::vector<bool> explore_blocks(const Body& body, BlockId barrier, Visit visit) {
    std::vector<std::vector<BlockId>> handlers(body.regions.size());
    for (const Region& region : body.regions) {
        if (region.guarded != RegionId::None) handlers[index_of(region.guarded)].push_back(region.entry);
    }
    std::vector<bool> reached(body.blocks.size());
    for (std::vector<BlockId> pending{BlockId::Entry}; !pending.empty();) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (reached[index_of(block)]) continue;
        reached[index_of(block)] = true;
        if (!visit(block)) continue;
        if (block != barrier)
            pending.insert(pending.end(), body.successors(block).begin(), body.successors(block).end());
        for (RegionId id = body[block].region; id != RegionId::None; id = body[id].parent) {
            for (const BlockId entry : std::exchange(handlers[index_of(id)], {})) pending.push_back(entry);
        }
    }
    return reached;
}

}  // namespace

void check_structure(Verification& check) {
    const Body& body = check.body;
    if (body.blocks.empty() || body.regions.empty() || body[BlockId::Entry].region != RegionId::Root) {
        return check.report(Value::None, "the body has no entry outside every try");
    }
    const Signature& signature = signature_of(*body.method);
    if (body.argument_count != inputs_of_call(signature) || body.variables.size() < body.argument_count) {
        return check.report(Value::None, "the body's arguments are not those of its method");
    }
    for (uint32_t at = 0; at < body.argument_count; ++at) {
        const uint32_t first = signature.has_this() ? 1 : 0;
        if (body.variables[at].type == (at < first ? this_type(*body.method) : signature.parameters[at - first]))
            continue;
        check.report(Value::None, "argument {} does not have the type that the method declares", at);
    }

    const std::vector<bool> reached = explore_blocks(body, BlockId::None, [&](BlockId block) {
        check_block_shape(check, block);
        const bool is_sound = std::ranges::all_of(body.successors(block), [&](BlockId target) {
            return target != BlockId::Entry && index_of(target) < body.blocks.size();
        });
        if (!is_sound) check.report(body[block].last, "block {} leads to the entry or to no block", index_of(block));
        return is_sound;
    });
    check_region_tree(check, reached);
}

void check_dominance(Verification& check, const FlowGraph& graph) {
    const Body& body = check.body;
    std::optional<std::vector<BlockId>> dominators;
    const auto always_runs_before = [&](BlockId definition, BlockId use) {
        if (!graph.reachable(definition)) return false;
        if (!dominators) dominators = graph.immediate_dominators();
        if (body.is_within(body[use].region, body[definition].region) &&
            dominates(graph, *dominators, definition, use)) {
            return true;
        }
        // A try can be left at any instruction, and a finally goes on only to where its `leave` was going.
        return !explore_blocks(body, definition, [](BlockId) { return true; })[index_of(use)];
    };

    std::vector<bool> defined(body.instructions.size());
    for (const BlockId block : graph.reverse_postorder()) {
        for (const Value value : body.code(block)) {
            for (const Value argument : body.arguments(value)) {
                const BlockId home = body[argument].block;
                if (home == block ? defined[index_of(argument)] : always_runs_before(home, block)) continue;
                check.report(value, "it uses %{}, which may not have been computed", index_of(argument));
            }
            defined[index_of(value)] = true;
        }
    }
}

}  // namespace unheap::ir
