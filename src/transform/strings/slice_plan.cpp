#include "transform/strings/slice_plan.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/edit.h"
#include "metadata/il_body.h"
#include "semantics/call_targets.h"
#include "transform/cost.h"
#include "transform/driver.h"
#include "transform/strings/slice_costs.h"
#include "transform/strings/slice_identity.h"
#include "transform/strings/text_calls.h"
#include "types/hierarchy.h"

namespace unheap::transform::strings {
namespace {

using namespace ir;

constexpr size_t max_slice_clones = 8, max_callee_il_size = 1200;
constexpr unsigned max_slice_rounds = 32;

constexpr std::string_view needs_string = "it is used as a whole string or array";
constexpr std::string_view shares_variable = "it shares a variable with other arrays";

bool is_live_call(const Instruction& it) { return it.is_call() && it.block != BlockId::None; }

// A foreach reads its array through a variable of its own. Copying pieces takes time, so it reads the first variable
// instead, where that still holds the same array.
void read_through_copied_arrays(Body& body) {
    const auto copies_array = [&](Value store) {
        const Instruction& it = body[store];
        return it.op == Op::StoreVariable && it.block != BlockId::None &&
               cut_for(body[it.variable].type) == Cut::Pieces && body[body.argument(store, 0)].op == Op::LoadVariable;
    };
    for (const Value store : body.values()) {
        if (!copies_array(store)) continue;
        const BodyFacts facts(body);
        const Value source = body.argument(store, 0);
        const VariableId copy = body[store].variable, original = body[source].variable;
        const auto sees_original = [&](Value access) {
            return access == store || (body[access].op == Op::LoadVariable && facts.precedes(store, access) &&
                                       !is_stored_between(body, facts.graph, source, access));
        };
        const bool is_plain = index_of(copy) >= body.argument_count && !body[copy].pinned &&
                              !body[original].address_taken && body[copy].type == body[original].type &&
                              body.regions.size() == 1;
        if (!is_plain || !facts.is_used_once(source) || !std::ranges::all_of(facts.uses.of(copy), sees_original))
            continue;
        for (const Value access : facts.uses.of(copy)) body[access].variable = original;
        remove(body, store);
        remove(body, source);
    }
}

// Compilers keep some locals on the evaluation stack. This gives each cut with several uses a variable, because only a
// variable can remember the position in a split, or the string once it is made.
Body with_shared_cuts_in_variables(Body body) {
    read_through_copied_arrays(body);
    const Uses uses(body);
    for (const Value value : body.values()) {
        const Instruction& it = body[value];
        if (uses.of(value).size() < 2 || !calls_string(it) || !cuts_string(*it.method)) continue;
        const VariableId variable = Builder(body, it.next).spill(value);
        for (const Value user : uses.of(value)) {
            const Value load = Builder(body, user).load(variable);
            *std::ranges::find(body.arguments(user), value) = load;
        }
    }
    return body;
}

class SlicePlanner {
public:
    SlicePlanner(Rewrite& rewrite, Reach reach)
        : rewrite_(rewrite), models_(rewrite.env.state<SliceModels>()), reach_(reach) {
        contexts_.emplace_back(with_shared_cuts_in_variables(rewrite.body)).result.why_real = "it is returned";
    }

    std::deque<SliceContext> run() {
        for (unsigned round = 0; round < max_slice_rounds; ++round) {
            spread();
            changed_ = false;
            SliceCosts costs(models_, rewrite_.target);
            for (SliceContext& context : contexts_) {
                if (context.is_entered) check(context, costs);
            }
            if (!changed_) return std::move(contexts_);
        }
        return {};
    }

private:
    void spread() {
        for (SliceContext& context : contexts_) {
            for (SliceValue& value : context.values) value = {{.why_real = value.why_real}};
            for (SliceNode& variable : context.variables) variable.cut = Cut::None;
            context.result.cut = Cut::None;
            context.callers.clear();
            context.is_entered = false;
        }
        enter(contexts_[0]);
        while (!pending_.empty()) {
            const auto [context, value] = pending_.back();
            pending_.pop_back();
            for (const Value user : context->uses.of(value)) follow(*context, value, user);
        }
    }

