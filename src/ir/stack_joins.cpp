#include "ir/stack_joins.h"

#include "ir/edit.h"
#include "ir/typing.h"

namespace unheap::ir {
namespace {

void store_before_leaving(Body& body, BlockId block, VariableId variable, Value value) {
    Instruction store{.op = Op::StoreVariable, .offset = body.terminator(block).offset};
    store.variable = variable;
    insert(body, block, body[block].last, store, {&value, 1});
    const Type*& type = body[variable].type;
    if (body[value].op != Op::Null) type = type == nullptr ? body[value].type : merged_type(type, body[value].type);
}

}  // namespace

void StackJoins::reset(size_t block_count) {
    entries_.assign(block_count, {});
    edges_.clear();
    values_.clear();
}

bool StackJoins::add_edge(Body& body, BlockId from, BlockId to, std::span<const Value> stack) {
    Entry& entry = entries_[index_of(to)];
    if (entry.depth >= 0 && static_cast<size_t>(entry.depth) != stack.size()) return false;
    entry.depth = static_cast<int32_t>(stack.size());
    if (stack.empty()) return true;
    if (entry.first_load == no_edge) {
        edges_.push_back({from, static_cast<uint32_t>(values_.size()), entry.last_edge});
        entry.last_edge = static_cast<uint32_t>(edges_.size() - 1);
        values_.insert(values_.end(), stack.begin(), stack.end());
        return true;
    }
    for (size_t slot = 0; slot < stack.size(); ++slot) {
        const Value load = values_[entry.first_load + slot];
        const VariableId variable = body[load].variable;
        store_before_leaving(body, from, variable, stack[slot]);
        body[load].type = body[variable].type;
    }
    return true;
}

void StackJoins::enter(Body& body, BlockId block, uint32_t offset, bool is_loop_head, std::vector<Value>& stack) {
    Entry& entry = entries_[index_of(block)];
    // ECMA-335 III.1.7.5: a block that no earlier branch reaches starts with an empty stack.
    if (entry.depth < 0) entry.depth = 0;
    stack.resize(static_cast<size_t>(entry.depth));
    for (size_t slot = 0; slot < stack.size(); ++slot) {
        stack[slot] = values_[edges_[entry.last_edge].first_value + slot];
        bool agree = !is_loop_head;
        for (uint32_t edge = entry.last_edge; edge != no_edge && agree; edge = edges_[edge].earlier) {
            agree = values_[edges_[edge].first_value + slot] == stack[slot];
        }
        if (!agree) stack[slot] = join_slot(body, block, offset, slot);
    }
    if (is_loop_head) {
        entry.first_load = static_cast<uint32_t>(values_.size());
        values_.insert(values_.end(), stack.begin(), stack.end());
    }
}

Value StackJoins::join_slot(Body& body, BlockId block, uint32_t offset, size_t slot) {
    const VariableId variable = add_variable(body, nullptr);
    const Type* type_of_null = nullptr;
    for (uint32_t edge = entries_[index_of(block)].last_edge; edge != no_edge; edge = edges_[edge].earlier) {
        const Value value = values_[edges_[edge].first_value + slot];
        store_before_leaving(body, edges_[edge].from, variable, value);
        type_of_null = body[value].type;
    }
    if (body[variable].type == nullptr) body[variable].type = type_of_null;
    Instruction load{.op = Op::LoadVariable, .offset = offset, .type = body[variable].type};
    load.variable = variable;
    return insert(body, block, Value::None, load, {});
}

}  // namespace unheap::ir
