#include "transform/loops/foreach_loops.h"

#include <algorithm>

#include "transform/body_facts.h"
#include "transform/stack/embedded.h"

namespace unheap::transform {
namespace {

using namespace ir;

// The next instruction that does something, across jumps.
Value next_effect(const Body& body, Value from) {
    for (int steps = 0; steps < 16; ++steps) {
        const Instruction& it = body[from];
        if (it.op != Op::Jump && it.op != Op::LoadVariable && it.op != Op::StoreVariable) return from;
        from = it.op == Op::Jump ? body[body.successors(it.block)[0]].first : it.next;
    }
    return Value::None;
}

// A catch inside the enumerator's life could ask for another step after an exception.
bool catches_between(const Body& body, RegionId inner, RegionId outer) {
    return std::ranges::any_of(body.regions, [&](const Region& handler) {
        const bool catches = handler.kind == RegionKind::Catch || handler.kind == RegionKind::FilteredCatch;
        return catches && body.is_within(inner, handler.guarded) && !body.is_within(outer, handler.guarded);
    });
}

// Whether `step` can run again, without `request` running first, after it has said that nothing is left.
bool steps_past_the_end(const Body& body, Value request, Value step, BlockId exit) {
    return reaches(
        body, exit, [&](BlockId block) { return block == body[request].block; },
        [&](BlockId block) { return block == body[step].block; });
}

// Whether `store` starts a `foreach` in an iterator. The enumerator is then in a compiler-generated field, which the
// user's code cannot name.
bool is_foreach_in_iterator(const Body& body, Value store) {
    const Field* enumerator = body[store].field;
    Value at = body[store].next;
    while (body[at].op != Op::StoreField) at = body[at].next;
    at = next_effect(body, body[at].next);
    if (at == Value::None || body[at].op != Op::LoadField || body[at].field != enumerator) return false;
    const Instruction& step = body[body[at].next];
    return enumerator->def->name.starts_with("<>") && step.op == Op::CallVirtual &&
           step.method->def->name == "MoveNext";
}

bool loads_variable(const Body& body, Value value, VariableId variable) {
    return body[value].op == Op::LoadVariable && body[value].variable == variable;
}

// Whether each block from `first` to the read has one edge leading to it. The read then sees each element once.
bool has_one_way_to(const Body& body, BlockId first, Value read) {
    for (BlockId at = first;; at = body.successors(at)[0]) {
        size_t edges = 0;
        for (const BlockId block : body.block_ids())
            edges += static_cast<size_t>(std::ranges::count(body.successors(block), at));
        if (edges != 1 || at == body[read].block) return edges == 1;
    }
}

bool is_disposal(const Body& body, Value call) {
    return body[call].op == Op::CallVirtual && body[call].method->is("System", "IDisposable", "Dispose");
}

// Whether the region is a `try` whose only handler is `finally { enumerator?.Dispose(); }`.
bool only_disposes(const Body& body, RegionId region, VariableId enumerator) {
    const auto guards = [&](const Region& handler) { return handler.guarded == region; };
    const auto handler = std::ranges::find_if(body.regions, guards);
    if (std::ranges::count_if(body.regions, guards) != 1 || handler->kind != RegionKind::Finally) return false;
    const auto is_applied = [&](Value id) {
        return body[id].argument_count == 1 && loads_variable(body, body.argument(id, 0), enumerator);
    };
    const auto effect_from = [&](Value from) {
        for (int steps = 0; steps < 16 && (body[from].op == Op::Jump || loads_variable(body, from, enumerator));
             ++steps)
            from = body[from].op == Op::Jump ? body[body.successors(body[from].block)[0]].first : body[from].next;
        return from;
    };
    const auto ends_at = [&](Value from) { return body[effect_from(from)].op == Op::EndFinally; };
    Value disposal = effect_from(body[handler->entry].first);
    if (body[disposal].op == Op::Branch && is_applied(disposal)) {
        const auto targets = body.successors(body[disposal].block);
        const size_t if_null = body[disposal].opcode == Opcode::Brtrue ? 1 : 0;
        if (!ends_at(body[targets[if_null]].first)) return false;
        disposal = effect_from(body[targets[1 - if_null]].first);
    }
    return is_disposal(body, disposal) && is_applied(disposal) && ends_at(body[disposal].next);
}

// Whether the enumerator can take a step after one of `disposals`, before the variable gets another.
bool steps_after_disposal(const Body& body, std::vector<Value> disposals, VariableId enumerator) {
    bool steps = false;
    walk_forward(body, FlowGraph(body, Edges::Exceptional), std::move(disposals), Edges::Exceptional, [&](Value at) {
        const Instruction& it = body[at];
        steps |= it.op == Op::CallVirtual && it.method->def->name == "MoveNext" &&
                 loads_variable(body, body.argument(at, 0), enumerator);
        return !steps && (it.op != Op::StoreVariable || it.variable != enumerator);
    });
    return steps;
}

bool is_loop_from(const Body& body, Value request, VariableId enumerator) {
    const auto calls = [&](Value call, std::string_view name) {
        return call != Value::None && body[call].op == Op::CallVirtual && body[call].method->def->name == name &&
               loads_variable(body, body.argument(call, 0), enumerator);
    };
    const Value step = next_effect(body, request);
    if (!calls(step, "MoveNext")) return false;
    const Instruction& test = body[body[step].next];
    if (test.op != Op::Branch || test.argument_count != 1 || body.argument(body[step].next, 0) != step) return false;
    const auto targets = body.successors(test.block);
    const bool loops_if_taken = test.opcode == Opcode::Brtrue;
    const BlockId round = targets[loops_if_taken ? 0 : 1];
    const Value read = next_effect(body, body[round].first);
    return calls(read, "get_Current") && has_one_way_to(body, round, read) &&
           only_disposes(body, body[test.block].region, enumerator) &&
           !catches_between(body, body[test.block].region, body[body[request].block].region) &&
           !steps_past_the_end(body, request, step, targets[loops_if_taken ? 1 : 0]);
}

// Whether the region's values stay in it, and it uses the enumerator only as the receiver of the step and the read.
bool is_self_contained(const Body& body, const Uses& uses, const ForeachLoop& loop, VariableId enumerator) {
    const auto is_inside = [&](Value id) { return body.is_within(body[body[id].block].region, loop.region); };
    for (const Value id : body.values()) {
        if (body[id].block != BlockId::None && is_inside(id) && !std::ranges::all_of(uses.of(id), is_inside))
            return false;
    }
    const auto is_receiver = [&](Value user) {
        const Value receiver = body.argument(user, 0);
        return is_inside(receiver) && loads_variable(body, receiver, enumerator) && uses.of(receiver).size() == 1;
    };
    return is_receiver(loop.step) && is_receiver(loop.read) && uses.of(loop.step).size() == 1 &&
           std::ranges::count_if(uses.of(enumerator), is_inside) == 2;
}

// Whether no jump lies between the step's test and the read.
bool reads_right_after_step(const Body& body, const ForeachLoop& loop) {
    return std::ranges::count(body.successors(body[loop.step].block), body[loop.read].block) == 1;
}

}  // namespace

bool is_enumerator_request(const Method& method) {
    return method.is("System.Collections.Generic", "IEnumerable`1", "GetEnumerator");
}

bool is_plain_foreach(const Body& body, const Uses& uses, Value call) {
    const auto stores = uses.of(call);
    if (stores.size() == 1 && stack::stores_resource(body, stores[0])) return is_foreach_in_iterator(body, stores[0]);
    if (stores.size() != 1 || body[stores[0]].op != Op::StoreVariable || body[body[stores[0]].variable].address_taken)
        return false;
    // The compiler gives loops that follow each other one variable, so each store must start a loop.
    const VariableId enumerator = body[stores[0]].variable;
    std::vector<RegionId> loops, finalized;  // The `try` of each loop, and those whose `finally` uses the enumerator.
    size_t steps = 0, reads = 0;
    std::vector<Value> disposals;
    for (const Value access : uses.of(enumerator)) {
        if (body[access].op == Op::StoreVariable) {
            if (!is_loop_from(body, access, enumerator)) return false;
            loops.push_back(body[body[next_effect(body, access)].block].region);
            continue;
        }
        for (const Value user : uses.of(access)) {
            const std::string_view name = body[user].op == Op::CallVirtual ? body[user].method->def->name : "";
            steps += name == "MoveNext" ? 1 : 0;
            reads += name == "get_Current" ? 1 : 0;
            if (name == "MoveNext" || name == "get_Current") continue;
            finalized.push_back(body[body[body[user].block].region].guarded);
            if (is_disposal(body, user)) disposals.push_back(user);
        }
    }
    const auto is_loop = [&](RegionId region) { return std::ranges::count(loops, region) == 1; };
    return steps == loops.size() && reads == loops.size() && std::ranges::all_of(finalized, is_loop) &&
           !steps_after_disposal(body, std::move(disposals), enumerator);
}

bool is_foreach_of_iterator(const Body& body, Value call) { return body[body[call].next].op == Op::StoreField; }

std::optional<ForeachLoop> find_foreach_loop(const Body& body, const Uses& uses, Value request) {
    const Value store = body[request].next;
    if (body[store].op != Op::StoreVariable || body[body[store].next].op != Op::Jump ||
        !is_plain_foreach(body, uses, request) || uses.of(request)[0] != store) {
        return std::nullopt;
    }
    const BlockId before = body[request].block, entry = body.successors(before)[0];
    ForeachLoop loop{request, next_effect(body, store), Value::None, body[entry].region};
    const Region& region = body[loop.region];
    if (region.kind != RegionKind::Try || region.entry != entry || region.parent != body[before].region)
        return std::nullopt;
    const Instruction& test = body[body[loop.step].next];
    loop.read = next_effect(body, body[body.successors(test.block)[test.opcode == Opcode::Brtrue ? 0 : 1]].first);
    const Type* read_as = body[loop.read].method->owner;
    const VariableId enumerator = body[store].variable;
    const bool fits = read_as == body[request].type && body[body[loop.step].block].region == loop.region &&
                      is_self_contained(body, uses, loop, enumerator) && reads_right_after_step(body, loop);
    return fits ? std::optional(loop) : std::nullopt;
}

}  // namespace unheap::transform
