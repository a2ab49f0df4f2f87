#include "analysis/callees/library_calls.h"

#include "analysis/callees/built_delegates.h"
#include "analysis/callees/call_context.h"
#include "analysis/callees/callee_fates.h"
#include "analysis/cost/cached_tasks.h"
#include "semantics/call_targets.h"
#include "semantics/model_traits.h"
#include "semantics/runtime_async.h"
#include "semantics/usual_targets.h"
#include "types/hierarchy.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;

constexpr CalleeAllocation no_allocation;

std::string_view detail_of(const CalleeAllocation& allocation) {
    if (!allocation.detail.empty()) return allocation.detail;
    switch (allocation.occasion) {
        case Occasion::Always: return "";
        case Occasion::Growth: return "only when the container grows";
        case Occasion::Enumerator: return "for most collections that are not empty";
        case Occasion::Rare: return "at most on rare paths";
        default: return "on some calls";
    }
}

// What the methods of Object and Encoding do says nothing about their overrides.
bool is_overridable_code(const Method& method) {
    return method.def->has_body() && method.owner->primitive != ElementType::Object && !method.owner->is_interface() &&
           !method.owner->is("System.Text", "Encoding");
}

// Func, Action and their kin mostly hold the program's own lambdas, whose sites are listed where they stand. A type
// such as RequestDelegate holds code of the library that declares it.
bool is_delegate_of_library(const Type* delegate) {
    const TypeDef& def = *delegate->def;
    return !def.assembly->is_input() && !def.name_space.starts_with("System");
}

// What a virtual call runs for the declared class of its receiver. Null for any other call, and for an interface.
const Method* override_in_receiver_class(const ir::Body& body, ir::Value call) {
    if (body[call].op != Op::CallVirtual || body[call].argument_count == 0) return nullptr;
    const Type* receiver = body[body.argument(call, 0)].type;
    const bool is_class = receiver != nullptr && receiver->is_reference() && !receiver->is_interface();
    return is_class ? resolve_virtual(receiver, body[call].method) : nullptr;
}

// The method whose declared effects hold for a call. Those of Object.GetHashCode do not hold for a known override.
const MethodDef& described_method(const ir::Body& body, ir::Value call, const Method* certain_target) {
    const MethodDef& named = *body[call].method->def;
    if (body.constraint(call) != nullptr)
        return certain_target != nullptr && certain_target->owner->is_value_type() ? *certain_target->def : named;
    const bool is_object_method = named.owner->self->primitive == ElementType::Object;
    const Method* override = is_object_method ? override_in_receiver_class(body, call) : nullptr;
    return override != nullptr ? *override->def : named;
}

// The stub of a runtime-async method wraps what this instruction returns in a task.
CalleeAllocation task_at_return(const BodyIndex& index, ir::Value exit, const Type* task) {
    if (has_cached_task(index, index.body.argument(exit, 0), task->arguments[0])) return {};
    return {Occasion::Sometimes, task, heap_size(task), nullptr,
            "unless the result has a cached task, or a runtime-async method awaits the call"};
}

}  // namespace

class LibraryCalls::Sites {
public:
    Sites(const RuntimeModels& models, const BodyCache& bodies, const ThrowHelpers& throw_helpers)
        : models_(models), search_(models, throw_helpers), fates_(bodies, models) {}

    // The method that is being scanned.
    struct Caller {
        BodyIndex index;
        Tier tier;
        std::optional<Compilation> compiled;
    };

    struct Found {
        CalleeAllocation allocation;
        ObjectFate fate;
    };

