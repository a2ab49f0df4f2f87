// ECMA-335 I.12.4.2.8: how control may enter and leave exception regions.
#include "ir/verify/checks.h"

namespace unheap::ir {
namespace {

bool is_catch_region(RegionKind kind) { return kind == RegionKind::Catch || kind == RegionKind::FilteredCatch; }

template <typename Predicate>
bool lies_in_region(const Body& body, BlockId block, Predicate matches) {
    for (RegionId id = body[block].region; id != RegionId::None; id = body[id].parent) {
        if (matches(body[id].kind)) return true;
    }
    return false;
}

// The region that a transfer to `target` must start in, or leave to: a try is entered only at its first instruction.
RegionId region_before_entering(const Body& body, BlockId target, RegionId from) {
    RegionId id = body[target].region;
    while (!body.is_within(from, id) && body[id].kind == RegionKind::Try && body[id].entry == target)
        id = body[id].parent;
    return id;
}

void check_branch_targets(Verification& check, Value branch) {
    const Body& body = check.body;
    const RegionId from = body[body[branch].block].region;
    for (const BlockId target : body.successors(body[branch].block)) {
        const RegionId to = region_before_entering(body, target, from);
        if (to == from) continue;
        return check.report(branch, "{}",
                            body.is_within(from, to) ? "it branches out of a try or a handler without `leave`"
                                                     : "it branches into the middle of a try, or into a handler");
    }
}

void check_leave_target(Verification& check, Value leave) {
    const Body& body = check.body;
    const RegionId from = body[body[leave].block].region;
    const RegionId to = region_before_entering(body, body.successors(body[leave].block)[0], from);
    for (RegionId id = from; id != to; id = body[id].parent) {
        const Region& region = body[id];
        if (region.kind == RegionKind::Root)
            return check.report(leave, "it leaves into the middle of a try, or into a handler");
        if (is_catch_region(region.kind) && region.guarded == to) return;  // A catch may resume its own try.
        if (region.kind != RegionKind::Try && !is_catch_region(region.kind)) {
            return check.report(leave, "it leaves a finally, a fault or a filter");
        }
    }
}

void check_tail_call(Verification& check, Value call) {
    const Body& body = check.body;
    if (!body[call].is_call() && body[call].op != Op::CallIndirect) {
        return check.report(call, "`tail.` is not followed by a call");
    }
    if (body[body[call].block].region != RegionId::Root) check.report(call, "a tail call lies in a try or a handler");
    const Value next = body[call].next;
    if (body[next].op != Op::Return || (body[next].argument_count != 0 && body.argument(next, 0) != call)) {
        check.report(call, "a tail call is not followed by `ret`");
    }
}

}  // namespace

void check_regions(Verification& check, Value value) {
    const Body& body = check.body;
    const Instruction& it = body[value];
    const Region& region = body[body[it.block].region];
    const auto require = [&](bool holds, std::string_view fault) {
        if (!holds) check.report(value, "{}", fault);
    };
    if ((it.prefixes & prefix::tail) != 0) check_tail_call(check, value);
    switch (it.op) {
        case Op::Jump:
        case Op::Branch:
        case Op::Switch: return check_branch_targets(check, value);
        case Op::Leave: return check_leave_target(check, value);
        case Op::Return:
        case Op::TailJump: return require(region.kind == RegionKind::Root, "it returns from inside a try or a handler");
        case Op::Rethrow:
            return require(lies_in_region(body, it.block, is_catch_region), "`rethrow` lies outside a catch");
        case Op::EndFinally:
            return require(region.kind == RegionKind::Finally || region.kind == RegionKind::Fault,
                           "`endfinally` lies outside a finally or a fault");
        case Op::EndFilter: return require(region.kind == RegionKind::Filter, "`endfilter` lies outside a filter");
        case Op::StackAlloc:
            return require(!lies_in_region(body, it.block, [](RegionKind kind) { return kind > RegionKind::Try; }),
                           "`localloc` lies in a handler");
        case Op::CaughtException:
            return require(region.entry == it.block && it.previous == Value::None &&
                               (is_catch_region(region.kind) || region.kind == RegionKind::Filter),
                           "the exception is not taken at the start of a catch or a filter");
        default: return;
    }
}

}  // namespace unheap::ir
