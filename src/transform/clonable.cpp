#include "transform/clonable.h"

#include <algorithm>

#include "semantics/annotations.h"
#include "semantics/call_targets.h"
#include "semantics/effects.h"
#include "semantics/interception.h"
#include "semantics/miscompilations.h"
#include "semantics/program.h"
#include "semantics/runtimes.h"
#include "semantics/trimmer.h"
#include "transform/filters.h"
#include "transform/namesakes.h"
#include "types/hierarchy.h"
#include "types/static_constructors.h"

namespace unheap::transform {
namespace {

std::string_view why_not_in_reach(const PassEnvironment& env, const Assembly& target, const MethodDef& def) {
    if (def.missing || !def.has_body()) return "it reaches code that cannot be seen";
    if (def.is_static() == signature_of(def.self).has_this())
        return "it is passed to a method whose metadata is invalid";
    const Assembly& home = def.assembly();
    if (home.is_support_library()) return env.support.is_usable(target, def) ? "" : "the target framework is too old";
    if (&home == &target) return {};
    if (is_framework_code(*def.owner)) return "it is passed to the framework";
    if (!ships_with_inputs(def) || must_stay_verifiable(home))
        return "it is passed to an assembly that is not being optimized";
    return has_static_constructor(home.type_def(1)) ? "it is passed to a module with an initializer" : "";
}

// Why the program, the runtime or a later tool could tell a copy of the method from the method.
std::string_view why_copy_would_show(const PassEnvironment& env, const MethodDef& def) {
    constexpr uint16_t special_code = impl_flag::synchronized | impl_flag::no_optimization | impl_flag::async;
    constexpr uint16_t secured = method_flag::has_security | method_flag::require_security_object;
    if (patching_in(env.universe) != Patching::None) return "it is passed to a method that may be patched at run time";
    if ((def.impl_flags & impl_flag::no_inlining) != 0) return "it is passed to a method that is marked NoInlining";
    if ((def.impl_flags & special_code) != 0 || (def.flags & secured) != 0 || signature_of(def.self).is_vararg())
        return "it is passed to a method that the runtime treats specially";
    if (env.stack_readers.is_observed(def)) return "it is passed to a method whose stack frame may be looked at";
    if (is_hidden_from_traces(def)) return "it is passed to a method that stack traces leave out";
    if (has_tool_annotations(def) || annotated_flow_in(def) != AnnotatedFlow::None)
        return "it is passed to a method whose annotations the trimmer or a compiler reads";
    return env.is_excluded(def) ? "it is passed to an excluded method" : "";
}

bool is_tied_to_its_method(const ir::Body& body) {
    for (const ir::Value id : body.values()) {
        const ir::Instruction& it = body[id];
        if (it.op == ir::Op::TailJump) return true;
        if (it.op != ir::Op::CallVirtual || it.block == ir::BlockId::None) continue;
        // A clone names the struct where the original has only a type parameter, and a runtime may then bind the
        // constrained call differently.
        if (may_be_bound_early(body, id) || may_miscompile_constrained_call(body.constraint(id), *it.method))
            return true;
    }
    // The driver refuses to change such bodies, and a copy is changed too.
    return shares_objects_with_filter(body, Arguments::MayChangeForm) || trimmer_may_drop_handlers(body) ||
           uses_namesake_of_framework_type(body);
}

// The arguments of an attribute of the assembly; none where it lacks the attribute.
std::optional<std::string_view> setting_of(const Assembly& assembly, std::string_view attribute) {
    auto arguments = find_attribute(assembly.metadata(), {Table::Assembly, 1}, {compiler_services, attribute});
    return arguments ? std::optional(arguments->take(arguments->remaining()).text()) : std::nullopt;
}

// Two attributes of an assembly give its instructions their meaning: how a call through a native pointer converts its
// arguments, and what a handler sees of a thrown object that is no exception.
bool means_otherwise_in(const Assembly& target, const ir::Body& body) {
    const Assembly& home = body.method->def->assembly();
    if (&home == &target) return false;
    const auto differs = [&](std::string_view name) { return setting_of(home, name) != setting_of(target, name); };
    const auto catches = [](const ir::Region& region) {
        return region.kind == ir::RegionKind::Catch || region.kind == ir::RegionKind::Filter;
    };
    return (std::ranges::count(body.instructions, ir::Op::CallIndirect, &ir::Instruction::op) != 0 &&
            differs("DisableRuntimeMarshallingAttribute")) ||
           (std::ranges::any_of(body.regions, catches) && differs("RuntimeCompatibilityAttribute"));
}

struct ClonableMemo {
    explicit ClonableMemo(PassEnvironment& /*env*/) {}
    ConcurrentMap<const Method*, std::string_view> refusals;
};

std::string_view why_not_clonable(PassEnvironment& env, const Method& callee) {
    return env.state<ClonableMemo>().refusals.get(&callee, [&]() -> std::string_view {
        if (const std::string_view reason = why_copy_would_show(env, *callee.def); !reason.empty()) return reason;
        if (!callee.def->is_static() && may_be_remote(callee.owner))
            return "it is passed to a method that the runtime treats specially";
        return is_tied_to_its_method(env.state<KnownBodies>().unchecked(callee).body)
                   ? "it is passed to a method whose copy could behave otherwise"
                   : "";
    });
}

}  // namespace

ClonableCallee find_clonable(const Rewrite& rewrite, const Method& callee) {
    PassEnvironment& env = rewrite.env;
    const MethodDef& def = *callee.def;
    if (!def.missing && !def.token) {
        const IndexedBody* added = env.state<KnownBodies>().of(callee);
        // The rewriter marks outlined branches NoInlining, and copying one back into its caller would undo the
        // outlining.
        const bool is_clonable = added != nullptr && (def.impl_flags & impl_flag::no_inlining) == 0;
        return {is_clonable ? added : nullptr, is_clonable ? "" : "it reaches code that cannot be seen"};
    }
    std::string_view refusal = why_not_in_reach(env, rewrite.target, def);
    if (refusal.empty() && def.assembly().is_support_library()) {
        // A support method that is marked NoInlining is opaque on purpose, like a method of the framework.
        if ((def.impl_flags & impl_flag::no_inlining) != 0) refusal = "it is passed to the framework";
    } else if (refusal.empty()) {
        const Type* initialized = waits_for_static_constructor(rewrite.source()) ? rewrite.source_type() : nullptr;
        refusal = may_run_static_constructor(callee, initialized) ? "a static constructor would run at another time"
                                                                  : why_not_clonable(env, callee);
        if (refusal.empty() && means_otherwise_in(rewrite.target, env.state<KnownBodies>().unchecked(callee).body))
            refusal = "it is passed to a method whose copy could behave otherwise";
    }
    return {refusal.empty() ? &env.state<KnownBodies>().unchecked(callee) : nullptr, refusal};
}

bool may_be_split(const Rewrite& rewrite) {
    return why_copy_would_show(rewrite.env, rewrite.source()).empty() && !is_tied_to_its_method(rewrite.body);
}

}  // namespace unheap::transform
