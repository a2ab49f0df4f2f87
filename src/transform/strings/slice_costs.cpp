#include "transform/strings/slice_costs.h"

#include <algorithm>
#include <functional>

#include "ir/flow_graph.h"
#include "semantics/runtimes.h"

namespace unheap::transform::strings {
namespace {

using namespace ir;

// The blocks of each natural loop: those that reach one of its back edges without passing its header.
std::vector<std::vector<bool>> natural_loops(const Body& body) {
    const FlowGraph graph(body, Edges::Exceptional);
    std::vector<std::vector<bool>> loops;
    for (const BlockId header : graph.reverse_postorder()) {
        std::vector<BlockId> pending;
        for (const BlockId from : graph.predecessors(header)) {
            if (graph.reachable(from) && graph.position(from) >= graph.position(header)) pending.push_back(from);
        }
        if (pending.empty()) continue;
        std::vector<bool>& loop = loops.emplace_back(body.blocks.size());
        loop[index_of(header)] = true;
        while (!pending.empty()) {
            const BlockId block = pending.back();
            pending.pop_back();
            if (loop[index_of(block)]) continue;
            loop[index_of(block)] = true;
            pending.insert(pending.end(), graph.predecessors(block).begin(), graph.predecessors(block).end());
        }
    }
    return loops;
}

// Visits each cut that a variable is given, by a store or by a caller, with the instruction that gives it.
void for_each_cut_given(SliceContext& context, VariableId variable,
                        const std::function<void(SliceContext&, Value cut, Value user)>& visit) {
    for (const Value access : context.uses.of(variable)) {
        if (context.body[access].op != Op::StoreVariable) continue;
        const Value stored = context.body.argument(access, 0);
        if (context[stored].is_cut()) visit(context, stored, access);
    }
    if (index_of(variable) >= context.body.argument_count) return;
    for (const auto& [caller, call] : context.callers) {
        const Value passed = caller->body.argument(call, index_of(variable));
        if ((*caller)[passed].is_cut()) visit(*caller, passed, call);
    }
}

// Mono keeps a struct in memory and copies it for each call. Only these models are as fast there as the real method.
bool is_fast_without_struct_promotion(std::string_view model) {
    constexpr std::string_view prefixes[] = {
        "String_get_Length", "String_IsNullOr", "String_op_Implicit", "String_Sub", "String_Remove", "String_Trim",
        "String_Split",      "String_Concat",   "StringBuilder_",     "Joiner_",    "Composing_",    "GrowingText_",
        "Slice_Of"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return model.starts_with(prefix); });
}

bool is_read_as_string(SliceContext& context, VariableId variable) {
    return std::ranges::any_of(context.uses.of(variable), [&](Value access) {
        return context.body[access].op == Op::LoadVariable && !context[access].is_cut();
    });
}

// Calls `note` for the calls that a cut came from.
void for_each_cutting_call(SliceContext& context, Value cut, std::set<const SliceNode*>& seen,
                           const std::function<void(SliceValue&)>& note) {
    const Instruction& it = context.body[cut];
    if (it.op == Op::LoadElement) return for_each_cutting_call(context, context.body.argument(cut, 0), seen, note);
    if (it.op != Op::LoadVariable) {
        note(context[cut]);
        // A callee may return what it was given.
        if (context[cut].callee == nullptr) return;
        for (const Value argument : context.body.arguments(cut)) {
            if (context[argument].is_cut()) for_each_cutting_call(context, argument, seen, note);
        }
        return;
    }
    if (!seen.insert(&context[it.variable]).second) return;
    for_each_cut_given(context, it.variable, [&](SliceContext& giver, Value given, Value /*user*/) {
        for_each_cutting_call(giver, given, seen, note);
    });
}

// Empty where the model never makes a string, unless it throws.
std::string_view condition_of_model(const SliceModels& models, const Method& model, size_t position) {
    if (may_need_string(models, model, position)) return "tables that compare their keys ordinally";
    const std::string_view name = model.def->name;
    const bool reads_digits_itself = name.starts_with("Number_") && name.ends_with("_Portable");
    return reads_digits_itself ? "numbers of up to 18 digits, in cultures with the usual signs" : "";
}

}  // namespace

const std::vector<SliceCosts::Loop>& SliceCosts::loops_of(const SliceContext& context) {
    const auto [entry, is_new] = loops_.try_emplace(&context);
    if (is_new) entry->second = natural_loops(context.body);
    return entry->second;
}

// The loops around `user` in which `value`, or the variable that it is read from, stays the same.
unsigned SliceCosts::loops_between(const SliceContext& context, Value value, Value user) {
    const Body& body = context.body;
    return static_cast<unsigned>(std::ranges::count_if(loops_of(context), [&](const Loop& loop) {
        const auto is_inside = [&](Value at) { return loop[index_of(body[at].block)]; };
        if (!is_inside(user)) return false;
        if (body[value].op != Op::LoadVariable) return !is_inside(value);
        return std::ranges::none_of(context.uses.of(body[value].variable), [&](Value access) {
            return body[access].op != Op::LoadVariable && is_inside(access);
        });
    }));
}

// The same, counted from the call that made the cut, through variables and callers.
unsigned SliceCosts::repeating_loops(SliceContext& context, Value value, Value user) {
    const Instruction& it = context.body[value];
    return loops_between(context, value, user) +
           (it.op == Op::LoadVariable ? repeating_loops(context, it.variable) : 0);
}

