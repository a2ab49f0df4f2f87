// Adding a callee's summary to its caller's graph.
#include <boost/container/small_vector.hpp>

#include "analysis/escape/solver.h"

namespace unheap::points_to {

Node Solver::add_fresh_object(CallId id, NodeKind kind, const Type* type) {
    const Node node = graph_.add_node(kind, type);
    graph_[node].call = (*this)[id].first;
    return node;
}

void Solver::apply_summary(CallId id, const Summary& summary) {
    if (!summary.known) {
        call_at(id).settled = true;
        return give_up(id, summary.reason);
    }
    const Call call = (*this)[id];
    if (call.argument_count > ArgumentStates::capacity) give_up(id, Reason::TooComplex, ArgumentStates::capacity);
    if (summary.effects.empty()) return;
    boost::container::small_vector<Cell, 32> slots = {Cell::Empty, Cell::Heap, Cell::Opaque, Cell::Inert, call.result};
    for (size_t position = 0; position < call.argument_count; ++position) slots.push_back(argument(call, position));
    while (slots.size() < summary.slot_count) slots.push_back(graph_.add_cell());
    for (const Effect& effect : summary.effects) apply_effect(id, effect, {slots.data(), slots.size()});
}

void Solver::apply_effect(CallId id, const Effect& effect, std::span<const Cell> slots) {
    const Cell target = slots[effect.target], source = slots[effect.source];
    const Substitution generics = (*this)[id].method->substitution();
    const auto origin_with = [&](Trail inside) {
        Origin origin = graph_[(*this)[id].origin];
        origin.step.inside = inside;
        return graph_.add_origin(origin.step, origin.outer);
    };
    const auto origin = [&] { return effect.trail.count != 0 ? origin_with(effect.trail) : (*this)[id].origin; };
    const Type* type = effect.type != nullptr ? substitute(effect.type, generics) : nullptr;
    const Method* method = effect.method != nullptr ? substitute(effect.method, generics) : nullptr;
    switch (effect.kind) {
        case Effect::Kind::New: {
            const Node node = add_fresh_object(id, effect.node, type);
            graph_[node].target = method;
            graph_[node].target_kind = effect.call;
            graph_.add(target, node);
            break;
        }
        case Effect::Kind::Copy: graph_.copy(target, source, origin()); break;
        case Effect::Kind::Load: graph_.load(target, source, effect.key); break;
        case Effect::Kind::Store: graph_.store(target, effect.key, source, origin()); break;
        case Effect::Kind::Address: graph_.address(target, source, effect.key, effect.node); break;
        case Effect::Kind::Mark: graph_.mark(source, effect.marks, origin()); break;
        case Effect::Kind::Call: {
            // The last step of the trail is the deferred call itself, and those before it lead there.
            const OriginId outer = origin_with({effect.trail.steps, effect.trail.count - 1});
            const OriginId own = graph_.add_origin(effect.trail.steps[effect.trail.count - 1], outer);
            add_call_within(id, {effect.call, method, type, target, own},
                            slots.subspan(effect.source, effect.argument_count));
            break;
        }
    }
}

}  // namespace unheap::points_to