    static bool becomes(SliceNode& node, Cut cut) {
        if (node.is_cut() || !node.why_real.empty() || cut == Cut::None) return false;
        node.cut = cut;
        return true;
    }

    void give(SliceContext& context, Value value, Cut cut) {
        if (becomes(context[value], cut)) pending_.emplace_back(&context, value);
    }

    void give(SliceContext& context, VariableId id, Cut cut) {
        const Variable& variable = context.body[id];
        if (variable.address_taken || variable.pinned || cut_for(variable.type) != cut || !becomes(context[id], cut))
            return;
        for (const Value access : context.uses.of(id)) {
            if (context.body[access].op == Op::LoadVariable) give(context, access, cut);
        }
    }

    void enter(SliceContext& context) {
        if (std::exchange(context.is_entered, true)) return;
        for (const Value value : context.body.values()) {
            const Instruction& it = context.body[value];
            if (!is_live_call(it) || cut_for(it.type) == Cut::None || !context[value].why_real.empty()) continue;
            if (precedes_throw(context.body, value)) continue;
            if (cuts_string(*it.method)) {
                use_model(context, value);
            } else if (reach_ == Reach::IntoCallees && models_.may_return_cut(*it.method)) {
                use_clone(context, value);
            }
        }
    }

    bool use_model(SliceContext& context, Value call) {
        const Method* model = context[call].model = models_.find(rewrite_.target, context.body, context.uses, call);
        if (model != nullptr) give(context, call, result_cut(context, call));
        return model != nullptr;
    }

    // None for the result of a support method that is a slice already.
    Cut result_cut(SliceContext& context, Value call) const {
        const Type* result = signature_of(*context[call].model).result;
        return result == context.body[call].type ? Cut::None : models_.cut_of(result);
    }

    SliceContext* use_clone(SliceContext& context, Value call) {
        if (context[call].callee != nullptr) return context[call].callee;
        SliceContext* callee = context[call].callee = context_for(context.body, call);
        if (callee == nullptr) return nullptr;
        callee->callers.emplace_back(&context, call);
        give(context, call, callee->result.cut);
        enter(*callee);
        return callee;
    }

    SliceContext* context_for(const Body& body, Value call) {
        if (reach_ == Reach::Local || body.constraint(call) != nullptr || body[call].prefixes != 0) return nullptr;
        const Method* method = body[call].method;
        if (certain_target(body, call) != method || is_generated(*method->def->owner) || method->def->is_constructor())
            return nullptr;
        const ClonableCallee callee = find_clonable(rewrite_, *method);
        if (!callee) return nullptr;
        const auto [entry, is_new] = callees_.try_emplace(method);
        if (is_new && contexts_.size() <= max_slice_clones && callee.as_written().body.il_size <= max_callee_il_size)
            entry->second =
                &contexts_.emplace_back(with_shared_cuts_in_variables(prepare_for_cloning(rewrite_, callee)));
        return entry->second;
    }

    void follow(SliceContext& context, Value value, Value user) {
        const Body& body = context.body;
        const Instruction& it = body[user];
        const Cut cut = context[value].cut;
        if (it.op == Op::StoreVariable) give(context, it.variable, cut);
        if (it.op == Op::LoadElement && cut == Cut::Pieces) give(context, user, Cut::Slice);
        if (it.op == Op::Return && cut_for(signature_of(*body.method).result) == cut && becomes(context.result, cut)) {
            for (const auto& [caller, call] : context.callers) give(*caller, call, cut);
        }
        if (!it.is_call() || use_model(context, user)) return;
        SliceContext* callee = use_clone(context, user);
        for (uint32_t position = 0; callee != nullptr && position < it.argument_count; ++position) {
            if (body.argument(user, position) == value) give(*callee, VariableId(position), cut);
        }
    }

