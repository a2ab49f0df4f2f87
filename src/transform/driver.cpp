#include "transform/driver.h"

#include <algorithm>

#include "ir/sound_body.h"
#include "semantics/annotations.h"
#include "semantics/trimmer.h"
#include "transform/cost.h"
#include "transform/filters.h"
#include "transform/frames.h"
#include "transform/namesakes.h"
#include "transform/target_check.h"

namespace unheap::transform {
namespace {

// A variable whose type parameter `allows ref struct` may hold a span, which none of the analyses would track.
bool allows_ref_structs(const MethodDef& method) {
    const auto allows = [](const GenericParameter& parameter) {
        return (parameter.flags & generic_flag::allow_byref_like) != 0;
    };
    return std::ranges::any_of(generic_parameters(method), allows) ||
           std::ranges::any_of(generic_parameters(*method.owner), allows);
}

std::string_view why_body_must_stay(const Rewrite& rewrite) {
    const Method& method = *rewrite.body.method;
    if (&method == &method.def->self && allows_ref_structs(*method.def))
        return "a type argument of its method may be a ref struct";
    if (rewrite.is_for_cloning) return {};
    if (rewrite.env.burst.contains(rewrite.source())) return "Burst compiles its method";
    return annotated_flow_in(rewrite.source()) == AnnotatedFlow::ThroughClosures
               ? "the trimmer follows values through its method's closures"
               : "";
}

// Why the step that has just changed `before` must be undone, or empty. Throws RewriteFault.
std::string_view why_undone(Rewrite& rewrite, const ir::Body& before) {
    if (const std::string_view reason = why_body_must_stay(rewrite); !reason.empty()) return reason;
    if (shares_objects_with_filter(before, Arguments::KeepTheirForm))
        return "an exception filter of its method shares objects with other code";
    if (uses_namesake_of_framework_type(before)) return "its method uses the program's own version of a framework type";
    if (trimmer_may_drop_handlers(rewrite.body)) return "the trimmer could then drop a handler of its method";
    if (!target_has_all_reached(rewrite)) return "the target framework is too old";
    const AddedCode& added = rewrite.env.added;
    const FrameSize was = frame_of(added, before), is = frame_of(added, rewrite.body);
    const size_t growth = is.storage - std::min(is.storage, was.storage);
    if (is.storage > max_frame_growth && growth != 0) return "the method's frame would grow too much";
    // A body that is prepared for cloning is verified later, when it has a host. Its storage must pay for itself here,
    // because the rare branches of a clone cannot be outlined.
    if (!rewrite.is_for_cloning) {
        require_valid(rewrite.body);
        return {};
    }
    if (growth == 0) return {};
    const BodyFacts facts(before);
    return Branches(facts).pays(rewrite.target, gains_in(before, rewrite.outcomes), {growth})
               ? ""
               : reason_for(Unprofitable::IdleStorage);
}

template <typename Chooses>
void run_chosen_passes(Rewrite& rewrite, Chooses chooses) {
    bool has_moved_objects = false;
    for (const Pass& pass : all_passes()) {
        if (pass.moves_objects && has_moved_objects) continue;
        if (!chooses(pass) || rewrite.env.is_skipped(pass.name) || !pass.applies(rewrite.env, rewrite.body)) continue;
        rewrite.pass = pass.name;
        run_step(rewrite, pass.run);
        has_moved_objects |= pass.moves_objects && rewrite.step_changed();
    }
}

}  // namespace

void run_step(Rewrite& rewrite, const std::function<void(Rewrite&)>& step) {
    ir::Body before = rewrite.body;
    const size_t added_before = rewrite.added_instructions;
    rewrite.first_of_step = rewrite.outcomes.size();
    try {
        step(rewrite);
        if (const std::string_view reason = rewrite.step_changed() ? why_undone(rewrite, before) : ""; !reason.empty())
            rewrite.withdraw_step(reason);
    } catch (const RewriteFault& fault) {
        rewrite.faults.emplace_back(fault.what());
        rewrite.withdraw_step("its rewrite was invalid");
    }
    if (rewrite.step_changed()) return rewrite.list_ir(fmt::format("after {}", rewrite.pass));
    rewrite.body = std::move(before);
    rewrite.added_instructions = added_before;
}

bool any_pass_applies(PassEnvironment& env, const ir::Body& body) {
    return std::ranges::any_of(all_passes(),
                               [&](const Pass& pass) { return !env.is_skipped(pass.name) && pass.applies(env, body); });
}

void run_passes(Rewrite& rewrite) {
    run_chosen_passes(rewrite, [](const Pass& /*pass*/) { return true; });
}

ir::Body prepare_for_cloning(const Rewrite& caller, const ClonableCallee& callee) {
    Rewrite rewrite{caller.env, caller.target, callee.as_written().body, true};
    if (!is_generated(*callee.method().def->owner))
        run_chosen_passes(rewrite, [](const Pass& pass) { return !pass.clones; });
    return std::move(rewrite.body);
}

Rewrite prepare_fully_for_cloning(const Rewrite& caller, const ClonableCallee& callee, PassFunction last) {
    Rewrite rewrite{caller.env, caller.target, ir::import_sound_body(callee.method().def->self), true};
    const Pass* end = &*std::ranges::find(all_passes(), last, &Pass::run);
    run_chosen_passes(rewrite, [&](const Pass& pass) { return &pass < end; });
    return rewrite;
}

std::vector<Gain> gains_in(const ir::Body& body, std::span<const Outcome> outcomes) {
    std::vector<Gain> gains;
    for (const Outcome& outcome : outcomes) {
        const auto is_site = [&](const ir::Instruction& it) {
            return it.offset == outcome.offset && it.frame == 0 && it.block != ir::BlockId::None && may_allocate(it.op);
        };
        const auto site =
            outcome.removed() ? std::ranges::find_if(body.instructions, is_site) : body.instructions.end();
        if (site != body.instructions.end())
            gains.push_back({site->block, outcome.bytes.value_or(0), outcome.jit_may_match});
    }
    return gains;
}

}  // namespace unheap::transform
