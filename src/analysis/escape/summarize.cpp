#include "analysis/escape/summarize.h"

#include <algorithm>
#include <tuple>

#include "analysis/escape/trail.h"

namespace unheap::points_to {
namespace {

constexpr size_t max_summary_effects = 96;
constexpr size_t max_trail_steps = 12;
constexpr uint16_t no_slot = UINT16_MAX;

// The memory of one thread's summaries in the making.
struct SummaryScratch {
    std::vector<uint16_t> slots;  // By node.
    std::vector<Node> unwritten;
    std::vector<Effect> effects;
    std::vector<Step> steps;
    std::vector<uint32_t> trail_starts;  // By effect.
};

class SummaryWriter {
public:
    SummaryWriter(Solver& solver, const Boundary& boundary, SummaryScratch& scratch)
        : solver_(solver), graph_(solver.graph()), boundary_(boundary), scratch_(scratch) {
        scratch.slots.assign(graph_.node_count(), no_slot);
        scratch.unwritten.clear();
        scratch.effects.clear();
        scratch.steps.clear();
        scratch.trail_starts.clear();
        for (const Node argument : boundary.arguments) {
            if (argument != Node::None) slot_entry(argument) = slot_count_;
            ++slot_count_;
        }
    }

    void write() {
        write_copies(slot::result, boundary_.result);
        for (const DeferredCall& deferred : solver_.deferred_calls()) write_call(deferred);
        for (size_t index = 0; index < graph_.node_count() && !is_too_large(); ++index) {
            const auto node = static_cast<Node>(index);
            if (graph_[node].kind != NodeKind::Symbolic) continue;
            write_marks(node);
            write_stores(node);
        }
        while (!scratch_.unwritten.empty() && !is_too_large()) {
            const Node node = scratch_.unwritten.back();
            scratch_.unwritten.pop_back();
            write_definition(node);
        }
    }

    bool is_too_large() const { return scratch_.effects.size() > max_summary_effects; }
    bool is_waiting_for_calls() const { return waiting_; }

    Summary finish(Arena& arena) const {
        const std::span<Effect> effects = arena.copy(scratch_.effects);
        const std::span<const Step> steps = arena.copy(scratch_.steps);
        for (size_t index = 0; index < effects.size(); ++index) {
            effects[index].trail.steps = steps.data() + scratch_.trail_starts[index];
        }
        return {.slot_count = slot_count_, .effects = effects, .weight = solver_.weight()};
    }

private:
    uint16_t& slot_entry(Node node) { return scratch_.slots[static_cast<uint32_t>(node)]; }

    uint16_t own_slot(Node node) {
        uint16_t& entry = slot_entry(node);
        if (entry == no_slot) {
            entry = slot_count_++;
            scratch_.unwritten.push_back(node);
        }
        return entry;
    }

    // The slot that stands for the node as a value. What is out of the caller's hands needs none of its own.
    uint16_t value_slot(Node node) {
        const NodeData& data = graph_[node];
        if (data.kind == NodeKind::Inert) return slot::inert;
        if (data.kind == NodeKind::Lazy) {
            if (solver_.demand(data.call)) waiting_ = true;
            return slot::empty;
        }
        const NodeData& root = graph_[data.root];
        if ((root.marks & (mark::pending | mark::escapes | mark::unknown)) == mark::pending &&
            solver_.demand(CallId::None))
            waiting_ = true;
        if (data.tells_its_code()) return own_slot(node);
        if ((root.marks & mark::escapes) != 0) return slot::heap;
        return (root.marks & mark::unknown) != 0 && !root.asked ? slot::opaque : own_slot(node);
    }

    // `append_trail` adds the effect's steps.
    template <typename AppendTrail>
    void add(Effect effect, AppendTrail&& append_trail) {
        std::vector<Step>& steps = scratch_.steps;
        const size_t start = steps.size();
        append_trail(steps);
        if (steps.size() - start > max_trail_steps) {
            steps.erase(steps.begin() + static_cast<ptrdiff_t>(start + max_trail_steps / 2),
                        steps.end() - max_trail_steps / 2);
        }
        effect.trail.count = static_cast<uint32_t>(steps.size() - start);
        scratch_.trail_starts.push_back(static_cast<uint32_t>(start));
        scratch_.effects.push_back(effect);
    }
    void add(const Effect& effect) {
        add(effect, [](std::vector<Step>&) {});
    }

    // Calls `write(slot, fact)` for what the cell holds, naming each constant slot once.
    template <typename Write>
    void for_each_value(Cell cell, Node except, Write&& write) {
        uint32_t constants_seen = 1U << slot::empty;
        for (FactId at = graph_.first_fact(cell); at != FactId::None; at = graph_[at].next) {
            if (graph_[at].node == except) continue;
            const uint16_t value = value_slot(graph_[at].node);
            if (value >= slot::result) {
                write(value, at);
            } else if ((constants_seen & 1U << value) == 0) {
                constants_seen |= 1U << value;
                write(value, FactId::None);
            }
        }
    }

    void write_copies(uint16_t target, Cell cell) {
        for_each_value(cell, Node::None, [&](uint16_t value, FactId fact) {
            add({.kind = Effect::Kind::Copy, .target = target, .source = value},
                [&](std::vector<Step>& steps) { append_way_to(graph_, fact, steps); });
        });
    }

