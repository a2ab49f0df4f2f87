#include "transform/collections/reuse.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "transform/clones.h"
#include "transform/collections/leases.h"
#include "transform/passes.h"
#include "types/hierarchy.h"

namespace unheap::transform {
namespace collections {
namespace {

using namespace ir;

constexpr size_t max_hand_overs = 6, max_leases_in_method = 32;
// How many calls away from its caller a returned collection may be made, and how large a method is worth a clone.
constexpr unsigned max_supplier_depth = 3;
constexpr size_t max_supplier_il_size = 2000;

bool is_collection_site(const Instruction& instruction) {
    return instruction.block != BlockId::None && collection_made_by(instruction) != nullptr;
}

bool may_call_supplier(Workshop& shop, const Instruction& call, unsigned depth) {
    if (!call.is_call() || call.block == BlockId::None || call.extra != 0) return false;
    const Method& callee = *call.method;
    return callee.def->has_body() && callee.def->assembly().is_input() && has_collection_output(callee) &&
           (call.op == Op::Call || is_final(callee)) &&
           shop.state<Callees>().may_supply_collection(*callee.def, max_supplier_depth - depth);
}

// Nothing may come between a tail call and the return.
bool has_tail_call(const Body& body) {
    return std::ranges::any_of(body.instructions, [](const Instruction& each) {
        return (each.prefixes & prefix::tail) != 0 || each.op == Op::TailJump;
    });
}

// A callee that makes collections for the rewritten method, and that is cloned to take their leases.
struct Supplier {
    Value call;
    const Method* method;
    std::shared_ptr<const IndexedBody> code;
    std::vector<std::pair<Value, size_t>> sites;  // Each with the number of its plan.
    std::vector<Supplier> inner;
    std::vector<size_t> plans;  // Of all that it supplies, in the order of the clone's added parameters.
};

// Decides everything before the body changes.
class ReusePlanner {
public:
    explicit ReusePlanner(Rewrite& rewrite)
        : rewrite_(rewrite), body_(rewrite.body), callees_(rewrite.shop.state<Callees>()), uses_(body_) {}

    std::vector<LeasePlan> plans;
    std::vector<Supplier> suppliers;

    void plan_lease(Value site) {
        const OriginStep origin{&body_, &uses_, site};
        const std::string_view reason = add_plan({&origin, 1});
        if (!reason.empty()) rewrite_.left(site, reason);
    }

    void plan_loan(Value site) {
        if (family_of(collection_made_by(body_[site]))->loan.empty() || body_[site].argument_count != 0) return;
        const OriginStep origin{&body_, &uses_, site};
        std::vector<Value> keepers;
        Usage usage = track_collection(callees_, {&origin, 1}, {true, keepers});
        while (!usage.refusal.empty()) {
            // Where the site's own block keeps it, every path does.
            const bool is_hopeless = usage.culprit == Value::None || body_[usage.culprit].block == body_[site].block;
            if (is_hopeless || keepers.size() == max_hand_overs) return;
            keepers.push_back(usage.culprit);
            usage = track_collection(callees_, {&origin, 1}, {true, keepers});
        }
        if (keepers.empty() || !is_worthwhile(site)) return;

        const Lifetime lifetime = lifetimes().of(usage, site, keepers);
        LeasePlan plan{.start = site, .ends = lifetime.ends};
        if (lifetime.ends.empty() || lifetime.overlaps || is_live_at(usage, site)) return;
        for (const Value keeper : keepers) {
            std::optional<Snapshot> references = lifetimes().snapshot(usage, keeper);
            if (!references) return;
            plan.hand_overs.push_back(*std::move(references));
        }
        if (choose_lease(rewrite_, origin, usage, true, plan).empty()) plans.push_back(std::move(plan));
    }

    void plan_supplier(Value call) {
        // The callee's own text is at hand, and tells whether preparing a clone is worth the time.
        const size_t first_plan = plans.size();
        std::vector<OriginStep> origin{{&body_, &uses_, call}};
        const bool is_promising = find_supplier(origin, false).has_value();
        plans.resize(first_plan);
        if (!is_promising) return;
        if (std::optional<Supplier> supplier = find_supplier(origin, true)) suppliers.push_back(*std::move(supplier));
    }

private:
    const Lifetimes& lifetimes() {
        if (!lifetimes_) lifetimes_.emplace(body_, uses_);
        return *lifetimes_;
    }

    // As after an exception that a handler of this method caught.
    bool is_live_at(const Usage& usage, Value site) {
        const std::optional<Snapshot> references = lifetimes().snapshot(usage, site);
        if (cycles_.empty()) cycles_ = FlowGraph(body_, Edges::Exceptional).blocks_in_cycles();
        return cycles_[index_of(body_[site].block)] && (!references || !references->variables.empty());
    }

