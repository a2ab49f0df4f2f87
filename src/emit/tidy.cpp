#include "emit/tidy.h"

#include <array>
#include <utility>

#include "emit/local_slots.h"
#include "ir/edit.h"
#include "ir/operands.h"

namespace unheap::emit {
namespace {

using namespace ir;

bool only_jumps(const Body& body, BlockId block) { return body[body[block].first].op == Op::Jump; }

// A jump may skip an empty block only where the longer jump crosses no other border of a region.
void thread_jumps(Body& body) {
    constexpr int max_hops = 8;  // Empty blocks can form a loop.
    for (const BlockId block : body.block_ids()) {
        if (body[block].first == Value::None) continue;
        const bool leaves = body.terminator(block).op == Op::Leave;
        for (BlockId& target : body.successors(block)) {
            for (int hop = 0; hop < max_hops && body[target].first != Value::None && only_jumps(body, target); ++hop) {
                const BlockId next = body.successors(target)[0];
                if (body[target].region != body[leaves ? next : block].region) break;
                target = next;
            }
        }
    }
}

// Where paths meet only to return a temporary, each returns for itself, and needs no temporary.
void copy_returns(Body& body) {
    for (const BlockId block : body.block_ids()) {
        if (body[block].first == Value::None || body.terminator(block).op != Op::Jump) continue;
        const Block target = body[body.successors(block)[0]];
        if (target.first == Value::None) continue;
        const Instruction load = body[target.first], exit = body[target.last];
        if (load.op != Op::LoadVariable || load.next != target.last || exit.op != Op::Return ||
            exit.argument_count == 0 || body.argument(target.last, 0) != target.first ||
            body[load.variable].kind != VariableKind::Temporary) {
            continue;
        }
        remove(body, body[block].last);
        insert(body, block, Value::None, exit, std::array{insert(body, block, Value::None, load, {})});
        set_successors(body, block, {});
    }
}

// Returns how many ways lead into each block.
std::vector<uint32_t> empty_unreachable_blocks(Body& body) {
    std::vector<std::vector<BlockId>> handlers(body.regions.size());
    for (const Region& region : body.regions) {
        if (region.guarded != RegionId::None) handlers[index_of(region.guarded)].push_back(region.entry);
    }
    std::vector<uint32_t> entrances(body.blocks.size());
    std::vector<bool> entered(body.regions.size());
    std::vector<BlockId> pending;
    const auto reach = [&](BlockId block) {
        if (entrances[index_of(block)]++ == 0) pending.push_back(block);
    };
    reach(BlockId::Entry);
    while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        for (const BlockId target : body.successors(block)) reach(target);
        for (RegionId id = body[block].region; id != RegionId::None && !entered[index_of(id)]; id = body[id].parent) {
            entered[index_of(id)] = true;
            for (const BlockId entry : handlers[index_of(id)]) reach(entry);
        }
    }
    for (const BlockId block : body.block_ids()) {
        if (entrances[index_of(block)] != 0) continue;
        for (const Value value : body.code(block)) body[value].block = BlockId::None;
        body[block] = {.region = body[block].region};
    }
    return entrances;
}

void absorb(Body& body, BlockId block, BlockId next) {
    remove(body, body[block].last);
    Block& head = body[block];
    const Block tail = std::exchange(body[next], {.region = head.region});
    for (Value value = tail.first; value != Value::None; value = body[value].next) body[value].block = block;
    body[tail.first].previous = head.last;
    (head.last == Value::None ? head.first : body[head.last].next) = tail.first;
    head.last = tail.last;
    head.first_successor = tail.first_successor;
    head.successor_count = tail.successor_count;
}

void merge_chains(Body& body, std::span<const uint32_t> entrances) {
    const auto follower = [&](BlockId block) {
        if (body[block].first == Value::None || body.terminator(block).op != Op::Jump) return BlockId::None;
        const BlockId next = body.successors(block)[0];
        return entrances[index_of(next)] == 1 && body[next].region == body[block].region ? next : BlockId::None;
    };
    // Starting at the heads moves each instruction once.
    std::vector<bool> follows(body.blocks.size());
    for (const BlockId block : body.block_ids()) {
        if (follower(block) != BlockId::None) follows[index_of(follower(block))] = true;
    }
    for (const BlockId block : body.block_ids()) {
        if (follows[index_of(block)]) continue;
        while (follower(block) != BlockId::None) absorb(body, block, follower(block));
    }
}

// A load or store of a whole variable needs no address.
void bypass_address(Body& body, Value access) {
    Instruction& instruction = body[access];
    if ((instruction.op != Op::Load && instruction.op != Op::Store) || instruction.prefixes != 0) return;
    Value address = body.argument(access, 0);
    if (body[address].op == Op::Unary && body[address].opcode == Opcode::ConvU) address = body.argument(address, 0);
    if (body[address].op != Op::VariableAddress || body[body[address].variable].type != instruction.operand_type)
        return;
    instruction.op = instruction.op == Op::Load ? Op::LoadVariable : Op::StoreVariable;
    instruction.variable = body[address].variable;
    ++instruction.first_argument;
    --instruction.argument_count;
}

// Whether storing the value and loading it again gives the same bits, and the same kind on the stack.
bool survives_store(const Body& body, Value value, const Type* variable) {
    const Type* type = body[value].type;
    // Mono may compute with more precision than a `float` keeps.
    const bool is_computed = body[value].op == Op::Binary || body[value].op == Op::Unary;
    if (variable->stack == StackKind::Float) return type == variable && !is_computed;
    if (type == variable) return true;
    if (type->stack != variable->stack || type->stack == StackKind::Struct || type->stack == StackKind::Unknown) {
        return false;
    }
    const ElementType code = underlying_type(variable)->primitive;
    return type->stack != StackKind::Int32 || code == ElementType::I4 || code == ElementType::U4;
}

// The temporaries whose every load follows a store in its own block, and which need no memory.
std::vector<bool> find_forwardable(const Body& body) {
    std::vector<bool> forwardable(body.variables.size());
    for (const VariableId id : body.variable_ids()) {
        forwardable[index_of(id)] =
            body[id].kind == VariableKind::Temporary && !body[id].pinned && index_of(id) >= body.argument_count;
    }
    std::vector<BlockId> stored_in(body.variables.size(), BlockId::None);
    for (const BlockId block : body.block_ids()) {
        for (const Value value : body.code(block)) {
            const Instruction& instruction = body[value];
            if (operand_of(instruction.op) != Operand::Variable) continue;
            const uint32_t variable = index_of(instruction.variable);
            if (instruction.op == Op::StoreVariable) {
                stored_in[variable] = block;
                if (survives_store(body, body.argument(value, 0), body[instruction.variable].type)) continue;
            } else if (instruction.op == Op::LoadVariable && stored_in[variable] == block) {
                continue;
            }
            forwardable[variable] = false;
        }
    }
    return forwardable;
}

void forward_temporaries(Body& body) {
    const std::vector<bool> forwardable = find_forwardable(body);
    std::vector<Value> held(body.variables.size(), Value::None);
    std::vector<Value> replacements(body.instructions.size(), Value::None);
    for (const BlockId block : body.block_ids()) {
        for (Value value = body[block].first, next; value != Value::None; value = next) {
            const Instruction& instruction = body[value];
            next = instruction.next;
            const bool stores = instruction.op == Op::StoreVariable;
            if ((!stores && instruction.op != Op::LoadVariable) || !forwardable[index_of(instruction.variable)])
                continue;
            if (stores) {
                held[index_of(instruction.variable)] = body.argument(value, 0);
            } else {
                replacements[index_of(value)] = held[index_of(instruction.variable)];
            }
            remove(body, value);
        }
    }
    for (const BlockId block : body.block_ids()) {
        for (const Value value : body.code(block)) {
            for (Value& argument : body.arguments(value)) {
                const Value first = argument;
                while (replacements[index_of(argument)] != Value::None) argument = replacements[index_of(argument)];
                if (argument != first) replacements[index_of(first)] = argument;
            }
        }
    }
}

// IL has no constant for a zeroed struct, so one is best zeroed where it is wanted.
void zero_in_place(Body& body, Value store) {
    const Instruction original = body[store];
    if (original.op != Op::StoreVariable && original.op != Op::StoreField && original.op != Op::Store) return;
    const Instruction& stored = body[body.arguments(store).back()];
    const Type* type = stored.type;

    if (stored.op != Op::Default || !zeroed_in_memory(type) || original.prefixes != 0) return;

    Value address = body.argument(store, 0);
    if (original.op != Op::Store) {
        Instruction locate = original;
        locate.type = byref_to(type);
        locate.op = original.op == Op::StoreField ? Op::FieldAddress : Op::VariableAddress;
        if (locate.op == Op::VariableAddress) body[locate.variable].address_taken = true;
        const std::array owner{address};
        address = insert(body, original.block, store, locate, std::span(owner).first(original.argument_count - 1));
    }
    body[store].op = Op::InitObject;
    body[store].operand_type = type;
    set_arguments(body, store, std::array{address});
}

bool has_no_effect(const Instruction& instruction) {
    switch (instruction.op) {
        case Op::Integer:
        case Op::Float:
        case Op::Null:
        case Op::String:
        case Op::Default:
        case Op::FunctionAddress:
        case Op::LoadVariable:
        case Op::VariableAddress:
        case Op::Compare: return true;
        case Op::Unary: return instruction.opcode == Opcode::ConvU || instruction.opcode == Opcode::ConvI;
        default: return false;
    }
}

void remove_unused_values(Body& body) {
    std::vector<uint32_t> uses(body.instructions.size());
    for (const BlockId block : body.block_ids()) {
        for (const Value value : body.code(block)) {
            for (const Value argument : body.arguments(value)) ++uses[index_of(argument)];
        }
    }
    for (const BlockId block : body.block_ids()) {
        for (Value value = body[block].last, previous; value != Value::None; value = previous) {
            previous = body[value].previous;
            if (uses[index_of(value)] != 0 || !has_no_effect(body[value])) continue;
            for (const Value argument : body.arguments(value)) --uses[index_of(argument)];
            remove(body, value);
        }
    }
}

}  // namespace

void tidy(Body& body) {
    thread_jumps(body);
    copy_returns(body);
    merge_chains(body, empty_unreachable_blocks(body));
    forward_temporaries(body);
    for (const BlockId block : body.block_ids()) {
        for (const Value value : body.code(block)) {
            bypass_address(body, value);
            zero_in_place(body, value);
        }
    }
    remove_unused_values(body);
}

}  // namespace unheap::emit
