#include "ir/edit.h"

#include <algorithm>

#include "ir/operands.h"

namespace unheap::ir {
namespace {

// `items` may lie in the pool itself, which growing would move.
template <typename T>
uint32_t append_to_pool(std::vector<T>& pool, std::span<const T> items) {
    const size_t first = pool.size();
    if (pool.capacity() < first + items.size()) {
        std::vector<T> grown;
        grown.reserve(2 * (first + items.size()));
        grown.assign(pool.begin(), pool.end());
        grown.insert(grown.end(), items.begin(), items.end());
        pool = std::move(grown);
    } else {
        for (const T item : items) pool.push_back(item);
    }
    return static_cast<uint32_t>(first);
}

}  // namespace

VariableId add_variable(Body& body, const Type* type) {
    body.variables.push_back({type});
    return VariableId(body.variables.size() - 1);
}

BlockId add_block(Body& body, RegionId region) {
    body.blocks.push_back({.region = region});
    return BlockId(body.blocks.size() - 1);
}

void set_successors(Body& body, BlockId block, std::span<const BlockId> targets) {
    body[block].first_successor = append_to_pool(body.successor_pool, targets);
    body[block].successor_count = static_cast<uint32_t>(targets.size());
}

void set_arguments(Body& body, Value instruction, std::span<const Value> arguments) {
    body[instruction].first_argument = append_to_pool(body.argument_pool, arguments);
    body[instruction].argument_count = static_cast<uint16_t>(arguments.size());
}

void set_constraint(Body& body, Value call, const Type* type) {
    if (type != nullptr) body.constraints.push_back(type);
    body[call].extra = type != nullptr ? static_cast<uint32_t>(body.constraints.size()) : 0;
}

Value insert(Body& body, BlockId block, Value before, const Instruction& instruction,
             std::span<const Value> arguments) {
    const auto id = Value(body.instructions.size());
    Instruction& added = body.instructions.emplace_back(instruction);
    added.block = block;
    added.next = before;
    Value& link_back = before == Value::None ? body[block].last : body[before].previous;
    added.previous = link_back;
    link_back = id;
    (added.previous == Value::None ? body[block].first : body[added.previous].next) = id;
    if (added.op == Op::VariableAddress) body[added.variable].address_taken = true;
    set_arguments(body, id, arguments);
    return id;
}

void remove(Body& body, Value instruction) {
    Instruction& gone = body[instruction];
    Block& block = body[gone.block];
    (gone.previous == Value::None ? block.first : body[gone.previous].next) = gone.next;
    (gone.next == Value::None ? block.last : body[gone.next].previous) = gone.previous;
    gone.block = BlockId::None;
    gone.argument_count = 0;
}

void replace_uses(Body& body, Value old_value, Value new_value) {
    std::ranges::replace(body.argument_pool, old_value, new_value);
}

BlockId split_block(Body& body, Value first) {
    const BlockId head = body[first].block;
    const BlockId tail = add_block(body, body[head].region);
    body[tail] = body[head];
    body[tail].first = first;
    const Value last_of_head = body[first].previous;
    body[head].last = last_of_head;
    body[head].successor_count = 0;
    (last_of_head == Value::None ? body[head].first : body[last_of_head].next) = Value::None;
    body[first].previous = Value::None;
    for (const Value moved : body.code(tail)) body[moved].block = tail;
    return tail;
}

void make_parameters(Body& body, std::span<const VariableId> parameters) {
    std::vector<VariableId> new_ids(body.variables.size(), VariableId::None);
    std::vector<Variable> variables;
    const auto place = [&](VariableId id) -> Variable& {
        new_ids[index_of(id)] = VariableId(variables.size());
        return variables.emplace_back(body[id]);
    };
    for (const VariableId id : parameters) {
        Variable& parameter = place(id);
        parameter.kind = VariableKind::Argument;
        parameter.slot = static_cast<uint16_t>(variables.size() - 1);
    }
    for (const VariableId id : body.variable_ids()) {
        if (new_ids[index_of(id)] != VariableId::None) continue;
        Variable& local = place(id);
        if (local.kind == VariableKind::Argument) local.kind = VariableKind::Temporary;
    }
    for (Instruction& it : body.instructions) {
        if (operand_of(it.op) == Operand::Variable) it.variable = new_ids[index_of(it.variable)];
    }
    body.variables = std::move(variables);
    body.argument_count = static_cast<uint32_t>(parameters.size());
}

}  // namespace unheap::ir