    bool is_worthwhile(Value start) {
        if (frequencies_.empty()) frequencies_ = block_frequencies(body_, rewrite_.shop.scanner.throw_helpers());
        const Frequency frequency = frequencies_[index_of(body_[start].block)];
        return frequency != Frequency::Throw && frequency != Frequency::Once && plans.size() < max_leases_in_method;
    }

    std::string_view add_plan(std::span<const OriginStep> origin) {
        const Value start = origin.front().at;
        const Usage usage = track_collection(callees_, origin);
        if (!usage.refusal.empty()) return usage.refusal;
        if (usage.values.empty() && usage.variables.empty()) return "the caller does not receive it";
        if (!is_worthwhile(start)) return "it is rarely made";

        const Lifetime lifetime = lifetimes().of(usage, start);
        LeasePlan plan{.start = start, .ends = lifetime.ends};
        if (const auto earlier = lifetime.overlaps ? lifetimes().snapshot(usage, start) : std::nullopt) {
            if (earlier->arguments.empty()) plan.carried = earlier->variables;
        }
        if (plan.ends.empty()) return "it stays in use until an exception ends the call";
        const std::string_view reason = choose_lease(rewrite_, origin.back(), usage, false, plan);
        if (!reason.empty()) return reason;
        // A lease guards only the table that it holds.
        if (!plan.guarded_look_ups.empty() && is_live_at(usage, start))
            return "a spare would hash its keys at other times";
        plans.push_back(std::move(plan));
        return {};
    }

    std::shared_ptr<const IndexedBody> code_of(const Method& callee, bool prepares) {
        if (!why_not_clonable(rewrite_.shop, rewrite_.target, callee, *body_.method).empty()) return nullptr;
        const IndexedBody* plain = callees_.body_of(callee);
        if (plain == nullptr || plain->body.il_size > max_supplier_il_size) return nullptr;
        if (depends_on_its_place(plain->body) || has_tail_call(plain->body)) return nullptr;
        if (!prepares) return {std::shared_ptr<void>(), plain};
        return std::make_shared<const IndexedBody>(prepare_for_cloning(rewrite_.shop, rewrite_.target, callee));
    }

    // For the call at the end of `origin`.
    std::optional<Supplier> find_supplier(std::vector<OriginStep>& origin, bool prepares) {
        const Method* callee = (*origin.back().body)[origin.back().at].method;
        Supplier supplier{origin.back().at, callee, code_of(*callee, prepares)};
        if (!supplier.code) return std::nullopt;
        const Body& code = supplier.code->body;
        const std::vector<bool> repeats = FlowGraph(code, Edges::Exceptional).blocks_in_cycles();
        const size_t first_plan = plans.size();
        const auto depth = static_cast<unsigned>(origin.size());
        for (const Value at : code.values()) {
            if (code[at].block == BlockId::None || repeats[index_of(code[at].block)]) continue;
            origin.push_back({&code, &supplier.code->uses, at});
            if (is_collection_site(code[at])) {
                if (add_plan(origin).empty()) supplier.sites.emplace_back(at, plans.size() - 1);
            } else if (depth < max_supplier_depth && may_call_supplier(rewrite_.shop, code[at], depth + 1) &&
                       code[at].method->def != callee->def) {
                if (auto inner = find_supplier(origin, prepares)) supplier.inner.push_back(*std::move(inner));
            }
            origin.pop_back();
        }
        for (size_t plan = first_plan; plan < plans.size(); ++plan) supplier.plans.push_back(plan);
        return supplier.plans.empty() ? std::nullopt : std::optional(std::move(supplier));
    }