    void write_call(const DeferredCall& deferred) {
        const Call call = solver_[deferred.call];
        if (call.given_up) return;
        const uint16_t first = slot_count_;
        slot_count_ += call.argument_count;
        for (uint16_t position = 0; position < call.argument_count; ++position) {
            write_copies(first + position, solver_.argument(call, position));
        }
        const Effect effect = {.kind = Effect::Kind::Call,
                               .call = call.kind,
                               .target = own_slot(deferred.result),
                               .source = call.argument_count != 0 ? first : slot::empty,
                               .argument_count = call.argument_count,
                               .type = call.constraint,
                               .method = call.method};
        add(effect, [&](std::vector<Step>& steps) { append_origin(graph_, call.origin, steps); });
    }

    void write_marks(Node node) {
        const NodeData& data = graph_[node];
        const auto write = [&](uint8_t marks, uint8_t reported, const Cause& cause) {
            // The caller passes a mark on from a node to its parts by itself.
            if (data.depth != 0 && cause.holder == data.parent) return;
            add({.kind = Effect::Kind::Mark, .marks = marks, .source = own_slot(node)},
                [&](std::vector<Step>& steps) { append_way_to_mark(graph_, node, reported, steps); });
        };
        const uint8_t raw = data.marks & (mark::exposed | mark::offset);
        if ((data.marks & mark::escapes) != 0) {
            write(mark::escapes, mark::escapes, data.escapes);
        } else if ((data.marks & mark::unknown) != 0) {
            write(mark::unknown, mark::unknown, data.unknown);
        } else if (raw != 0) {
            write(raw, mark::exposed, data.exposed);
        }
    }

    void write_stores(Node node) {
        const NodeData& data = graph_[node];
        // All that such a node holds has its marks already, and reading it gives the caller Heap or Opaque.
        const bool is_lost = (data.marks & (mark::escapes | mark::unknown | mark::exposed)) != 0;
        for (PartId id = data.first_part; id != PartId::None; id = graph_[id].next) {
            const Part& part = graph_[id];
            if (is_lost && data.target == nullptr) {
                if ((data.marks & mark::escapes) == 0 && boundary_.coarseness < 2) write_stored_arguments(node, part);
                continue;
            }
            for_each_value(part.cell, part.earlier,
                           [&](uint16_t value, FactId fact) { write_store(node, part, value, fact); });
        }
    }

    // They are unknown, but escape for certain where the caller's object does.
    void write_stored_arguments(Node node, const Part& part) {
        for (FactId at = graph_.first_fact(part.cell); at != FactId::None; at = graph_[at].next) {
            if (graph_[graph_[at].node].asked) write_store(node, part, value_slot(graph_[at].node), at);
        }
    }

    void write_store(Node node, const Part& part, uint16_t value, FactId fact) {
        add({.kind = Effect::Kind::Store, .target = own_slot(node), .source = value, .key = part.key},
            [&](std::vector<Step>& steps) { append_way_to(graph_, fact, steps); });
    }

    void write_definition(Node node) {
        const NodeData& data = graph_[node];
        const uint16_t target = slot_entry(node);
        if (data.kind == NodeKind::Symbolic) {
            for (PartId id = data.first_with_earlier; id != PartId::None; id = graph_[id].next_with_earlier) {
                add({.kind = Effect::Kind::Load,
                     .target = target,
                     .source = own_slot(graph_[id].owner),
                     .key = graph_[id].key});
            }
        } else if (data.root != node) {
            add({.kind = Effect::Kind::Address,
                 .node = data.kind,
                 .target = target,
                 .source = own_slot(data.parent),
                 .key = data.key});
        } else {
            add({.kind = Effect::Kind::New,
                 .node = data.kind,
                 .call = data.target_kind,
                 .target = target,
                 .type = data.type,
                 .method = data.target});
            write_marks(node);
            write_stores(node);
        }
    }

    Solver& solver_;
    const Graph& graph_;
    const Boundary& boundary_;
    SummaryScratch& scratch_;
    uint16_t slot_count_ = slot::first_argument;
    bool waiting_ = false;
};

// First the parts of the arguments are given up, and then all but the arguments themselves.
void coarsen(Solver& solver, Boundary& boundary) {
    Graph& graph = solver.graph();
    const OriginId origin = graph.add_origin({});
    for (const Node argument : boundary.arguments) {
        if (argument != Node::None) graph.mark(argument, mark::exposed, {.origin = origin});
    }
    if (++boundary.coarseness == 1) return;
    solver.give_up_deferred_calls(true);
    graph.mark(boundary.result, mark::unknown, origin);
}

}  // namespace

std::optional<Summary> summarize(Solver& solver, Boundary& boundary, Arena& arena) {
    if (solver.give_up_deferred_calls(false)) return std::nullopt;
    thread_local SummaryScratch scratch;
    SummaryWriter writer(solver, boundary, scratch);
    writer.write();
    if (writer.is_too_large()) {
        if (boundary.coarseness == 2) return too_complex_summary;
        coarsen(solver, boundary);
        return std::nullopt;
    }
    if (writer.is_waiting_for_calls()) return std::nullopt;
    return writer.finish(arena);
}

bool have_same_effects(const Summary& first, const Summary& second) {
    const auto meaning = [](const Effect& effect) {
        return std::tie(effect.kind, effect.node, effect.call, effect.marks, effect.target, effect.source,
                        effect.argument_count, effect.key, effect.type, effect.method);
    };
    return first.known == second.known && std::ranges::equal(first.effects, second.effects, {}, meaning, meaning);
}

}  // namespace unheap::points_to