    void make_real(SliceNode& node, std::string_view reason) {
        if (!node.why_real.empty()) return;
        node.why_real = reason;
        changed_ = true;
    }

    // A message that names the text, on the way to an exception.
    static bool is_message_part(const Body& body, Value user) {
        const Instruction& it = body[user];
        if (!precedes_throw(body, user)) return false;
        return calls_string(it, "Format") || (it.op == Op::NewObject && is_framework_code(*it.method->def->owner) &&
                                              it.method->owner->def->name.ends_with("Exception"));
    }

    // For a use that makes the string for some arguments.
    bool may_make_string_on_demand(SliceContext& context, StringMakers& makers, SliceCosts& costs, Value operand,
                                   Value user) const {
        const Body& body = context.body;
        const Instruction& load = body[operand];
        const bool is_own_variable = reach_ != Reach::Local && load.op == Op::LoadVariable &&
                                     makers.is_current_at(operand, user) && makers.owns_its_values(load.variable);
        return is_own_variable ? costs.claim_for_variable(context[load.variable])
                               : costs.claim_for_use(context, operand);
    }

    // Whether an earlier pass has left a model in the body that makes the string of its slice for some arguments.
    bool already_makes_strings(const Body& body) const {
        return std::ranges::any_of(body.instructions, [&](const Instruction& it) {
            if (!is_live_call(it) || !is_generated(*it.method->def->owner)) return false;
            for (size_t position = 0; position < signature_of(*it.method).parameters.size(); ++position) {
                if (may_need_string(models_, *it.method, position)) return true;
            }
            return false;
        });
    }

    // Empty where `user` can take the slice.
    std::string_view objection(SliceContext& context, StringMakers& makers, SliceCosts& costs, Value user,
                               uint32_t position) const {
        const Body& body = context.body;
        const Instruction& it = body[user];
        const Value value = body.argument(user, position);
        const Cut cut = context[value].cut;
        const auto unless = [](bool is_fine, std::string_view reason) {
            return is_fine ? "" : reason.empty() ? needs_string : reason;
        };
        const auto makes_string_once = [&] {
            const auto whole = reach_ != Reach::Local && is_text(it.type) ? makers.may_make_string(user) : std::nullopt;
            context[user].whole = whole.value_or(VariableId::None);
            return whole && (*whole == VariableId::None || costs.claim_for_variable(context[*whole]));
        };
        if (tests_for_null(body, user) || it.op == Op::ArrayLength) return "";
        if (costs.is_slow_to_repeat(context, value, user)) return reason_for(Unprofitable::RepeatedUse);
        if (it.op == Op::StoreVariable) return unless(context[it.variable].cut == cut, context[it.variable].why_real);
        if (it.op == Op::Return) return unless(context.result.cut == cut, context.result.why_real);
        if (it.op == Op::LoadElement) {
            const bool has_int_index = body[body.argument(user, 1)].type->stack == StackKind::Int32;
            return unless(has_int_index && (cut == Cut::Chars || context[user].is_cut() || makes_string_once()),
                          context[user].why_real);
        }
        if (const Method* model = context[user].model) {
            // That pass took this operand for a whole string, which no second copy could be made of.
            if (model->def->name == "Slice_Of" && already_makes_strings(body)) return needs_string;
            const bool gives_real = result_cut(context, user) != Cut::None && !context[user].is_cut();
            const bool takes_it = models_.cut_of(signature_of(*model).parameters[position]) == cut;
            if (may_need_string(models_, *model, position) &&
                !may_make_string_on_demand(context, makers, costs, value, user))
                return reason_for(Unprofitable::RepeatedUse);
            return unless(takes_it && (!gives_real || makes_string_once()), context[user].why_real);
        }
        if (SliceContext* callee = context[user].callee) {
            return unless(callee->variables[position].cut == cut, "a callee needs the whole string or array");
        }
        if (cut != Cut::Slice || reach_ == Reach::Local || !is_message_part(body, user)) return needs_string;
        // Format only copies the characters. An exception keeps the string, so that must be the only one.
        return unless(
            it.op != Op::NewObject || (!costs.is_repeated(context, value, user) && costs.claim_for_use(context, value)),
            "");
    }

