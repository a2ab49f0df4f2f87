#include "semantics/call_targets.h"

#include <algorithm>

#include "semantics/runtimes.h"
#include "semantics/subtypes.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

constexpr size_t max_possible_targets = 32;

// The narrowest type that is known of the object.
const Type* bound_of(const CallShape& call) {
    const Type* known = call.constraint != nullptr ? call.constraint : call.receiver;
    const bool is_narrower = known != nullptr && known->def != nullptr && !known->def->missing &&
                             is_instance_of(known, call.method->owner) == Answer::Yes;
    return is_narrower ? known : call.method->owner;
}

}  // namespace

CallShape shape_of_call(const ir::Body& body, ir::Value call) {
    const ir::Instruction& it = body[call];
    CallShape shape{it.method, it.op == ir::Op::CallVirtual || it.op == ir::Op::VirtualFunctionAddress,
                    body.constraint(call)};
    if (shape.is_virtual && shape.constraint == nullptr && it.argument_count != 0)
        shape.receiver = body[body.argument(call, 0)].type;
    return shape;
}

const Method* certain_target(const CallShape& call) {
    if (call.constraint != nullptr) {
        const bool is_known = call.constraint->is_value_type() || is_exact(call.constraint);
        return is_known ? lasting_override(call.constraint, call.method) : nullptr;
    }
    if (!call.is_virtual || is_final(*call.method)) return call.method;
    const bool has_exact_receiver =
        call.receiver != nullptr && call.receiver->is_reference() && is_exact(call.receiver);
    return has_exact_receiver ? lasting_override(call.receiver, call.method) : nullptr;
}

const Method* certain_target(const ir::Body& body, ir::Value call) { return certain_target(shape_of_call(body, call)); }

std::vector<const Method*> possible_targets(const CallShape& call) {
    if (const Method* certain = certain_target(call)) return {certain};
    if (call.method->def->is_static()) return {};
    const Type* bound = bound_of(call);
    const auto types = bound->open ? std::nullopt : closed_subtypes_of(bound);
    if (!types) return {};
    std::vector<const Method*> targets;
    for (const Type* type : *types) {
        // Which instance of a generic class fits a generic bound cannot be told.
        if (type->open && !bound->arguments.empty()) return {};
        if (is_instance_of(type, bound) == Answer::No) continue;
        const Method* target = lasting_override(type, call.method);
        if (target == nullptr || targets.size() == max_possible_targets) return {};
        if (std::ranges::count(targets, target) == 0) targets.push_back(target);
    }
    return targets;
}

const Method* only_target(const CallShape& call) {
    if (const Method* certain = certain_target(call)) return certain;
    const std::vector<const Method*> targets = possible_targets(call);
    return targets.size() == 1 && !targets[0]->owner->open ? targets[0] : nullptr;
}

std::vector<Implementation> implementations_in(const Assembly& assembly, const MethodDef& method) {
    std::vector<Implementation> found;
    for (const TypeDef* type : subtypes_in(assembly, *method.owner)) {
        // A type may implement several instances of one generic interface.
        const auto add_through = [&](const Type* ancestor) {
            if (ancestor->def != method.owner) return;
            if (const Method* target = resolve_virtual(type->self, instantiate(method, ancestor)))
                found.push_back({type, target->def});
        };
        std::ranges::for_each(all_interfaces(type->self), add_through);
        for (const Type* base = type->self; base != nullptr; base = base_of(base)) add_through(base);
    }
    return found;
}

bool may_be_bound_early(const ir::Body& body, ir::Value call) {
    const Type* constraint = body[call].op == ir::Op::CallVirtual ? body.constraint(call) : nullptr;
    return constraint != nullptr && constraint->is_reference() && !constraint->is_interface() &&
           body[call].method->owner->is_interface() &&
           !runtimes_of(body.method->def->assembly()).all_have(Capability::BindsConstrainedCallsLate) &&
           !is_exact(constraint) && possible_targets(shape_of_call(body, call)).size() != 1;
}

}  // namespace unheap