unsigned SliceCosts::repeating_loops(SliceContext& context, VariableId variable) {
    // A variable that depends on itself, as in a recursion, counts as not repeated.
    if (const auto [known, is_new] = repeats_.try_emplace(&context[variable], 0); !is_new) return known->second;
    unsigned most = 0;
    for_each_cut_given(context, variable, [&](SliceContext& giver, Value cut, Value user) {
        most = std::max(most, repeating_loops(giver, cut, user));
    });
    return repeats_[&context[variable]] = most;
}

bool SliceCosts::is_slow_to_repeat(SliceContext& context, Value operand, Value user) {
    const Body& body = context.body;
    if (body[user].op == Op::LoadElement && context[operand].cut == Cut::Pieces) {
        // One loop whose index changes reads each piece about once, which is what the split saves.
        const unsigned loops = repeating_loops(context, operand, user);
        const auto is_around = [&](const Loop& loop) { return loop[index_of(body[user].block)]; };
        const auto depth = static_cast<unsigned>(std::ranges::count_if(loops_of(context), is_around));
        const Value index = body.argument(user, 1);
        const bool is_fixed =
            body[index].op == Op::Integer || (depth > 0 && loops_between(context, index, user) == depth);
        return loops > (is_fixed ? 0U : 1U);
    }
    const Method* model = context[user].model;
    if (model == nullptr) return false;
    const auto position =
        static_cast<size_t>(std::ranges::find(body.arguments(user), operand) - body.arguments(user).begin());
    if (may_need_string(models_, *model, position)) return repeating_loops(context, operand, user) > 0;
    // One pass over the characters loses about as much as the copy of them cost.
    if (model->def->name == "String_get_Chars") return repeating_loops(context, operand, user) > 1;
    return runtimes_of(target_).has_desktop() && !is_fast_without_struct_promotion(model->def->name) &&
           repeating_loops(context, operand, user) > 0;
}

bool SliceCosts::claim_for_variable(const SliceNode& variable) {
    keepers_.insert(&variable);
    return !claimed_.contains(&variable);
}

// A cut may be the whole of what it was cut from, as after a Trim that finds nothing, so that is claimed with it.
bool SliceCosts::claim_sources(SliceContext& context, Value cut) {
    const Body& body = context.body;
    if (SliceContext* callee = context[cut].callee) {
        return std::ranges::all_of(callee->body.instructions, [&](const Instruction& exit) {
            if (exit.op != Op::Return || exit.block == BlockId::None) return true;
            const Value result = callee->body.argument_pool[exit.first_argument];
            return !(*callee)[result].is_cut() || claim_for_use(*callee, result);
        });
    }
    return std::ranges::all_of(body.arguments(cut), [&](Value source) {
        if (!context[source].is_cut()) return true;
        if (context[source].cut != Cut::Pieces) return claim_for_use(context, source);
        if (body[source].op != Op::LoadVariable)
            return context.uses.of(source).size() == 1 && claim_for_use(context, source);
        return body[cut].op == Op::LoadElement && makers_of(context).claim_piece(cut);
    });
}

bool SliceCosts::claim_for_use(SliceContext& context, Value operand) {
    const Instruction& it = context.body[operand];
    if (it.op != Op::LoadVariable) return claimed_.insert(&context[operand]).second && claim_sources(context, operand);
    // The pieces of a variable are claimed one by one, which a callee that returns the variable would get around.
    if (context[operand].cut == Cut::Pieces) return false;
    const SliceNode* variable = &context[it.variable];
    bool is_first =
        claimed_.insert(variable).second && !keepers_.contains(variable) && !is_read_as_string(context, it.variable);
    if (!is_first) return false;
    for_each_cut_given(context, it.variable, [&](SliceContext& giver, Value cut, Value /*user*/) {
        is_first = is_first && claim_for_use(giver, cut);
    });
    return is_first;
}

bool may_need_string(const SliceModels& models, const Method& model, size_t position) {
    const Type* parameter = signature_of(model).parameters[position];
    return position != 0 && parameter->kind == TypeKind::ByRef && parameter->element == models.type_of(Cut::Slice);
}

void note_remaining_allocations(const SliceModels& models, std::deque<SliceContext>& contexts) {
    for (SliceContext& context : contexts) {
        const Body& body = context.body;
        const auto for_each_origin = [&](Value cut, const std::function<void(SliceValue&)>& note) {
            std::set<const SliceNode*> seen;
            for_each_cutting_call(context, cut, seen, note);
        };
        const auto move = [](SliceValue& origin) { origin.is_moved = true; };
        for (const Value user : body.values()) {
            const Instruction& it = body[user];
            if (!context.is_entered || it.block == BlockId::None) continue;
            const bool is_real = !context[user].is_cut();
            if (is_real && it.op == Op::LoadVariable && context[it.variable].is_cut()) for_each_origin(user, move);
            if (is_real && it.op == Op::LoadElement && context[body.argument(user, 0)].cut == Cut::Pieces)
                for_each_origin(user, [](SliceValue& origin) { origin.condition = "the pieces that are not kept"; });
            for (size_t position = 0; context[user].model != nullptr && position < it.argument_count; ++position) {
                const Value operand = body.argument(user, position);
                const std::string_view condition = condition_of_model(models, *context[user].model, position);
                if (context[operand].is_cut() && !condition.empty())
                    for_each_origin(operand, [&](SliceValue& origin) { origin.condition = condition; });
            }
        }
    }
}

}  // namespace unheap::transform::strings