    // Whether a place that holds such cuts can take `value` too. A Slice can wrap an ordinary string, but the other
    // cuts cannot wrap an ordinary array.
    static bool can_hold(Cut cut, SliceContext& context, Value value) {
        return cut == Cut::None || cut == Cut::Slice || context[value].is_cut() || context.body[value].op == Op::Null;
    }

    void check(SliceContext& context, SliceCosts& costs) {
        const Body& body = context.body;
        StringMakers& makers = costs.makers_of(context);
        for (const Value user : body.values()) {
            const Instruction& it = body[user];
            if (it.block == BlockId::None) continue;
            for (uint32_t position = 0; position < it.argument_count; ++position) {
                SliceValue& operand = context[body.argument(user, position)];
                const std::string_view reason =
                    operand.is_cut() ? objection(context, makers, costs, user, position) : "";
                if (!reason.empty()) make_real(operand, reason);
            }
            if (it.op == Op::Return && it.argument_count == 1 &&
                !can_hold(context.result.cut, context, body.argument(user, 0))) {
                make_real(context.result, shares_variable);
            }
            if (context[user].callee != nullptr) check_clone_call(context, user);
        }
        for (const VariableId variable : body.variable_ids()) {
            if (context[variable].is_cut()) check_variable(context, makers, variable);
        }
    }

    void check_clone_call(SliceContext& context, Value call) {
        SliceContext& callee = *context[call].callee;
        const auto arguments = context.body.arguments(call);
        const bool passes_cut = std::ranges::any_of(arguments, [&](Value each) { return context[each].is_cut(); });
        // Otherwise the original is called from the next round on.
        if (!passes_cut && !callee.result.is_cut()) make_real(context[call], needs_string);
        if (!passes_cut && !context[call].why_real.empty()) return;
        if (callee.result.is_cut() && !context[call].is_cut()) make_real(callee.result, context[call].why_real);
        for (size_t position = 0; position < arguments.size(); ++position) {
            SliceNode& parameter = callee.variables[position];
            if (!can_hold(parameter.cut, context, arguments[position])) make_real(parameter, shares_variable);
        }
    }

    void check_variable(SliceContext& context, StringMakers& makers, VariableId variable) {
        const Body& body = context.body;
        SliceNode& node = context[variable];
        const bool is_parameter = index_of(variable) < body.argument_count;
        std::string_view why_read_whole;
        for (const Value access : context.uses.of(variable)) {
            if (body[access].op == Op::LoadVariable) {
                if (why_read_whole.empty()) why_read_whole = context[access].why_real;
                // Making the string on first need would cost a test for each of the uses.
                if (context[access].why_real == reason_for(Unprofitable::RepeatedUse))
                    return make_real(node, context[access].why_real);
            } else if ((is_parameter && node.cut != Cut::Slice) ||
                       !can_hold(node.cut, context, body.argument(access, 0))) {
                return make_real(node, shares_variable);
            }
        }
        if (why_read_whole.empty()) return;
        const bool may_wait = reach_ != Reach::Local && node.cut == Cut::Slice && makers.owns_its_values(variable);
        if (!may_wait || !makers.may_go_unread(variable)) make_real(node, why_read_whole);
    }

    Rewrite& rewrite_;
    SliceModels& models_;
    Reach reach_;
    std::deque<SliceContext> contexts_;
    std::map<const Method*, SliceContext*> callees_;
    std::vector<std::pair<SliceContext*, Value>> pending_;
    bool changed_ = false;
};

}  // namespace

std::deque<SliceContext> plan_slices(Rewrite& rewrite, Reach reach) { return SlicePlanner(rewrite, reach).run(); }

}  // namespace unheap::transform::strings