    Found at(Caller& caller, ir::Value value) const {
        const ir::Body& body = caller.index.body;
        const ir::Instruction& call = body[value];
        if (call.op == Op::FieldToken || call.op == Op::MethodToken) return {of_token(body, value)};
        if (call.op == Op::Return) return {task_at_return(caller.index, value, task_for_result(*body.method))};
        const MethodDef& def = *call.method->def;
        if (def.missing) return {};
        if (def.is_abstract() && body.constraint(value) == nullptr && gets_enumerator(*call.method))
            return {{Occasion::Enumerator, call.type, {}, &def}};
        const Type* constraint = body.constraint(value);
        const Method* target = certain_target({call.method, call.op == Op::CallVirtual, constraint});
        if (const RuntimeEffect effect = models_.effect_of(described_method(body, value, target));
            effect != RuntimeEffect::None)
            return {of_runtime(body, value, effect)};
        if (call.op != Op::NewObject && call.method->owner->is_delegate()) return {of_delegate(*call.method)};
        if (def.assembly().is_input() || facts_of(def).has(MemberTrait::AwaitsWithoutAllocating)) return {};
        if (const auto by_use = allocation_by_use(caller.index, value)) return {*by_use};
        if (const CalleeAllocation box = key_box(*call.method, def); box.occasion != Occasion::Never) return {box};
        if (target != nullptr) return of_target(caller, value, *target);
        return constraint == nullptr ? of_virtual_call(caller, value) : Found{};
    }

private:
    static CalleeAllocation of_runtime(const ir::Body& body, ir::Value call, RuntimeEffect effect) {
        CalleeAllocation made = runtime_allocation(*body[call].method, effect);
        if (effect == RuntimeEffect::Clone && body[call].argument_count == 1) {
            made.type = body[body.argument(call, 0)].type;
            if (is_exact(made.type)) made.bytes = heap_size(made.type);
        }
        return made;
    }

    // The runtime wraps a member's handle in an object, as for each member in an expression tree. The JIT folds away
    // the handles of an array's initial data.
    CalleeAllocation of_token(const ir::Body& body, ir::Value token) const {
        const ir::Instruction& next = body[body[token].next];
        const RuntimeEffect use = next.op == Op::Call ? models_.effect_of(*next.method->def) : RuntimeEffect::None;
        if (use == RuntimeEffect::InitializeArray || use == RuntimeEffect::CreateSpan) return {};
        const Type* stub = handle_stub(body.universe(), body[token].op == Op::FieldToken);
        return stub != nullptr ? CalleeAllocation{Occasion::Always, stub, heap_size(stub)} : CalleeAllocation{};
    }

    CalleeAllocation of_delegate(const Method& method) const {
        if (method.def->name != "Invoke") return {};
        CalleeAllocation doubt = unknown_target(*method.def);
        if (is_delegate_of_library(method.owner)) return doubt;
        // The framework's own use of reflection is of no interest to those who scan it.
        if (method.def->assembly().is_framework() && method.def->assembly().is_input()) return {};
        doubt.detail = "only if the delegate is one that was built at run time, and that does";
        return built_delegates_.may_be(method.owner) ? doubt : CalleeAllocation{};
    }

    const CalleeAllocation& nearest_in(const Method& target) const {
        return target.def->assembly().is_input() ? no_allocation : search_.nearest_in(target);
    }

    // Passes over what the JIT keeps off the heap. Where that leaves nothing likely, the site is the first of those.
    Found of_target(Caller& caller, ir::Value call, const Method& target) const {
        constexpr unsigned max_removed = 8;
        const CalleeAllocation* next = &nearest_in(target);
        Found removed;
        for (unsigned count = 0; caller.tier == Tier::Optimized && count < max_removed; ++count) {
            if (next->occasion == Occasion::Rare) break;
            const ObjectFate fate = fates_.fate_of(caller.index.body, call, *next, caller.compiled);
            if (fate.fate == Fate::Heap) break;
            if (count == 0) removed = {*next, fate};
            next = &search_.nearest_after(*next);
        }
        const CalleeAllocation left = for_these_arguments(caller.index, call, *next);
        const bool is_likely = left.occasion != Occasion::Never && left.occasion != Occasion::Rare;
        return is_likely || removed.fate.fate == Fate::Heap ? Found{left} : removed;
    }

