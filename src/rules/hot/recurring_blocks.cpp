#include "rules/hot/recurring_blocks.h"

#include <algorithm>

#include "analysis/lazy_initialization.h"
#include "ir/edit.h"

namespace unheap {
namespace {

using ir::BlockId;
using ir::Op;
using ir::Value;

constexpr size_t max_flag_tests = 32;

struct FlagTest {
    const FieldDef* flag;
    BlockId when_false, when_true;
};

std::optional<FlagTest> flag_test_ending(const BodyIndex& index, BlockId block) {
    const ir::Body& body = index.body;
    const Value branch = body[block].last;
    if (body[branch].op != Op::Branch || body[branch].argument_count != 1) return std::nullopt;
    bool taken_when_true = body[branch].opcode == Opcode::Brtrue;
    Value tested = index.source(body.argument(branch, 0));
    // Debug builds write `!flag` as `flag == 0`.
    if (body[tested].op == Op::Compare && body[tested].opcode == Opcode::Ceq) {
        const ir::Instruction& other = body[body.argument(tested, 1)];
        if (other.op != Op::Integer || other.integer != 0) return std::nullopt;
        tested = body.argument(tested, 0);
        taken_when_true = !taken_when_true;
    }
    const ir::Instruction& load = body[tested];
    if (load.op != Op::LoadField && load.op != Op::LoadStatic) return std::nullopt;
    if (load.field->type->primitive != ElementType::Boolean) return std::nullopt;
    const auto targets = body.successors(block);
    return FlagTest{load.field->def, targets[taken_when_true ? 1 : 0], targets[taken_when_true ? 0 : 1]};
}

bool stores_to_field(const ir::Instruction& instruction, const FieldDef& field) {
    return (instruction.op == Op::StoreField || instruction.op == Op::StoreStatic) && instruction.field->def == &field;
}

bool stores_truth(const ir::Body& body, Value store, bool truth) {
    const ir::Instruction& stored = body[body.arguments(store).back()];
    return stored.op == Op::Integer && (stored.integer != 0) == truth;
}

// Whether the address of a flag goes to anything but a method that only reads it, such as ToString or Volatile.Read.
bool is_lent_out(const BodyIndex& index, Value address) {
    return std::ranges::any_of(index.consumers(address), [&](Value user) {
        if (!index.body[user].is_call()) return index.body[user].op != Op::Load;
        const Method& callee = *index.body[user].method;
        const bool is_receiver = callee.owner->primitive == ElementType::Boolean && !callee.def->is_static();
        return !is_receiver && !callee.is("System.Threading", "Volatile", "Read");
    });
}

// Outside constructors, the flag is only ever given this value. A flag such as `dirty` is not.
bool is_only_set_to(const FieldDef& flag, bool truth, const FieldStores& stores) {
    if (flag.access() != Access::Private) return false;
    ir::Body body;
    for (const MethodDef* writer : stores.writers_of(flag)) {
        if (writer->is_constructor() || writer->is_static_constructor()) continue;
        if (!import_callee(writer->self, body)) return false;
        const BodyIndex index(body);
        for (const Value at : body.values()) {
            if (!may_write_field(body[at], flag)) continue;
            if (stores_to_field(body[at], flag) ? !stores_truth(body, at, truth) : is_lent_out(index, at)) return false;
        }
    }
    return true;
}

// Whether the block sets the flag, itself or in a method of the flag's type that it calls.
bool sets_flag(const ir::Body& body, BlockId block, const FieldDef& flag, const FieldStores& stores) {
    const auto writers = stores.writers_of(flag);
    for (const Value at : body.code(block)) {
        if (stores_to_field(body[at], flag)) return true;
        if (body[at].is_call() && std::ranges::find(writers, body[at].method->def) != writers.end()) return true;
    }
    return false;
}

// Whether every path from `first` sets the flag before it returns or leaves the guarded blocks.
bool always_sets_flag(const ir::Body& body, BlockId first, const std::vector<bool>& guarded, const FieldDef& flag,
                      const FieldStores& stores) {
    std::vector<bool> seen(body.blocks.size());
    std::vector<BlockId> pending{first};
    while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (!guarded[ir::index_of(block)]) return false;
        if (seen[ir::index_of(block)] || sets_flag(body, block, flag, stores)) continue;
        if (body.terminator(block).op == Op::Return) return false;
        seen[ir::index_of(block)] = true;
        pending.insert(pending.end(), body.successors(block).begin(), body.successors(block).end());
    }
    return true;
}

// `first` and the blocks that only it leads to.
std::vector<bool> blocks_guarded_by(const BodyIndex& index, BlockId first) {
    const std::vector<BlockId> dominators = index.graph().immediate_dominators();
    std::vector<bool> guarded(index.body.blocks.size());
    for (const BlockId block : index.graph().reverse_postorder()) {
        const BlockId above = dominators[ir::index_of(block)];
        guarded[ir::index_of(block)] = block == first || (above != BlockId::None && guarded[ir::index_of(above)]);
    }
    return guarded;
}

// A field whose first value leads to `first`, and whose final value does not.
struct InitialGuard {
    const FieldDef* field;
    BlockId first;
    std::optional<bool> final_value;  // None for a reference, which goes from null to an object.
};

std::vector<InitialGuard> initial_guards(const BodyIndex& index) {
    const ir::Body& body = index.body;
    std::vector<InitialGuard> guards;
    for (const BlockId block : body.block_ids()) {
        if (body.terminator(block).op != Op::Branch || guards.size() > max_flag_tests) continue;
        if (const auto flag = flag_test_ending(index, block)) {
            guards.push_back({flag->flag, flag->when_false, true});
            guards.push_back({flag->flag, flag->when_true, false});
        } else if (const auto null = null_test_ending(body, block)) {
            guards.push_back({body[null->access].field->def, null->when_null, std::nullopt});
        }
    }
    return guards;
}

// The scan has judged the null tests whose field is stored in the same method.
bool is_stored_here(const FieldDef& field, const ir::Body& body) {
    return std::ranges::any_of(body.instructions,
                               [&](const ir::Instruction& at) { return stores_to_field(at, field); });
}

void clear_guarded_initializers(const BodyIndex& index, const FieldStores& stores, std::vector<bool>& recurring) {
    for (const InitialGuard& guard : initial_guards(index)) {
        if (index.graph().predecessors(guard.first).size() != 1) continue;
        if (!guard.final_value && is_stored_here(*guard.field, index.body)) continue;
        const std::vector<bool> guarded = blocks_guarded_by(index, guard.first);
        // A flag that is set only on some condition, such as `dead`, guards the ordinary work of many frames.
        if (!always_sets_flag(index.body, guard.first, guarded, *guard.field, stores)) continue;
        if (guard.final_value && !is_only_set_to(*guard.field, *guard.final_value, stores)) continue;
        for (size_t block = 0; block < guarded.size(); ++block) recurring[block] = recurring[block] && !guarded[block];
    }
}

// The block stores the number of the state to resume in. Compilers put that state's code right after the return.
bool suspends_iterator(const ir::Body& body, BlockId block) {
    for (const Value at : body.code(block)) {
        if (body[at].op != Op::StoreField || body[at].field->def->name != "<>1__state") continue;
        const ir::Instruction& state = body[body.argument(at, 1)];
        if (state.op == Op::Integer && state.integer > 0) return true;
    }
    return false;
}

}  // namespace

std::vector<bool> recurring_blocks(const ScannedMethod& method, const BodyIndex& index, const FieldStores& stores) {
    std::vector<bool> recurring;
    for (const Frequency frequency : method.frequencies()) {
        recurring.push_back(frequency != Frequency::Once && frequency != Frequency::Throw);
    }
    clear_guarded_initializers(index, stores, recurring);
    return recurring;
}

std::vector<bool> blocks_in_source_loops(const ir::Body& move_next) {
    ir::Body resumed = move_next;
    bool recognised = false;
    for (uint32_t block = 0; block + 1 < move_next.blocks.size(); ++block) {
        if (!suspends_iterator(move_next, BlockId{block})) continue;
        resumed[resumed[BlockId{block}].last].op = Op::Jump;
        ir::set_successors(resumed, BlockId{block}, std::array{BlockId{block + 1}});
        recognised = true;
    }
    // Another compiler's iterator counts as a whole.
    if (!recognised) return std::vector<bool>(move_next.blocks.size(), true);
    return ir::FlowGraph(resumed, ir::Edges::Normal).blocks_in_cycles();
}

}  // namespace unheap
