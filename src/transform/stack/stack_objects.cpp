#include "transform/stack/stack_objects.h"

#include <algorithm>
#include <utility>

#include "analysis/generated_code.h"
#include "transform/stack/candidates.h"
#include "transform/stack/lowering.h"
#include "types/layout.h"

namespace unheap::transform {
namespace {

using namespace ir;
using namespace stack;

constexpr size_t max_root_instructions = 20'000;
constexpr std::string_view no_access = "its code would need access to private members of several types";

// A twin or a clone could not take such a variable as its argument.
bool allows_ref_structs(const MethodDef& method) {
    const auto allows = [](const GenericParameter& parameter) { return (parameter.flags & generic_flag::allow_byref_like) != 0; };
    return std::ranges::any_of(generic_parameters(method), allows) || std::ranges::any_of(generic_parameters(*method.owner), allows);
}

// Thrown, returned or stored at once, as most new objects are.
bool is_given_away_at_once(const Body& body, Value id) {
    const Value next = body[id].next;
    const Op op = body[next].op;
    return (op == Op::Throw || op == Op::Return || op == Op::StoreStatic) && body[next].argument_count == 1 && body.argument(next, 0) == id;
}

// Leaves a plan in which every object has a home and a type. False where nothing is gained.
bool settle(Plan& plan) {
    do {
        solve_flow(plan);
        if ((plan.on_stack() & ~plan.cached_lambdas()) == 0) return false;
        find_homes(plan);
        for_each_object(plan.changed ? 0 : plan.on_stack(), [&](unsigned object) {
            if (!plan.changed && storage_type(plan, plan.objects[object]) == nullptr) plan.escape(bit_of(object), no_access);
        });
    } while (plan.changed);
    return true;
}

// Writes the bodies. Where one of them can live nowhere, gives up what it needed, and gives false.
bool try_lowering(Plan& plan) {
    Rewrite& rewrite = plan.rewrite;
    Clones clones(rewrite);
    declare_clones(plan, clones);
    for (const Context& context : plan.contexts) {
        if (context.is_needed && context.creator != nullptr) clones.define(context.clone, Lowering(plan, context).run());
    }
    Body original = std::exchange(rewrite.body, Lowering(plan, plan.root()).run());
    const Method* homeless = clones.place();
    if (homeless == nullptr) {
        clones.commit();
        return true;
    }
    rewrite.body = std::move(original);
    const auto culprit = std::ranges::find(plan.contexts, homeless, &Context::clone);
    if (culprit != plan.contexts.end()) {
        plan.abandon(*culprit, no_access);
    } else {
        // What the callees hand out is the likeliest to be private to them.
        Mask foreign = plan.on_stack();
        for (const auto& [site, object] : plan.root().objects) foreign &= ~bit_of(object);
        plan.escape(foreign != 0 ? foreign : plan.on_stack(), no_access);
    }
    return false;
}

void record_outcomes(const Plan& plan, Rewrite& report) {
    for (unsigned number = first_object; number < plan.objects.size(); ++number) {
        const Object& object = plan.objects[number];
        if (object.shape->is_cached) continue;
        Value at = object.site;
        for (const Context* context = object.context; context->creator != nullptr; context = context->creator) at = context->created_at;
        const bool is_own = object.context->creator == nullptr;
        if ((plan.on_stack() & bit_of(number)) == 0) {
            if (is_own) report.left(at, object.reason);
            continue;
        }
        const Type* type = object.shape->type;
        // An iterator's GetEnumerator makes a second one only when it is enumerated twice.
        if (type->def != nullptr && object.context->body().method->owner == type && is_state_machine(*type->def)) continue;
        const bool is_model = type->def != nullptr && is_generated(*type->def);
        Outcome& outcome = report.removed(at, type);
        if (is_model) outcome.type = nullptr;
        if (is_model) outcome.bytes.reset();
        if (type->is_array() && object.length != unknown_length) outcome.bytes = array_size(type, object.length == 0 ? 0 : object.capacity);
        const Context* maker = object.context;
        while (maker->creator != nullptr && is_generated(*maker->body().method->def->owner) &&
               is_generated(*maker->creator->body().method->def->owner)) {
            maker = maker->creator;
        }
        if (is_own) continue;
        const MethodDef* method = maker->body().method->def;
        outcome.made_in = is_generated(*method->owner) ? maker->creator->body()[maker->created_at].method->def : method;
    }
}

}  // namespace

bool may_have_stack_objects(Workshop& shop, const Body& body) {
    const Assembly& target = body.method->def->assembly();
    if (body.instructions.size() > max_root_instructions) return false;
    for (const Value id : body.values()) {
        const Instruction& it = body[id];
        if (it.op < Op::NewArray || it.op > Op::CallVirtual || it.block == BlockId::None) continue;
        if (it.is_call() && is_worth_specializing(shop, target, *it.method)) return true;
        if (it.type == nullptr || !it.type->is_reference() || is_given_away_at_once(body, id)) continue;
        if (it.is_call() ? may_return_new(shop, target, *it.method) : may_be_site(shop, target, body, id)) return true;
    }
    return false;
}

void move_objects_to_stack(Rewrite& rewrite) {
    const Callee root = prepare_root(rewrite.shop, rewrite.target, rewrite.body);
    if (!root.has_sites || allows_ref_structs(*rewrite.body.method->def)) return;
    Plan plan(rewrite, root);
    // Outcomes name the instructions of the body as it was.
    Rewrite report{rewrite.shop, rewrite.target, {}, rewrite.pass};
    while (settle(plan) && !try_lowering(plan)) {
    }
    report.body = root.body;
    record_outcomes(plan, report);
    std::ranges::copy(report.outcomes, std::back_inserter(rewrite.outcomes));
}

}  // namespace unheap::transform