    Found of_virtual_call(Caller& caller, ir::Value call) const {
        const ir::Body& body = caller.index.body;
        const Method& method = *body[call].method;
        if (body[call].argument_count == 0) return {};
        const Type* receiver = body[body.argument(call, 0)].type;
        const Method* declared = override_in_receiver_class(body, call);
        if (declared != nullptr && declared->def->assembly().is_input()) return {};
        if (declared != nullptr && is_exact(receiver)) return of_target(caller, call, *declared);
        if (usually_makes_result(method)) return {{Occasion::Sometimes, body[call].type, {}, method.def}};

        // The code of the receiver's declared type stands for that of any override, unless a better guess is known.
        const bool overrides = declared != nullptr && declared->def != method.def;
        const UsualTarget usual = search_.usual_target_of(method);
        const Method* typical = !overrides && usual.is_typical ? usual.method : nullptr;
        const Method* likely = typical;
        if (likely == nullptr && declared != nullptr && is_overridable_code(*declared)) likely = declared;
        if (likely == nullptr && !usual.is_typical) likely = usual.method;
        CalleeAllocation found;
        if (likely != nullptr && !likely->def->assembly().is_input())
            found = for_these_arguments(caller.index, call, search_.likely_in(*likely));
        if (found.occasion == Occasion::Always) found.occasion = Occasion::Sometimes;
        const bool is_settled = found.occasion != Occasion::Never || only_reads_by_convention(method) ||
                                (typical != nullptr && method.owner->is_interface());
        return {is_settled ? found : unknown_target(*method.def)};
    }

    const RuntimeModels& models_;
    CalleeSearch search_;
    CalleeFates fates_;
    BuiltDelegates built_delegates_;
};

LibraryCalls::LibraryCalls(const RuntimeModels& models, const BodyCache& bodies, const ThrowHelpers& throw_helpers)
    : sites_(std::make_unique<Sites>(models, bodies, throw_helpers)) {}

LibraryCalls::~LibraryCalls() = default;

void LibraryCalls::find_sites(const ir::Body& body, Tier tier, std::vector<Site>& sites) const {
    // Both the sites and the instructions come in the order of the IL.
    const size_t earlier_sites = sites.size();
    size_t next_site = 0;
    Sites::Caller caller{BodyIndex(body), tier};
    const bool returns_task = task_for_result(*body.method) != nullptr;
    for (const ir::Value value : body.values()) {
        const ir::Instruction& call = body[value];
        const bool makes_task = returns_task && call.op == Op::Return;
        const bool is_token = call.op == Op::FieldToken || call.op == Op::MethodToken;
        if ((!call.is_call() && call.op != Op::NewObject && !is_token && !makes_task) ||
            call.block == ir::BlockId::None)
            continue;
        while (next_site < earlier_sites && sites[next_site].value < value) ++next_site;
        if (next_site < earlier_sites && sites[next_site].value == value) continue;
        const auto [allocation, fate] = sites_->at(caller, value);
        if (allocation.occasion == Occasion::Never) continue;
        const bool profile_helps = allocation.occasion == Occasion::Enumerator && gets_enumerator(*call.method) &&
                                   !call.method->owner->arguments.empty() && tier == Tier::Optimized &&
                                   has(body.universe().runtime(), trait::clones_loops_for_enumerators);
        sites.push_back({.method = body.method->def,
                         .value = value,
                         .offset = call.offset,
                         .kind = SiteKind::Call,
                         .occasion = allocation.occasion,
                         .fate = fate.fate,
                         .type = allocation.type,
                         .bytes = allocation.bytes,
                         .fate_reason = profile_helps
                                            ? "only PGO would remove it, where one type of collection prevails"
                                            : fate.cause.text,
                         .detail = detail_of(allocation),
                         .allocated_in = allocation.place});
    }
}

}  // namespace unheap
