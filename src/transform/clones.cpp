#include "transform/clones.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/inline_call.h"
#include "ir/mentions.h"
#include "ir/operands.h"
#include "ir/substitute_body.h"
#include "support/arena.h"
#include "transform/optional_code.h"
#include "types/access.h"
#include "types/hierarchy.h"
#include "types/inputs/framework_target.h"
#include "types/static_constructors.h"

namespace unheap::transform {
namespace {

using namespace ir;

// The parts of a model are inlined more eagerly: that is what turns a chain of them into one loop.
constexpr size_t max_inlined_instructions = 24, max_inlined_model_instructions = 400;
constexpr size_t max_growth_by_inlining = 1500;
constexpr uint16_t inlining_flags =
    impl_flag::no_inlining | impl_flag::aggressive_inlining | impl_flag::aggressive_optimization;

bool may_trigger_initialization(const Method& method, const Method& caller) {
    const bool triggers = method.def->is_static() || method.def->is_constructor() || method.owner->is_value_type() ||
                          method.owner->is_interface();
    return triggers && method.owner != caller.owner && is_initialized_on_use(*method.def->owner);
}

// Outside .NET Core, the receiver may be a proxy that takes even a call that is not virtual elsewhere.
bool may_be_remote(const Method& method) {
    const Type* root = method.owner;
    while (root != nullptr && !root->is("System", "MarshalByRefObject")) root = base_of(root);
    return root != nullptr && !method.def->is_static() &&
           framework_target_of(method.def->assembly().module()).family != FrameworkFamily::Core;
}

// Mono does not flag these, though they look for the name in their caller's assembly.
bool finds_type_by_name(const Method& method) {
    const TypeList parameters = signature_of(method).parameters;
    return (method.is("System", "Type", "GetType") || method.is("System", "Activator", "CreateInstance")) &&
           !parameters.empty() && parameters[0]->primitive == ElementType::String;
}

bool asks_for_its_caller(const Method& method) {
    const std::string_view name = method.def->name;
    return finds_type_by_name(method) || (method.def->flags & method_flag::require_security_object) != 0 ||
           name == "GetCurrentMethod" || name == "GetExecutingAssembly" || name == "GetCallingAssembly" ||
           name == "GetCurrentClassLogger" || method.owner->is("System.Diagnostics", "StackFrame") ||
           method.owner->is("System.Diagnostics", "StackTrace");
}

size_t live_instruction_count(const Body& body) {
    return static_cast<size_t>(std::ranges::count_if(
        body.instructions, [](const Instruction& instruction) { return instruction.block != BlockId::None; }));
}

// Whether the call lies in inlined code of its own callee. A chain of models may hold the same one a few times.
bool is_recursive(const Body& body, Value call, const MethodDef& callee) {
    int repeats_left = is_generated(*callee.owner) ? 4 : 1;
    for (uint16_t frame = body[call].frame; frame != 0 && repeats_left > 0; frame = body.frames[frame].parent) {
        repeats_left -= body.frames[frame].method == &callee ? 1 : 0;
    }
    return repeats_left == 0;
}

// The types around `def` that can hold a host, outermost first.
void add_lineage(std::vector<const TypeDef*>& places, const TypeDef* def, const Assembly& target) {
    if (def == nullptr || def->assembly != &target || is_generated(*def)) return;
    add_lineage(places, def->enclosing, target);
    const bool is_module = def->token.row() == 1;
    if (!is_module && std::ranges::count(places, def) == 0) places.push_back(def);
}

// The root's variables, those of its type first, as the parameters of one generic method.
struct FlattenedGenerics {
    std::vector<const Type*> arguments;  // In the root's terms.
    std::vector<GenericParameter> parameters;
    Substitution into_clone;

