// Solves the graph of one method, looking into just those calls that can change the answer.
//
// A call stays a Lazy node until something that is being followed is passed to it or stored in its result. Then the
// callee's summary is added to the graph. Where the summary is not there yet the solver stops, and can go on later, so
// that a long chain of calls needs no recursion.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "analysis/escape/graph.h"
#include "analysis/escape/models.h"

namespace unheap::points_to {

class SummarySource {
public:
    // Null where it has to be computed first.
    virtual const Summary* find(const SummaryKey& key) const = 0;
    virtual Model model_of(const MethodDef& method) const = 0;

protected:
    ~SummarySource() = default;
};

struct Call {
    CallKind kind = CallKind::Direct;
    const Method* method = nullptr;  // Null for Format and Provider.
    const Type* constraint = nullptr;
    Cell result = Cell::Empty;
    OriginId origin = OriginId::None;
    bool arrays_agree = false;  // The arrays among its arguments are known to hold the same kind of element.

    // The solver's own.
    uint32_t first_argument = 0;
    uint16_t argument_count = 0;
    uint8_t generation = 0;       // How many calls it takes to get from the method's own code to this one.
    CallId first = CallId::None;  // The one among those that is in the method's own code.
    bool demanded = false;        // Its result matters.
    bool queued = false, started = false;
    bool settled = false;  // No new argument can add to what it does.
    bool given_up = false, put_off = false;
    std::optional<ArgumentStates> expanded_for;
};

// A call that only the caller can resolve, because it knows the receiver or the generic argument.
struct DeferredCall {
    CallId call;    // Never expanded: it collects the arguments.
    Node receiver;  // None for a constrained call.
    Node result;
};

class Solver {
public:
    // A solver that is `summarizing` may defer calls.
    void reset(Universe& universe, bool summarizing, size_t instruction_count);

    Graph& graph() { return graph_; }
    const Graph& graph() const { return graph_; }

    // `call.kind` is Virtual for any call through a slot; the solver finds out the rest.
    CallId add_call(Call call, std::span<const Cell> arguments);
    // Makes the result cell complete, where it would otherwise hold a Lazy node. False if it was asked before.
    // None stands for all the calls that were put off.
    bool demand(CallId id);
    // Solving may stop as soon as all such nodes escape.
    void ask_about(Node node);
    void keep_going_when_all_escape() { stops_early_ = false; }

    // Gives the summary that it needs to go on, or nothing when it is done.
    std::optional<SummaryKey> solve(const SummarySource& source);

    // The work so far, with that which went into the summaries used.
    uint32_t weight() const;

    const Call& operator[](CallId id) const { return calls_[static_cast<uint32_t>(id)]; }
    Cell argument(const Call& call, size_t position) const { return arguments_[call.first_argument + position]; }
    std::span<const DeferredCall> deferred_calls() const { return deferred_; }
    // Treats as unknown those whose receiver is out of sight, or else all. False if there were none.
    bool give_up_deferred_calls(bool all);

    // For what happens inside a call.
    CallId add_call_within(CallId outer, Call call, std::span<const Cell> arguments);
    Node add_fresh_object(CallId id, NodeKind kind, const Type* type);
    // The arguments and the result become unknown.
    void give_up(CallId id, Reason reason, size_t first_argument = 0);
    OriginId origin_at(const Call& call, Reason reason);

private:
    Call& call_at(CallId id) { return calls_[static_cast<uint32_t>(id)]; }
    CallId record_call(Call call, std::span<const Cell> arguments);

    void watch_arguments(CallId id);
    void enqueue(CallId id);
    bool is_followed(Node node) const;
    bool has_followed_argument(const Call& call) const;
    bool can_reach_subject(const Call& call) const;
    void put_off(CallId id);
    bool take_up_again();
    bool demand_arguments(CallId id);
    bool all_asked_escape();
    void handle(const Arrival& arrival);
    std::optional<SummaryKey> look_into(CallId id, const SummarySource& source);
    std::optional<SummaryKey> expand(CallId id, const SummarySource& source);
    ArgumentStates states_of(const Call& call) const;

    // In dispatch.cpp.
    void resolve_constrained(CallId id);
    void dispatch(CallId id, FactId receiver);
    void dispatch_on_object(CallId id, Node object, Cell receiver);
    void give_up_on_receiver(CallId id, Cell receiver);
    void invoke(CallId id, Node delegate);
    void format(CallId id, Node object, Cell receiver);
    void call_target(CallId id, Node object, Call target, std::optional<Cell> receiver);
    void defer(CallId id, FactId receiver);

    // In apply_summary.cpp.
    void apply_summary(CallId id, const Summary& summary);
    void apply_effect(CallId id, const Effect& effect, std::span<const Cell> slots);

    Graph graph_;
    Universe* universe_ = nullptr;
    bool summarizing_ = false, stops_early_ = true;
    size_t budget_ = 0;
    uint64_t callees_weight_ = 0;
    std::vector<const Summary*> weighed_;
    std::vector<Call> calls_;
    std::vector<Cell> arguments_;
    std::vector<CallId> queue_;
    std::vector<CallId> put_off_;
    unsigned reviews_left_ = 0;  // Of the calls that were put off. At 0, none are put off any more.
    std::vector<Node> asked_;    // Those not yet known to escape.
    std::vector<DeferredCall> deferred_;
    // The call of each method on each object, so that objects which call each other come to an end.
    boost::unordered_flat_map<std::pair<Node, const Method*>, CallId> dispatched_;
};

// False where there is no model, or it does not fit this overload: then the callee's body tells.
bool apply_model(Solver& solver, CallId call, Model model);

}  // namespace unheap::points_to
