#include "analysis/escape/solver.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <utility>

#include "types/assembly.h"
#include "types/hierarchy.h"

namespace unheap::points_to {
namespace {

// The size of a graph past which no more calls are looked into.
constexpr size_t base_graph_budget = 6000, graph_budget_per_instruction = 40;
constexpr uint8_t max_call_generation = 10;
// Keeps the slots of a summary within 16 bits.
constexpr uint16_t max_call_arguments = 255;
constexpr unsigned max_reviews = 8;
constexpr size_t max_nodes_searched_for_subject = 16;
// A summary whose callees have taken this much work looks into no more of them. Without a limit, a few objects that
// live through a whole parser or serializer would take most of a scan's time.
constexpr uint64_t max_callees_weight = 4000;
constexpr uint64_t weight_of_reading_a_body = 50;
// Generic recursion can make ever larger types.
constexpr uint32_t max_generic_argument_size = 40;

bool has_huge_arguments(const Method& method) {
    const auto is_huge = [](const Type* type) { return type->size > max_generic_argument_size; };
    return is_huge(method.owner) || std::ranges::any_of(method.arguments, is_huge);
}

}  // namespace

void Solver::reset(Universe& universe, bool summarizing, size_t instruction_count) {
    graph_.reset();
    universe_ = &universe;
    summarizing_ = summarizing;
    stops_early_ = true;
    budget_ = base_graph_budget + graph_budget_per_instruction * instruction_count;
    callees_weight_ = 0;
    weighed_.clear();
    calls_.clear();
    arguments_.clear();
    queue_.clear();
    put_off_.clear();
    reviews_left_ = max_reviews;
    asked_.clear();
    deferred_.clear();
    if (!dispatched_.empty()) dispatched_ = {};
}

CallId Solver::record_call(Call call, std::span<const Cell> arguments) {
    const auto id = static_cast<CallId>(calls_.size());
    call.first_argument = static_cast<uint32_t>(arguments_.size());
    call.argument_count = static_cast<uint16_t>(arguments.size());
    if (call.first == CallId::None) call.first = id;
    if (call.kind == CallKind::Virtual || call.kind == CallKind::Direct) {
        if (call.method->owner->is_delegate() && call.method->def->name == "Invoke") {
            call.kind = CallKind::Invoke;
        } else if (call.kind == CallKind::Virtual && !call.method->def->missing && is_final(*call.method)) {
            call.kind = CallKind::Direct;
        }
    }
    arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
    calls_.push_back(call);
    return id;
}

void Solver::watch_arguments(CallId id) {
    for (size_t position = 0; position < (*this)[id].argument_count; ++position) {
        const Cell cell = argument((*this)[id], position);
        if (!is_constant(cell)) graph_.watch(cell, Arrival::Role::Argument, id);
    }
}

CallId Solver::add_call(Call call, std::span<const Cell> arguments) {
    const CallId id = record_call(call, arguments);
    if (!is_constant(call.result)) {
        const Node lazy = graph_.add_node(NodeKind::Lazy);
        graph_[lazy].call = id;
        graph_.add(call.result, lazy);
    }
    watch_arguments(id);
    return id;
}

CallId Solver::add_call_within(CallId outer, Call call, std::span<const Cell> arguments) {
    call.generation = (*this)[outer].generation + 1;
    call.first = (*this)[outer].first;
    return add_call(call, arguments);
}

void Solver::enqueue(CallId id) {
    Call& call = call_at(id);
    if (call.queued || call.settled) return;
    call.queued = true;
    queue_.push_back(id);
}

bool Solver::demand(CallId id) {
    if (id == CallId::None) {
        reviews_left_ = 0;
        return take_up_again();
    }
    Call& call = call_at(id);
    if (call.demanded || call.started) return false;
    call.demanded = true;
    // It may be queued already, but must now come before the call that needs it.
    call.queued = true;
    queue_.push_back(id);
    return true;
}

uint32_t Solver::weight() const {
    return static_cast<uint32_t>(
        std::min<uint64_t>(callees_weight_ + graph_.size() + weight_of_reading_a_body, heaviest));
}

void Solver::ask_about(Node node) {
    graph_[node].asked = true;
    asked_.push_back(node);
}

// What is out of sight anyway is followed only where the question is about it, for it may yet be seen to escape.
bool Solver::is_followed(Node node) const {
    const NodeData& root = graph_[graph_[node].root];
    return root.kind > NodeKind::Lazy && (root.marks & mark::escapes) == 0 &&
           (root.asked || (root.marks & mark::unknown) == 0);
}

bool Solver::has_followed_argument(const Call& call) const {
    for (size_t position = 0; position < call.argument_count; ++position) {
        for (FactId at = graph_.first_fact(argument(call, position)); at != FactId::None; at = graph_[at].next) {
            if (is_followed(graph_[at].node)) return true;
        }
    }
    return false;
}

// Whether an argument is, or holds, something that the answer is about.
bool Solver::can_reach_subject(const Call& call) const {
    boost::container::static_vector<Node, max_nodes_searched_for_subject> found;
    const auto search = [&](Cell cell) {
        for (FactId at = graph_.first_fact(cell); at != FactId::None; at = graph_[at].next) {
            const Node node = graph_[graph_[at].node].root;
            if (!is_followed(node) || std::ranges::find(found, node) != found.end()) continue;
            if (graph_[node].asked || (graph_[node].marks & mark::shared) != 0 || found.size() == found.capacity())
                return true;
            found.push_back(node);
        }
        return false;
    };
    for (size_t position = 0; position < call.argument_count; ++position) {
        if (search(argument(call, position))) return true;
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (size_t next = 0; next < found.size(); ++next) {
        for (PartId part = graph_[found[next]].first_part; part != PartId::None; part = graph_[part].next) {
            if (search(graph_[part].cell)) return true;
        }
    }
    return false;
}

void Solver::put_off(CallId id) {
    if (std::exchange(call_at(id).put_off, true)) return;
    put_off_.push_back(id);
    for (size_t position = 0; position < (*this)[id].argument_count; ++position) {
        graph_.mark(argument((*this)[id], position), mark::pending, OriginId::None);
    }
}

bool Solver::take_up_again() {
    if (reviews_left_ != 0) --reviews_left_;
    return 0 != std::erase_if(put_off_, [&](CallId id) {
               if (reviews_left_ != 0 && !(*this)[id].started && !can_reach_subject((*this)[id])) return false;
               call_at(id).put_off = false;
               enqueue(id);
               return true;
           });
}

bool Solver::demand_arguments(CallId id) {
    bool any = false;
    for (size_t position = 0; position < (*this)[id].argument_count; ++position) {
        for (FactId at = graph_.first_fact(argument((*this)[id], position)); at != FactId::None; at = graph_[at].next) {
            const NodeData& node = graph_[graph_[at].node];
            if (node.kind == NodeKind::Lazy && demand(node.call)) any = true;
        }
    }
    return any;
}

bool Solver::all_asked_escape() {
    while (!asked_.empty() && (graph_[asked_.back()].marks & mark::escapes) != 0) asked_.pop_back();
    return asked_.empty();
}

void Solver::handle(const Arrival& arrival) {
    const Node node = graph_[arrival.fact].node;
    switch (arrival.role) {
        case Arrival::Role::Receiver: dispatch(arrival.call, arrival.fact); break;
        case Arrival::Role::StoredInResult:
            if (is_followed(node)) demand(arrival.call);
            break;
        case Arrival::Role::Argument:
            if ((*this)[arrival.call].started || is_followed(node)) enqueue(arrival.call);
            break;
    }
}

ArgumentStates Solver::states_of(const Call& call) const {
    ArgumentStates states = call.expanded_for.value_or(ArgumentStates());
    for (size_t position = 0; position < std::min<size_t>(call.argument_count, ArgumentStates::capacity); ++position) {
        for (FactId at = graph_.first_fact(argument(call, position)); at != FactId::None; at = graph_[at].next) {
            const Node node = graph_[at].node;
            const uint8_t marks = graph_.marks_of(node);
            if (is_followed(node) || graph_[node].tells_its_code()) {
                states.raise(position, ArgumentState::Tracked);
            } else if ((marks & mark::escapes) != 0) {
                states.raise(position, ArgumentState::Heap);
            } else if ((marks & mark::unknown) != 0) {
                states.raise(position, ArgumentState::Opaque);
            } else if (node == Node::Inert) {
                states.raise(position, ArgumentState::Inert);
            }
        }
    }
    return states;
}

OriginId Solver::origin_at(const Call& call, Reason reason) {
    Origin origin = graph_[call.origin];
    origin.step.reason = reason;
    origin.step.callee = call.method != nullptr ? call.method->def : origin.step.callee;
    return graph_.add_origin(origin.step, origin.outer);
}

void Solver::give_up(CallId id, Reason reason, size_t first_argument) {
    const Call call = (*this)[id];
    if (call.given_up && first_argument != 0) return;
    call_at(id).given_up = true;
    const OriginId origin = origin_at(call, reason);
    for (size_t position = first_argument; position < call.argument_count; ++position) {
        graph_.mark(argument(call, position), mark::unknown, origin);
    }
    graph_.add(call.result, Node::Opaque);
}

std::optional<SummaryKey> Solver::look_into(CallId id, const SummarySource& source) {
    const Call call = (*this)[id];
    call_at(id).started = call_at(id).settled = true;
    if (graph_.size() > budget_ || call.generation > max_call_generation || call.argument_count > max_call_arguments ||
        (call.method != nullptr && has_huge_arguments(*call.method))) {
        give_up(id, Reason::TooComplex);
    } else if (call.kind == CallKind::Constrained) {
        resolve_constrained(id);
    } else if (call.kind != CallKind::Direct) {
        if (call.argument_count != 0) graph_.watch(argument(call, 0), Arrival::Role::Receiver, id);
    } else if (!apply_model(*this, id, source.model_of(*call.method->def))) {
        return expand(id, source);
    }
    return std::nullopt;
}

std::optional<SummaryKey> Solver::expand(CallId id, const SummarySource& source) {
    const MethodDef& callee = *(*this)[id].method->def;
    if (callee.missing || callee.assembly().is_reference_assembly()) {
        give_up(id, Reason::MissingCode);
        return std::nullopt;
    }
    if (!callee.token || !callee.has_body()) {
        give_up(id, Reason::NoBody);
        return std::nullopt;
    }
    if (callees_weight_ > max_callees_weight) {
        give_up(id, Reason::TooComplex);
        return std::nullopt;
    }
    Call& call = call_at(id);
    call.settled = false;
    // The states of the arguments choose the summary, so the calls that give the arguments go ahead of this one.
    enqueue(id);
    if (demand_arguments(id)) return std::nullopt;
    const SummaryKey key = {&callee, states_of(call)};
    const bool is_new = call.expanded_for != key.states;
    const Summary* summary = is_new ? source.find(key) : nullptr;
    if (is_new && summary == nullptr) return key;
    queue_.pop_back();
    call.queued = false;
    call.expanded_for = key.states;
    if (!is_new) return std::nullopt;
    if (summarizing_ && summary->weight != 0 && std::ranges::find(weighed_, summary) == weighed_.end()) {
        callees_weight_ += summary->weight;
        weighed_.push_back(summary);
    }
    apply_summary(id, *summary);
    return std::nullopt;
}

std::optional<SummaryKey> Solver::solve(const SummarySource& source) {
    while (true) {
        graph_.propagate();
        if (stops_early_ && all_asked_escape()) return std::nullopt;
        std::vector<Arrival>& arrivals = graph_.arrivals();
        if (!arrivals.empty()) {
            // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
            for (size_t next = 0; next < arrivals.size(); ++next) handle(Arrival(arrivals[next]));
            arrivals.clear();
            continue;
        }
        if (queue_.empty() && (put_off_.empty() || !take_up_again())) return std::nullopt;
        if (queue_.empty()) continue;
        // Last first: what happens to an object in the end often makes its earlier calls irrelevant.
        const CallId id = queue_.back();
        queue_.pop_back();
        Call& call = call_at(id);
        call.queued = false;
        if (call.settled) continue;
        if (!call.started && !call.demanded) {
            if (!has_followed_argument(call)) continue;
            if (reviews_left_ != 0 && !can_reach_subject(call)) {
                put_off(id);
                continue;
            }
        }
        if (const std::optional<SummaryKey> needed = look_into(id, source)) return needed;
    }
}

}  // namespace unheap::points_to