    explicit FlattenedGenerics(const MethodDef& root) {
        Universe& universe = root.assembly().universe();
        const TypeList all =
            universe.variables(TypeKind::MethodVariable, root.owner->generic_count + root.generic_count);
        into_clone = {all.first(root.owner->generic_count), all.subspan(root.owner->generic_count)};
        std::ranges::copy(root.self.owner->arguments, std::back_inserter(arguments));
        std::ranges::copy(root.self.arguments, std::back_inserter(arguments));
        std::ranges::copy(generic_parameters(*root.owner), std::back_inserter(parameters));
        std::ranges::copy(generic_parameters(root), std::back_inserter(parameters));
        for (GenericParameter& parameter : parameters) {
            parameter.flags &= ~(generic_flag::covariant | generic_flag::contravariant);
            const auto constraints = universe.arena().copy(parameter.constraints);
            for (const Type*& constraint : constraints) constraint = substitute(constraint, into_clone);
            parameter.constraints = constraints;
        }
    }
};

bool mentions_variables(const Body& body) {
    const auto is_closed = [](const Type* type) { return !type->open; };
    const auto method_is_closed = [&](const Method& method) {
        return is_closed(method.owner) && std::ranges::all_of(method.arguments, is_closed);
    };
    return signature_of(*body.method).result->open ||
           !all_mentions(body, {is_closed, is_closed, [&](const Field& field) { return is_closed(field.owner); },
                                method_is_closed});
}

}  // namespace

std::string_view why_not_clonable(const Workshop& shop, const Assembly& target, const Method& method,
                                  const Method& caller) {
    const MethodDef& def = *method.def;
    if (def.missing || !def.has_body()) return "it reaches code that cannot be seen";
    if (def.is_static() == signature_of(method).has_this()) return "it is passed to a method whose metadata is invalid";
    const Assembly& home = def.assembly();
    if (home.is_support_library()) return shop.support.is_usable(target, def) ? "" : "the target framework is too old";
    if (&home != &target) {
        if (is_framework_code(*def.owner)) return "it is passed to the framework";
        if (!home.is_input() || home.is_reference_assembly())
            return "it is passed to an assembly that is not being optimized";
        if (has_static_constructor(home.type_def(1))) return "it is passed to a module with an initializer";
    }
    constexpr uint16_t special_code = impl_flag::synchronized | impl_flag::no_optimization | impl_flag::async;
    constexpr uint16_t secured = method_flag::has_security | method_flag::require_security_object;
    if ((def.impl_flags & special_code) != 0 || (def.flags & secured) != 0 || signature_of(method).is_vararg() ||
        may_be_remote(method)) {
        return "it is passed to a method that the runtime treats specially";
    }
    if (may_trigger_initialization(method, caller)) return "a static constructor would run at another time";
    return shop.is_excluded(def) ? "it is passed to an excluded method" : "";
}

bool may_be_bound_early(const Body& body, const Instruction& call) {
    if (call.op != Op::CallVirtual || call.extra == 0 || body.universe().runtime() != Runtime::Mono) return false;
    const Type* constraint = body.constraints[call.extra - 1];
    return constraint->is_reference() && !constraint->is_interface() && !is_exact(constraint) &&
           call.method->owner->is_interface();
}

bool depends_on_its_place(const Body& body) {
    return std::ranges::any_of(body.instructions, [&](const Instruction& instruction) {
        const bool calls = instruction.is_call() || instruction.op == Op::NewObject;
        return instruction.op == Op::TailJump || (calls && asks_for_its_caller(*instruction.method)) ||
               may_be_bound_early(body, instruction);
    });
}

const Method* Clones::declare(const Method& original, const Type* result, TypeList parameters) {
    AddedCode& added = rewrite_.shop.added;
    const MethodDef& declared = added.add_method(added.host(rewrite_.target, nullptr), original.def->name,
                                                 {.result = result, .parameters = parameters});
    clones_.push_back({&original, &declared.self});
    return &declared.self;
}

void Clones::define(const Method* clone, Body body) {
    body.method = clone;
    keep_libraries_needed(rewrite_, *find(clone)->original, body);
    find(clone)->body = std::move(body);
}

Clones::Clone* Clones::find(const Method* declared) {
    if (declared->def->token) return nullptr;
    const auto found = std::ranges::find(clones_, declared, &Clone::declared);
    return found == clones_.end() ? nullptr : &*found;
}

template <typename Visit>
void Clones::for_each_call(Body& body, Visit visit) {
    // Also those that the visitor adds.
    for (size_t index = 0; index < body.instructions.size(); ++index) {
        const auto id = Value(index);
        if (body[id].block == BlockId::None || operand_of(body[id].op) != Operand::Method) continue;
        if (Clone* callee = find(body[id].method)) visit(id, *callee);
    }
}

bool may_run_in(const TypeDef& type, const Body& body) {
    return all_mentions(body, {[&](const Type* named) { return can_access(type, named); }, nullptr,
                               [&](const Field& field) { return can_access(type, field); },
                               [&](const Method& method) { return can_access(type, method); }});
}

const TypeDef* Clones::choose_host(const Clone& clone) {
    const MethodDef& root = *rewrite_.body.method->def;
    std::vector<const TypeDef*> places{nullptr};
    for (const Frame& frame : clone.body.frames) add_lineage(places, frame.method->owner, rewrite_.target);
    add_lineage(places, root.owner, rewrite_.target);
    for (const TypeDef* place : places) {
        const TypeDef& host = rewrite_.shop.added.host(rewrite_.target, place);
        // The runtime also checks access to a method's constraints.
        const auto sees_constraints = [&](const GenericParameter& parameter) {
            return std::ranges::all_of(parameter.constraints, [&](const Type* type) { return can_access(host, type); });
        };
        if (may_run_in(host, clone.body) && std::ranges::all_of(generic_parameters(root), sees_constraints) &&
            std::ranges::all_of(generic_parameters(*root.owner), sees_constraints)) {
            return &host;
        }
    }
    return nullptr;
}

void Clones::inline_small_callees(Body& body, const TypeDef& place) {
    if (rewrite_.shop.options.only_marks) return;
    const size_t limit = body.instructions.size() + max_growth_by_inlining;
    for_each_call(body, [&](Value call, const Clone& callee) {
        const MethodDef& original = *callee.original->def;
        if (body[call].op != Op::Call || &callee.body == &body || (original.impl_flags & impl_flag::no_inlining) != 0)
            return;
        if (body.instructions.size() > limit || is_recursive(body, call, original)) return;
        const size_t size = live_instruction_count(callee.body);
        const bool fits = is_generated(*original.owner) ? size <= max_inlined_model_instructions &&
                                                              can_inline_with_regions(body, call, callee.body)
                                                        : size <= max_inlined_instructions && can_inline(callee.body);
        if (fits && may_run_in(place, callee.body) && loads_wherever(rewrite_, callee.body, body))
            inline_call(body, call, callee.body);
    });
}

void Clones::mark_used(Body& body) {
    for_each_call(body, [&](Value, Clone& callee) {
        if (!std::exchange(callee.is_used, true)) mark_used(callee.body);
    });
}

// A host inside a private type is hidden from most callers, but not from a host in the type around that.
void Clones::forward_hidden_calls(Body& body, const TypeDef& place) {
    for_each_call(body, [&](Value call, Clone& hidden) {
        for (Clone* callee = &hidden; !can_access(place, callee->host->self); callee = &clones_.back()) {
            const Signature& signature = signature_of(*callee->declared);
            const Method* forwarder = declare(*callee->original, signature.result, signature.parameters);
            Body forwarding = empty_body(*forwarder, *forwarder->def);
            Builder builder(forwarding, BlockId::Entry, 0);
            std::vector<Value> arguments;
            for (const VariableId parameter : forwarding.variable_ids()) arguments.push_back(builder.load(parameter));
            builder.return_value(builder.call(callee->declared, arguments));
            define(forwarder, std::move(forwarding));
            clones_.back().host = &rewrite_.shop.added.host(rewrite_.target, callee->host->enclosing->enclosing);
            clones_.back().is_used = true;
            body[call].method = forwarder;
        }
    });
}

const Method* Clones::place() {
    const TypeDef& root_place = *rewrite_.body.method->def->owner;
    if (!may_run_in(root_place, rewrite_.body)) return rewrite_.body.method;
    // Callees tend to be declared after their callers.
    for (auto clone = clones_.rbegin(); clone != clones_.rend(); ++clone) {
        clone->host = choose_host(*clone);
        if (clone->host == nullptr) return clone->declared;
        inline_small_callees(clone->body, *clone->host);
    }
    const size_t size_before = live_instruction_count(rewrite_.body);
    inline_small_callees(rewrite_.body, root_place);
    inlined_instructions_ = live_instruction_count(rewrite_.body) - size_before;
    mark_used(rewrite_.body);
    forward_hidden_calls(rewrite_.body, root_place);
    for (size_t next = 0, count = clones_.size(); next < count; ++next) {
        if (clones_[next].is_used) forward_hidden_calls(clones_[next].body, *clones_[next].host);
    }
    return nullptr;
}

std::vector<Body*> Clones::bodies() {
    std::vector<Body*> all{&rewrite_.body};
    for (Clone& clone : clones_) {
        if (clone.is_used) all.push_back(&clone.body);
    }
    return all;
}

void Clones::mark_generic() {
    for (Clone& clone : clones_) clone.is_generic = clone.is_used && mentions_variables(clone.body);
    for (bool changed = true; std::exchange(changed, false);) {
        for (Clone& clone : clones_) {
            if (!clone.is_used || clone.is_generic) continue;
            for_each_call(clone.body, [&](Value, const Clone& callee) { clone.is_generic |= callee.is_generic; });
            changed |= clone.is_generic;
        }
    }
}

void Clones::commit() {
    AddedCode& added = rewrite_.shop.added;
    const FlattenedGenerics generics(*rewrite_.body.method->def);
    if (!generics.arguments.empty()) mark_generic();
    for (Clone& clone : clones_) {
        if (!clone.is_used) continue;
        const MethodDef& original = *clone.original->def;
        if (clone.is_generic && !constraints_always_load(generics.parameters, rewrite_.target))
            clone.host = &added.add_host(rewrite_.target, clone.host->enclosing);
        clone.added = &added.add_method(*clone.host, fmt::format("{}.{}", original.owner->name, original.name),
                                        *substitute(signature_of(*clone.declared), generics.into_clone),
                                        clone.is_generic ? generics.parameters : std::span<const GenericParameter>(),
                                        original.impl_flags & inlining_flags);
    }
    const auto call_added = [&](Body& body) {
        for_each_call(body, [&](Value call, const Clone& callee) {
            body[call].method =
                instantiate(*callee.added, callee.host->self, callee.is_generic ? generics.arguments : TypeList());
        });
    };
    call_added(rewrite_.body);
    rewrite_.added_instructions += inlined_instructions_;
    for (Clone& clone : clones_) {
        if (!clone.is_used) continue;
        call_added(clone.body);
        if (clone.is_generic) substitute_types(clone.body, generics.into_clone);
        clone.body.method = &clone.added->self;
        rewrite_.added_instructions += live_instruction_count(clone.body);
        added.define(std::move(clone.body));
    }
}

}  // namespace unheap::transform
