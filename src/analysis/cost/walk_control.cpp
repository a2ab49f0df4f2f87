// Branches, loops and exceptions.
//
// A loop is unrolled as long as the facts decide its test. One with a counter and many trips is walked on the facts
// that hold for every pass, and multiplied. Any other is walked until those facts are found, and has no maximum if a
// pass allocates.
#include <algorithm>

#include "analysis/cost/counted_loop.h"
#include "analysis/cost/walk.h"
#include "analysis/jit/constant_folding.h"

namespace unheap::cost {

using ir::BlockId;
using ir::index_of;
using ir::Op;
using ir::RegionId;

namespace {

constexpr uint32_t max_unrolled_passes = 300;

auto handlers_of(const Plan& plan, RegionId guarded) {
    return std::ranges::equal_range(plan.handlers, guarded, {}, &std::pair<RegionId, RegionId>::first);
}

// The kinds that the runtime itself throws have known types. Everything else may match any handler.
bool may_catch(const ir::Region& handler, uint8_t kinds) {
    if (handler.kind == ir::RegionKind::FilteredCatch) return true;
    if (handler.kind != ir::RegionKind::Catch) return false;
    const Type* type = handler.catch_type;
    if (kinds == thrown::anything || type == nullptr || type->def == nullptr) return true;
    constexpr auto catchers = std::to_array<std::pair<std::string_view, uint8_t>>({
        {"Object", thrown::anything},
        {"Exception", thrown::anything},
        {"SystemException", thrown::anything},
        {"NullReferenceException", thrown::null_reference},
        {"IndexOutOfRangeException", thrown::index},
        {"ArithmeticException", thrown::arithmetic},
        {"DivideByZeroException", thrown::arithmetic},
        {"OverflowException", thrown::arithmetic},
        {"InvalidCastException", thrown::cast},
        {"ArrayTypeMismatchException", thrown::cast},
    });
    return std::ranges::any_of(catchers, [&](const auto& catcher) {
        return (catcher.second & kinds) != 0 && type->is("System", catcher.first);
    });
}

// A handler can be entered in the middle of anything, so only the arguments that never change are still known.
State state_in_handler(const Activation& activation) {
    State state{.bytes = {activation.state.bytes.min, Tally::unbounded}};
    for (const auto& entry : activation.state.variables) {
        if (!activation.plan->reassigned[index_of(entry.first)]) state.variables.push_back(entry);
    }
    return state;
}

}  // namespace

bool Walker::start_next_block() {
    Activation& activation = top();
    if (activation.waiting.empty()) return false;
    auto next = activation.waiting.extract(activation.waiting.begin());
    if (steps_ < steps_to_count)
        std::erase_if(activation.loops, [&](const Loop& loop) { return loop.last < next.key(); });
    activation.state = std::move(next.mapped());
    activation.at = activation.body()[next.key()].first;
    return true;
}

void Walker::run_terminator() {
    Activation& activation = top();
    const ir::Body& body = activation.body();
    const ir::Instruction& instruction = body[activation.at];
    const auto successors = body.successors(instruction.block);
    RegionId region = body[instruction.block].region;
    switch (instruction.op) {
        case Op::Jump: return flow(successors[0], std::move(activation.state));
        case Op::Branch: return run_branch();
        case Op::Switch:
            if (const std::optional<int64_t> index = number_of(activation.argument(0))) {
                ++activation.decisions;
                const uint64_t taken = std::min<uint64_t>(static_cast<uint64_t>(*index), successors.size() - 1);
                return flow(successors[taken], std::move(activation.state), true);
            }
            for (const BlockId next : successors) flow(next, activation.state);
            return;
        case Op::Leave: return leave_towards(region, successors[0]);
        case Op::EndFinally:
            while (region != RegionId::Root && body[region].guarded == RegionId::None) region = body[region].parent;
            for (const BlockId target : std::exchange(activation.leave_targets[region], {}))
                leave_towards(region, target);
            return;
        case Op::Return: return add_exit(instruction.argument_count != 0 ? activation.argument(0) : nullptr);
        case Op::TailJump:
            record({.kind = CostKind::Unknown, .bytes = {0, std::nullopt}, .reason = "it jumps to another method"});
            spend({0, Tally::unbounded}, "it jumps to another method");
            activation.state.heap.clear();
            return add_exit(nullptr);
        default:
            raise(thrown::anything);
            if (options_.strict) add_exit(nullptr);
    }
}

std::optional<bool> Walker::decide(Opcode opcode, const Fact* left, const Fact* right) {
    if (number_of(left) && number_of(right)) return fold_comparison(opcode, left->number, right->number);
    if (number_of(right) == 0 && truth_of(left)) return fold_comparison(opcode, 1, 0);
    if (number_of(left) == 0 && truth_of(right)) return fold_comparison(opcode, 0, 1);
    const bool tests_identity = opcode == Opcode::Ceq || opcode == Opcode::Beq || opcode == Opcode::BneUn;
    if (!tests_identity || left == nullptr || right == nullptr || left->kind != right->kind) return std::nullopt;
    if (left->kind == FactKind::ThreadId) return opcode != Opcode::BneUn;
    if (left->kind == FactKind::Object && left->cell != Cell::None && right->cell != Cell::None &&
        left->cell == right->cell && top().state.tracks(facts_.address(left->cell))) {
        return opcode != Opcode::BneUn;
    }
    return std::nullopt;
}

void Walker::run_branch() {
    Activation& activation = top();
    const ir::Instruction& branch = activation.body()[activation.at];
    const auto successors = activation.body().successors(branch.block);
    const Fact *left = activation.argument(0), *right = activation.argument(branch.argument_count - 1);
    std::optional<bool> taken = branch.argument_count == 2 ? decide(branch.opcode, left, right) : truth_of(left);
    if (taken && branch.opcode == Opcode::Brfalse) taken = !*taken;

    // A cache that was there before the call is filled.
    const auto is_once = [&](BlockId block) {
        return activation.plan->frequencies[index_of(block)] == Frequency::Once;
    };
    if (!taken && !options_.strict && (is_existing(left) || is_existing(right)) && !is_once(branch.block) &&
        is_once(successors[0]) != is_once(successors[1]) && trusts_cache(branch.block)) {
        taken = is_once(successors[1]);
    }
    if (successors[0] <= branch.block && run_counted_latch(taken == true)) return;
    if (taken) {
        ++activation.decisions;
        return flow(successors[*taken ? 0 : 1], std::move(activation.state), true);
    }
    flow(successors[0], activation.state);
    flow(successors[1], std::move(activation.state));
}

// Says whether it has dealt with the branch.
bool Walker::run_counted_latch(bool decided) {
    Activation& activation = top();
    const ir::Instruction& branch = activation.body()[activation.at];
    const auto successors = activation.body().successors(branch.block);
    const LoopTest test = test_of(activation.body(), activation.at);
    const std::optional<int64_t> bound =
        test.bound != ir::Value::None ? number_of(activation.values[index_of(test.bound)]) : 0;
    Loop& loop = loop_at(successors[0]);
    if (loop.last != branch.block) return false;

    if (loop.phase == Loop::Phase::LastPass) {
        std::erase_if(activation.loops, [&](const Loop& other) { return other.first == successors[0]; });
        flow(successors[1], std::move(activation.state));
        return true;
    }
    if (loop.phase == Loop::Phase::Counting) {
        if (bound != loop.bound || steps_ >= steps_to_count) {
            loop.phase = Loop::Phase::Widening;
            return false;
        }
        const Tally start = loop.entry.bytes, end = activation.state.bytes;
        const bool changed = loop.entry.join(facts_, activation.state);
        loop.entry.bytes = start;
        if (!changed) {
            loop.phase = Loop::Phase::LastPass;
            const uint64_t most = end.max == Tally::unbounded ? Tally::unbounded : end.max - start.max;
            loop.entry.bytes.add({end.min - start.min, most}, loop.trips - 1);
        }
        wait_at(loop.first, loop.entry);
        return true;
    }

    const std::optional<int64_t> value = number_of(activation.values[index_of(test.counter)]);
    const bool may_unroll = steps_ < steps_to_unroll;
    if (loop.phase != Loop::Phase::Unrolling || !decided || !value || !bound || (may_unroll && loop.passes != 0)) {
        return false;
    }
    const std::optional<LoopCounter> counter = find_counter(activation.body(), branch.block);
    const auto trips = counter ? remaining_trips(test.opcode, *value, *bound, counter->step) : std::nullopt;
    if (!trips || (may_unroll && *trips < max_unrolled_passes)) return false;
    loop.phase = Loop::Phase::Counting;
    loop.trips = *trips;
    loop.bound = *bound;
    loop.entry = std::move(activation.state);
    loop.entry.set_variable(counter->variable, nullptr);
    wait_at(loop.first, loop.entry);
    return true;
}

// Goes to the next finally handler on the way out of `from`, or else to the target.
void Walker::leave_towards(RegionId from, BlockId target) {
    Activation& activation = top();
    const ir::Body& body = activation.body();
    for (RegionId region = from; !body.is_within(body[target].region, region); region = body[region].parent) {
        for (const auto& [guarded, handler] : handlers_of(*activation.plan, region)) {
            if (body[handler].kind != ir::RegionKind::Finally) continue;
            std::vector<BlockId>& targets = activation.leave_targets[handler];
            if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
            return flow(body[handler].entry, activation.state);
        }
    }
    flow(target, activation.state);
}

void Walker::flow(BlockId target, State state, bool decided) {
    Activation& activation = top();
    if (!options_.strict && activation.plan->frequencies[index_of(target)] == Frequency::Throw) {
        // The exception is thrown there, which may be inside another try.
        activation.throws = thrown::anything;
        if (activation.plan->handlers.empty()) return;
    }
    if (target > activation.body()[activation.at].block) return wait_at(target, std::move(state));
    flow_back(target, std::move(state), decided);
}

void Walker::wait_at(BlockId target, State state) {
    const auto place = top().waiting.find(target);
    if (place == top().waiting.end()) {
        top().waiting.emplace(target, std::move(state));
    } else {
        place->second.join(facts_, state);
    }
}

Loop& Walker::loop_at(BlockId first) {
    Activation& activation = top();
    auto loop = std::ranges::find(activation.loops, first, &Loop::first);
    if (loop == activation.loops.end()) {
        loop = activation.loops.insert(loop, {first, activation.plan->last_latch[index_of(first)]});
    }
    loop->last = std::max(loop->last, activation.body()[activation.at].block);
    return *loop;
}

void Walker::flow_back(BlockId first, State state, bool decided) {
    Activation& activation = top();
    Loop& loop = loop_at(first);
    if (loop.phase == Loop::Phase::Unrolling) {
        // A loop that tests at its top, or in its middle, comes back by a plain jump.
        const bool tested_earlier = activation.body()[activation.at].op != Op::Branch &&
                                    std::exchange(loop.decisions, activation.decisions) != activation.decisions;
        if (!(decided || tested_earlier) || ++loop.passes > max_unrolled_passes || steps_ >= steps_to_unroll) {
            loop.phase = Loop::Phase::Widening;
            loop.entry = state;
        }
        return wait_at(first, std::move(state));
    }
    const Tally start = loop.entry.bytes;
    if (state.bytes.max > start.max) {
        activation.endless = true;
        if (activation.why_unbounded.empty())
            activation.why_unbounded = "it allocates in a loop whose trip count is not constant";
    }
    const bool changed = loop.entry.join(facts_, state) || state.bytes.min < start.min;
    loop.phase = Loop::Phase::Widening;
    if (changed) wait_at(first, loop.entry);
}

void Walker::raise(uint8_t kinds) {
    Activation& activation = top();
    activation.throws |= kinds;
    if (kinds == 0 || activation.plan->handlers.empty()) return;
    constexpr std::string_view caught = "an exception may be caught";
    const ir::Body& body = activation.body();
    for (RegionId region = body[body[activation.at].block].region; region != RegionId::None;
         region = body[region].parent) {
        for (const auto& [guarded, handler] : handlers_of(*activation.plan, region)) {
            const BlockId entry = body[handler].entry;
            if (!may_catch(body[handler], kinds)) continue;
            if (activation.plan->frequencies[index_of(entry)] != Frequency::Throw) {
                const uint32_t offset = body[body[entry].first].offset;
                const CostItem item{
                    .kind = CostKind::Unknown, .offset = offset, .bytes = {0, std::nullopt}, .reason = caught};
                activation.items.try_emplace({offset, CostKind::Unknown, 0}, item);
                if (activation.why_unbounded.empty()) activation.why_unbounded = caught;
            }
            flow(entry, state_in_handler(activation));
        }
    }
}

void Walker::add_exit(const Fact* result) {
    Activation& activation = top();
    activation.state.variables.clear();
    if (!activation.exit) {
        activation.exit = std::move(activation.state);
        activation.result = result;
        return;
    }
    FactList lost;
    activation.result = facts_.join(activation.result, result, lost);
    activation.exit->join(facts_, activation.state);
    for (const Fact* fact : lost) activation.exit->leak(fact);
}

}  // namespace unheap::cost