    Rewrite& rewrite_;
    const Body& body_;
    Callees& callees_;
    Uses uses_;
    std::optional<Lifetimes> lifetimes_;
    std::vector<Frequency> frequencies_;
    std::vector<bool> cycles_;
};

// Gives the address of the lease with a plan's number.
using LeaseFinder = std::function<Value(Builder&, size_t)>;

// Makes room for parameters after the others, and gives the first one's variable.
uint32_t append_parameters(Body& body, TypeList types) {
    const uint32_t first = body.argument_count;
    for (Instruction& instruction : body.instructions) {
        const bool names_variable = instruction.op >= Op::LoadVariable && instruction.op <= Op::VariableAddress;
        if (names_variable && index_of(instruction.variable) >= first) {
            instruction.variable = static_cast<VariableId>(index_of(instruction.variable) + types.size());
        }
    }
    for (const Type* type : types) {
        const Variable parameter{
            .type = type, .kind = VariableKind::Argument, .slot = static_cast<uint16_t>(body.argument_count)};
        body.variables.insert(body.variables.begin() + body.argument_count++, parameter);
    }
    return first;
}

void call_supplier_clone(Clones& clones, Body& caller, const Supplier& supplier, std::span<const LeasePlan> plans,
                         const LeaseFinder& find_lease) {
    Body clone = supplier.code->body;
    std::vector<const Type*> parameters;
    for (const size_t plan : supplier.plans) parameters.push_back(byref_to(plans[plan].type));
    const uint32_t first_lease = append_parameters(clone, parameters);
    const LeaseFinder find_parameter = [&](Builder& builder, size_t plan) {
        return builder.load(static_cast<VariableId>(first_lease + plan - supplier.plans.front()));
    };
    for (const auto& [site, plan] : supplier.sites) {
        Builder builder(clone, site);
        take_spare(clone, site, plans[plan], find_parameter(builder, plan));
    }
    for (const Supplier& inner : supplier.inner) call_supplier_clone(clones, clone, inner, plans, find_parameter);

    parameters.clear();
    for (uint32_t position = 0; position < clone.argument_count; ++position)
        parameters.push_back(clone.variables[position].type);
    const Method* declared = clones.declare(*supplier.method, signature_of(*supplier.method).result, parameters);
    clones.define(declared, std::move(clone));

    Builder builder(caller, supplier.call);
    std::vector<Value> arguments(caller.arguments(supplier.call).begin(), caller.arguments(supplier.call).end());
    if (caller[supplier.call].op == Op::CallVirtual) {
        // The clone is static, so a null receiver must be caught here.
        builder.call_virtual(find_method(builder.primitive(ElementType::Object), "GetType"), {arguments[0]});
    }
    for (const size_t plan : supplier.plans) arguments.push_back(find_lease(builder, plan));
    set_arguments(caller, supplier.call, arguments);
    caller[supplier.call].op = Op::Call;
    caller[supplier.call].method = declared;
}

// False, with nothing changed, where a clone has no place to live.
bool carry_out(Rewrite& rewrite, std::span<const LeasePlan> plans, std::span<const Supplier> suppliers) {
    if (plans.empty()) return true;
    Body& body = rewrite.body;
    const Body original = suppliers.empty() ? Body() : body;
    std::vector<VariableId> leases;
    for (const LeasePlan& plan : plans) leases.push_back(hold_lease(body, plan));
    const LeaseFinder find_lease = [&](Builder& builder, size_t plan) { return builder.address(leases[plan]); };
    for (size_t plan = 0; plan < plans.size(); ++plan) {
        if (!is_collection_site(body[plans[plan].start])) continue;
        Builder builder(body, plans[plan].start);
        take_spare(body, plans[plan].start, plans[plan], find_lease(builder, plan));
    }
    if (!suppliers.empty()) {
        Clones clones(rewrite);
        for (const Supplier& supplier : suppliers) call_supplier_clone(clones, body, supplier, plans, find_lease);
        if (clones.place() != nullptr) {
            body = original;
            return false;
        }
        clones.commit();
    }
    return true;
}

void report_plans(Rewrite& rewrite, std::span<const LeasePlan> plans, std::span<const Supplier> suppliers) {
    const size_t first = rewrite.outcomes.size();
    for (const LeasePlan& plan : plans) rewrite.removed(plan.start, plan.made);
    for (const Supplier& supplier : suppliers) {
        for (const size_t plan : supplier.plans) rewrite.outcomes[first + plan].made_in = supplier.method->def;
    }
}

}  // namespace
}  // namespace collections

bool makes_collections(Workshop&, const ir::Body& body) {
    return std::ranges::any_of(body.instructions, collections::is_collection_site) && !collections::has_tail_call(body);
}

void reuse_collections(Rewrite& rewrite) {
    collections::ReusePlanner planner(rewrite);
    for (const ir::Value site : rewrite.body.values()) {
        if (collections::is_collection_site(rewrite.body[site])) planner.plan_lease(site);
    }
    collections::report_plans(rewrite, planner.plans, {});
    collections::carry_out(rewrite, planner.plans, {});
}

bool makes_or_receives_collections(Workshop& shop, const ir::Body& body) {
    const auto is_source = [&](const ir::Instruction& each) {
        return collections::is_collection_site(each) || collections::may_call_supplier(shop, each, 1);
    };
    return std::ranges::any_of(body.instructions, is_source) && !collections::has_tail_call(body);
}

void reuse_handed_collections(Rewrite& rewrite) {
    collections::ReusePlanner lender(rewrite);
    for (const ir::Value site : rewrite.body.values()) {
        if (collections::is_collection_site(rewrite.body[site])) lender.plan_loan(site);
    }
    collections::report_plans(rewrite, lender.plans, {});
    collections::carry_out(rewrite, lender.plans, {});

    collections::ReusePlanner planner(rewrite);
    for (const ir::Value call : rewrite.body.values()) {
        if (collections::may_call_supplier(rewrite.shop, rewrite.body[call], 1)) planner.plan_supplier(call);
    }
    const size_t reported = rewrite.outcomes.size();
    collections::report_plans(rewrite, planner.plans, planner.suppliers);
    if (collections::carry_out(rewrite, planner.plans, planner.suppliers)) return;
    for (Outcome& outcome : std::span(rewrite.outcomes).subspan(reported)) {
        outcome.reason = "a copy of the callee could not use all that it names";
    }
}

}  // namespace unheap::transform
