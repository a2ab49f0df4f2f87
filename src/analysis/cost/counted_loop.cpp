#include "analysis/cost/counted_loop.h"

#include <algorithm>
#include <utility>

namespace unheap::cost {
namespace {

using ir::BlockId;
using ir::Op;
using ir::Value;

std::optional<int64_t> step_of_store(const ir::Body& body, Value store) {
    const Value sum = body.argument(store, 0);
    const Opcode opcode = body[sum].opcode;
    const bool adds = opcode == Opcode::Add || opcode == Opcode::AddOvf;
    if (body[sum].op != Op::Binary || (!adds && opcode != Opcode::Sub && opcode != Opcode::SubOvf)) return std::nullopt;
    const ir::Instruction& old = body[body.argument(sum, 0)];
    Value amount = body.argument(sum, 1);
    if (body[amount].op == Op::Unary && body[amount].opcode == Opcode::ConvI8) amount = body.argument(amount, 0);
    if (old.op != Op::LoadVariable || old.variable != body[store].variable || old.block != body[store].block ||
        body[amount].op != Op::Integer || !std::in_range<int32_t>(body[amount].integer)) {
        return std::nullopt;
    }
    return adds ? body[amount].integer : -body[amount].integer;
}

// The store that gives the latch the value that it tests: the last of its own block, or of the block before.
Value store_before_test(const ir::Body& body, BlockId latch, BlockId first) {
    const Value tested = test_of(body, body[latch].last).counter;
    const auto feeds_test = [&](Value value) {
        if (body[value].op != Op::StoreVariable) return false;
        return body.argument(value, 0) == tested ||
               (body[tested].op == Op::LoadVariable && body[tested].block == latch && value < tested &&
                body[tested].variable == body[value].variable);
    };
    for (const Value value : body.code(latch)) {
        if (feeds_test(value)) return value;
    }
    if (latch == first) return Value::None;
    const auto before = static_cast<BlockId>(ir::index_of(latch) - 1);
    for (const Value value : body.code(before)) {
        if (feeds_test(value) && body[before].successor_count == 1 && body.successors(before)[0] == latch) return value;
    }
    return Value::None;
}

}  // namespace

LoopTest test_of(const ir::Body& body, Value branch) {
    const auto operands = body.arguments(branch);
    const LoopTest plain = {body[branch].opcode, operands[0], operands.size() == 2 ? operands[1] : Value::None};
    const Value store = body[operands[0]].previous;
    if (plain.opcode != Opcode::Brtrue || body[operands[0]].op != Op::LoadVariable || store == Value::None ||
        body[store].op != Op::StoreVariable || body[store].variable != body[operands[0]].variable) {
        return plain;
    }
    Value condition = body.argument(store, 0);
    const bool negated = body[condition].op == Op::Compare && body[condition].opcode == Opcode::Ceq &&
                         body[body.argument(condition, 1)].op == Op::Integer &&
                         body[body.argument(condition, 1)].integer == 0;
    if (negated) condition = body.argument(condition, 0);
    const Opcode opcode = body[condition].opcode;
    if (body[condition].op != Op::Compare || (opcode != Opcode::Clt && opcode != Opcode::Cgt)) return plain;
    const Opcode when_less = negated ? Opcode::Bge : Opcode::Blt, when_greater = negated ? Opcode::Ble : Opcode::Bgt;
    return {opcode == Opcode::Clt ? when_less : when_greater, body.argument(condition, 0), body.argument(condition, 1)};
}

std::optional<LoopCounter> find_counter(const ir::Body& body, BlockId latch) {
    const BlockId first = body.successors(latch)[0];
    const Value store = store_before_test(body, latch, first);
    const std::optional<int64_t> step = store != Value::None ? step_of_store(body, store) : std::nullopt;
    if (!step || *step == 0) return std::nullopt;
    const ir::VariableId variable = body[store].variable;
    const ElementType width = body[variable].type->primitive;
    if (body[variable].address_taken || width < ElementType::I4 || width > ElementType::U8) return std::nullopt;

    for (uint32_t index = ir::index_of(first); index <= ir::index_of(latch); ++index) {
        const auto block = static_cast<BlockId>(index);
        const auto stores_again = [&](Value value) {
            return value != store && body[value].op == Op::StoreVariable && body[value].variable == variable;
        };
        for (const Value value : body.code(block)) {
            if (stores_again(value)) return std::nullopt;
        }
        // An inner loop that starts with the outer one's first block counts as another way to start again.
        const auto bypasses = [&](BlockId next) {
            return next <= first || (next == latch && body[store].block != latch && block != body[store].block);
        };
        if (block != latch && std::ranges::any_of(body.successors(block), bypasses)) return std::nullopt;
    }
    return LoopCounter{variable, *step};
}

std::optional<uint64_t> remaining_trips(Opcode test, int64_t value, int64_t bound, int64_t step) {
    using enum Opcode;
    if (!std::in_range<int32_t>(value) || !std::in_range<int32_t>(bound)) return std::nullopt;
    const bool is_unsigned = test >= BgeUn && test <= BltUn;
    const bool rises = test == Blt || test == Ble || test == BltUn || test == BleUn;
    const bool falls = test == Bgt || test == Bge || test == BgtUn || test == BgeUn;
    const bool inclusive = test == Ble || test == BleUn || test == Bge || test == BgeUn;
    const int64_t distance = step > 0 ? bound - value : value - bound, stride = std::abs(step);
    if (test == BneUn || test == Brtrue) {
        if (distance <= 0 || distance % stride != 0) return std::nullopt;
    } else if (step > 0 ? !rises : !falls) {
        return std::nullopt;
    }
    const int64_t trips = (distance + (inclusive ? stride : stride - 1)) / stride;
    const int64_t last = value + trips * step;
    if (trips <= 0 || !std::in_range<int32_t>(last) || (is_unsigned && std::min({value, bound, last}) < 0)) {
        return std::nullopt;
    }
    return trips;
}

}  // namespace unheap::cost
