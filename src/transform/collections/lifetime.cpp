#include "transform/collections/lifetime.h"

#include <algorithm>

namespace unheap::transform::collections {

using namespace ir;

constexpr size_t max_way_to_clearing = 200;

Lifetimes::Lifetimes(const Body& body, const Uses& uses)
    : body_(body), uses_(uses), graph_(body, Edges::Exceptional), liveness_(body, graph_, uses) {}

// If the next access to the variable behind `address` clears all of it, gives the instructions up to that access.
// Otherwise it is empty. The search continues across the jumps that inlining leaves.
std::vector<Value> Lifetimes::way_to_clearing(Value address) const {
    const VariableId variable = body_[address].variable;
    const auto is_its_address = [&](Value value) {
        return body_[value].op == Op::VariableAddress && body_[value].variable == variable;
    };
    std::vector<Value> way;
    for (Value at = body_[address].next; at != Value::None && way.size() < max_way_to_clearing;) {
        const Instruction& it = body_[at];
        way.push_back(at);
        if (it.op == Op::LoadVariable && it.variable == variable) break;
        if (std::ranges::any_of(body_.arguments(at), is_its_address)) {
            if (it.op == Op::InitObject && it.operand_type == body_[variable].type) return way;
            break;
        }
        const BlockId next = it.op == Op::Jump ? body_.successors(it.block)[0] : BlockId::None;
        const bool goes_straight_on = next != BlockId::None && graph_.predecessors(next).size() == 1 &&
                                      body_[next].region == body_[it.block].region;
        at = goes_straight_on ? body_[next].first : it.next;
    }
    return {};
}

void Lifetimes::walk(VariableId variable, const Liveness::Visit& visit) const {
    // An interpolation handler is made in place, and a struct closure or a twin is cleared.
    const auto starts_afresh = [&](Value address) {
        const Type* type = body_[variable].type;
        if (!way_to_clearing(address).empty()) return true;
        if (uses_.of(address).size() != 1) return false;
        const Value user = uses_.of(address)[0];
        return body_[user].op == Op::Call && body_[user].method->def->is_constructor() &&
               body_[user].method->owner == type && type->def->name == "AppendInterpolatedStringHandler";
    };
    liveness_.walk(variable, visit, starts_afresh);
}

void Lifetimes::walk(Value value, const Liveness::Visit& visit) const {
    // Until its variable is cleared, such an address leads to nothing that will be read.
    const std::vector<Value> idle =
        body_[value].op == Op::VariableAddress ? way_to_clearing(value) : std::vector<Value>();
    liveness_.walk(value, [&](Value at) {
        if (std::ranges::count(idle, at) == 0) visit(at);
    });
}

Lifetime Lifetimes::of(const Usage& usage, Value start, std::span<const Value> hand_overs) const {
    std::vector<bool> is_live(body_.instructions.size()), is_seen(body_.blocks.size());
    const auto mark = [&](Value at) { is_live[index_of(at)] = true; };
    for (const auto& value : usage.values) walk(value.id, mark);
    for (const auto& variable : usage.variables) walk(variable.id, mark);

    Lifetime lifetime;
    for (std::vector<Value> pending{body_[start].next}; !pending.empty();) {
        Value at = pending.back();
        pending.pop_back();
        const auto stops = [&] {
            return !is_live[index_of(at)] || at == start || std::ranges::count(hand_overs, at) != 0;
        };
        while (!stops() && body_[at].next != Value::None) at = body_[at].next;
        const BlockId block = body_[at].block;
        if (!is_live[index_of(at)]) {
            if (body_.terminator(block).op != Op::Throw && std::ranges::count(lifetime.ends, at) == 0)
                lifetime.ends.push_back(at);
        } else if (stops()) {
            lifetime.overlaps |= at == start;
        } else {
            for (const BlockId next : body_.successors(block)) {
                if (!is_seen[index_of(next)]) pending.push_back(body_[next].first);
                is_seen[index_of(next)] = true;
            }
        }
    }
    return lifetime;
}

std::optional<Snapshot> Lifetimes::snapshot(const Usage& usage, Value at) const {
    // A type variable may stand for a struct, so the lease cannot put another reference into a value of it.
    Snapshot found{at};
    for (const auto& [variable, is_plain] : usage.variables) {
        bool is_live = false;
        walk(variable, [&](Value before) { is_live |= before == at; });
        if (is_live && (!is_plain || !body_[variable].type->is_reference())) return std::nullopt;
        if (is_live) found.variables.push_back(variable);
    }
    for (const auto& [value, is_plain] : usage.values) {
        bool is_live = false, stays_live = false;
        walk(value, [&](Value before) {
            is_live |= before == at;
            stays_live |= before == body_[at].next;
        });
        if (is_live && (!is_plain || stays_live || !body_[value].type->is_reference())) return std::nullopt;
        for (uint32_t position = 0; is_live && position < body_[at].argument_count; ++position) {
            if (body_.argument(at, position) == value) found.arguments.push_back(position);
        }
    }
    return found;
}

}  // namespace unheap::transform::collections
