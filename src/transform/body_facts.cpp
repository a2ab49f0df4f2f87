#include "transform/body_facts.h"

#include "ir/import.h"
#include "metadata/il_body.h"
#include "types/universe.h"

namespace unheap::transform {

using namespace ir;

size_t live_instruction_count(const Body& body) {
    return static_cast<size_t>(std::ranges::count_if(
        body.instructions, [](const Instruction& instruction) { return instruction.block != BlockId::None; }));
}

bool precedes_throw(const Body& body, Value value) { return body.terminator(body[value].block).op == Op::Throw; }

bool tests_for_null(const Body& body, Value user) {
    const Instruction& it = body[user];
    if (it.op != Op::Branch && it.op != Op::Compare) return false;
    return it.argument_count == 1 ||
           std::ranges::any_of(body.arguments(user), [&](Value each) { return body[each].op == Op::Null; });
}

BodyFacts::BodyFacts(const Body& read)
    : body(read),
      uses(read),
      graph(read, Edges::Exceptional),
      dominators_(graph.immediate_dominators()),
      positions_(read.instructions.size(), UINT32_MAX) {
    for (const BlockId block : graph.reverse_postorder()) {
        for (const Value value : body.code(block)) {
            positions_[index_of(value)] = static_cast<uint32_t>(order_.size());
            order_.push_back(value);
        }
    }
}

bool BodyFacts::precedes(Value first, Value second) const {
    if (position(first) >= position(second) || position(second) == UINT32_MAX) return false;
    const BlockId from = body[first].block, to = body[second].block;
    // A handler can be entered from the middle of a block.
    return body.is_within(body[to].region, body[from].region) && dominates(from, to);
}

bool has_tail_call(const Body& body) {
    return std::ranges::any_of(body.instructions, [](const Instruction& each) {
        return (each.prefixes & prefix::tail) != 0 || each.op == Op::TailJump;
    });
}

bool is_stored_between(const Body& body, const FlowGraph& graph, Value load, Value user) {
    std::vector<bool> seen;
    for (std::vector<Value> pending{user}; !pending.empty();) {
        const Value last = pending.back();
        pending.pop_back();
        Value at = body[last].previous;
        for (; at != Value::None && at != load; at = body[at].previous) {
            if (body[at].op == Op::StoreVariable && body[at].variable == body[load].variable) return true;
        }
        if (at == load) continue;
        seen.resize(body.blocks.size());
        for (const BlockId before : graph.predecessors(body[last].block)) {
            if (!seen[index_of(before)]) pending.push_back(body[before].last);
            seen[index_of(before)] = true;
        }
    }
    return false;
}

}  // namespace unheap::transform
