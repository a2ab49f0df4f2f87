#include <algorithm>
#include <utility>

#include "ir/regions.h"
#include "semantics/borrowing.h"
#include "semantics/call_targets.h"
#include "semantics/miscompilations.h"
#include "semantics/runtimes.h"
#include "semantics/subtypes.h"
#include "transform/cost.h"
#include "transform/optional_code.h"
#include "transform/stack/candidates.h"
#include "transform/stack/flow.h"
#include "transform/stack/models.h"
#include "transform/stack/sequence_traits.h"
#include "transform/stack/sequences.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::transform::stack {
namespace {

// Whether the model would be slower on Mono than the framework's method on a heap array. Mono zeroes a frame in managed
// code, which costs more than copying or searching a long array does; a spare from the `buffers` pass is faster there.
// An array whose length is known only at run time is reached through a Handle, which Mono copies through memory, and
// that costs more than allocating a short array.
bool is_slower_than_framework(const Assembly& target, const Method& model, const Object& array) {
    constexpr size_t max_bytes = 256;
    if (!runtimes_of(target).has_desktop()) return false;
    const std::string_view name = model.def->name;
    const bool is_brief = name == "Copy" || name == "CopyTo" || name == "BlockCopy" || name == "IndexOf";
    if (array.length == unknown_length) return is_brief || name == "SortIntegers" || name == "CopyChars";
    return is_brief && size_t{array.capacity} * inline_size(array.shape->type->element).value_or(1) > max_bytes;
}

using namespace ir;

// What one method's rewrite may clone; more where a profile shows that the method allocates.
constexpr size_t max_contexts = 96, max_cloned_instructions = 2500, profiled_factor = 4;

// A chain of models may hold the same one this often before it counts as recursion.
constexpr int max_model_repeats = 4;
constexpr size_t max_guards = 6;
constexpr unsigned max_waits_for_source = 16;

constexpr std::string_view unknown_callee = "it is passed to a virtual method or a delegate whose target is not known";

bool is_immutable_box(const Shape& shape) {
    return shape.kind == ShapeKind::Box &&
           (shape.type->primitive != ElementType::End || shape.type->is_enum() || shape.type->is("System", "Decimal"));
}

// An enum converts to a number as its underlying type does.
bool converts_to_number(const Method& method) {
    const Type* result = signature_of(method).result;
    return method.owner->is("System", "IConvertible") && method.def->name != "GetTypeCode" &&
           (result->stack != StackKind::Struct || result->is("System", "Decimal")) && !result->is_reference() &&
           result->primitive != ElementType::Char;
}

const Method* stand_in_method(const Shape& shape, const Method& method) {
    if (method.owner != shape.type) return nullptr;
    return find_method(shape.behavior, method.def->name, signature_of(method.def->self).parameters);
}

}  // namespace

Mask FlowVisitor::CallView::passed() const {
    Mask all = 0;
    for (size_t position = 0; position < masks.size(); ++position) {
        if (types[position]->is_reference()) all |= masks[position];
    }
    return objects_in(all);
}

FlowVisitor::CallView FlowVisitor::view_of(Value id) const {
    CallView view{id};
    for (const Value value : body_.arguments(id)) {
        view.masks.push_back(mask(value));
        view.types.push_back(body_[value].type);
    }
    return view;
}

Route& FlowVisitor::route_for(Value call, const Shape* shape, int lent_argument, const Type* guard) {
    auto found = std::ranges::find_if(context_.routes, [&](const Route& route) {
        return route.call == call && route.shape == shape && route.lent_argument == lent_argument &&
               route.guard == guard;
    });
    Route& route = found != context_.routes.end()
                       ? *found
                       : context_.routes.emplace_back(Route{call, shape, lent_argument, guard});
    route.round = plan_.round;
    return route;
}

bool FlowVisitor::is_candidate_call(Value call) const {
    const Candidate candidate = context_.callee->candidate(call);
    // In the root, the `guards` pass has copied the code for the likely sources on the heap.
    if (candidate == Candidate::Steps)
        return context_.creator != nullptr || context_.callee->guard_of(call) != nullptr ||
               objects_in(argument(call, 0)) != 0;
    if (candidate != Candidate::Loop) return candidate == Candidate::Call;
    // A loop whose source is always on the heap is left to the `loops` pass, which copies it for each likely type.
    return is_foreach_of_iterator(body_, call) || objects_in(argument(call, 0)) != 0;
}

// Abandons the current model, and its callers within the support library. They are only valid as clones, so the user's
// code goes back to calling the framework.
void FlowVisitor::give_up_model() {
    for (Context* model = &context_;
         model->creator != nullptr && model->body().method->def->assembly().is_support_library();
         model = model->creator) {
        plan_.abandon(*model, "the framework may take a short cut that a plain loop would not");
    }
}

void FlowVisitor::exclude_traits(Value id) {
    const auto excluded = static_cast<uint32_t>(body_[body_.argument(id, 0)].integer);
    route_for(id, nullptr).action = Action::Nothing;
    if ((traits_of(plan_, argument(id, 1), body_[id].method->arguments[0]) & excluded) != 0) give_up_model();
}

void FlowVisitor::read_source(const CallView& call, Route& route) {
    const Method* maker = source_method(plan_.rewrite, *body_[call.id].method, route.shape);
    // Where Concat gives one of its sources, the framework reads that in the way that suits its type.
    const bool hides_source = route.shape != nullptr && may_be_its_sensitive_source(plan_, call.masks[0]);
    if (maker != nullptr && !hides_source && enter(call, route, *maker).empty()) return;
    route.shape != nullptr ? plan_.escape(call.masks[0], "it is passed to the framework") : give_up_model();
}

bool FlowVisitor::step_by_hand(const CallView& call, Route& route) {
    const TypeList element = body_[call.id].method->owner->arguments;
    const Type* source = route.shape != nullptr ? route.shape->type : call.types[0];
    const bool is_array = source == vector_of(element[0]);
    if ((route.shape != nullptr && !is_array) || may_be_ref_struct(element[0])) return false;
    const Type* loops = plan_.rewrite.env.support.type("LinqLoops");
    return enter(call, route, *SupportLibrary::method(loops, is_array ? "StepArray" : "Step", element)).empty();
}

void FlowVisitor::call(Value id) {
    const Instruction& it = body_[id];
    if (it.op == Op::NewObject && is_model_class(it.type)) {
        return give_up_model();
    }
    const bool is_in_model = context_.creator != nullptr && body_.method->def->assembly().is_support_library();
    if (is_in_model && is_intrinsic_named(*it.method, "Exclude")) return exclude_traits(id);
    Mask involved = 0;
    for (const Value value : body_.arguments(id)) involved |= mask(value);
    const bool has_receiver = dispatches_on_first_argument(body_, id);
    const Mask receiver = has_receiver ? argument(id, 0) : heap_bit;
    const bool reaches_heap_path = (receiver & heap_bit) != 0 || (it.op == Op::Call && (receiver & null_bit) != 0 &&
                                                                  signature_of(*it.method).has_this());
    // A receiver of a model's abstract class appears to be on the heap. That means that an earlier step of the model
    // was refused.
    if ((receiver & heap_bit) != 0 && it.method->def->is_abstract() && is_generated(*it.method->def->owner))
        return give_up_model();
    if (objects_in(involved) == 0 && !is_candidate_call(id)) {
        if (it.type != nullptr && reaches_heap_path) give(id, anything_else);
        return;
    }
    const bool reconstructs = it.op != Op::NewObject && has_receiver && it.method->def->is_constructor() &&
                              !initializes(body_.argument(id, 0));
    if ((it.prefixes & prefix::tail) != 0 || reconstructs) {
        escape_arguments(id,
                         reconstructs ? "it is used in a way that is not understood" : "it is passed to a tail call");
        if (it.type != nullptr) give(id, anything_else);
        return;
    }

    CallView view = view_of(id);
    pass_borrows(id, 0);
    for (const Shape& shape : plan_.shapes) {
        if ((receiver & shape.members) == 0) continue;
        view.masks[0] = receiver & shape.members;
        call_on_shape(view, shape);
    }
    if (!reaches_heap_path) return;
    if (has_receiver) view.masks[0] = receiver & (it.op == Op::Call ? anything_else : heap_bit);
    call_on_heap(view);
}

// Propagates the byrefs and spans among a call's arguments. By the rules of ref safety, a callee can keep one only in
// its result or in a ref struct that it gets by reference. `lent` has further objects that the callee receives as
// byrefs, such as the box of a struct receiver.
void FlowVisitor::pass_borrows(Value id, Mask lent) {
    const auto arguments = body_.arguments(id);
    const auto borrowed_besides = [&](Value skipped) {
        Mask borrowed = lent;
        for (const Value value : arguments) borrowed |= value == skipped || is_reference(value) ? 0 : mask(value);
        return objects_in(borrowed);
    };
    if ((borrowed_besides(Value::None) & plan_.on_stack()) != 0 && may_hide_borrowed(body_, id))
        plan_.escape(borrowed_besides(Value::None), "a reference into it may be stored through a pointer");
    if (body_[id].type != nullptr && may_borrow(body_[id].type)) give(id, borrowed_besides(Value::None));
    for (const Value value : arguments) {
        const Type* type = body_[value].type;
        if (type->element != nullptr && !type->is_array() && may_borrow(type->element))
            store_through(value, borrowed_besides(value));
    }
}

void FlowVisitor::construct(Value id, unsigned object) {
    const Shape& shape = *plan_.objects[object].shape;
    CallView view = view_of(id);
    pass_borrows(id, 0);
    view.masks.insert(view.masks.begin(), bit_of(object));
    view.types.insert(view.types.begin(), shape.type);
    const Method* constructor =
        shape.behavior == shape.type ? body_[id].method : stand_in_method(shape, *body_[id].method);
    const std::string_view refusal =
        constructor != nullptr ? enter(view, route_for(id, &shape), *constructor) : "it is made by the framework";
    if (!refusal.empty()) plan_.escape(bit_of(object), refusal);
}

void FlowVisitor::call_on_shape(CallView call, const Shape& shape) {
    const Instruction& it = body_[call.id];
    const Method& method = *it.method;
    Route& route = route_for(call.id, &shape);
    if (is_source_intrinsic(method)) return read_source(call, route);
    if (is_enumerator_request(method) && (is_model_shape(shape) || shape.kind == ShapeKind::Array)) {
        const Candidate candidate = context_.callee->candidate(call.id);
        const bool is_stepped = candidate == Candidate::Steps && !may_be_its_source(plan_, call.masks[0]) &&
                                !may_dispose_on_throw(plan_, call.masks[0]);
        if (candidate != Candidate::Loop && !is_stepped)
            return keep(call, route, "its enumerator is used in a way on which the runtimes differ");
        if (shape.kind == ShapeKind::Array &&
            (is_stepped ? step_by_hand(call, route) : call_model(call, route, &method)))
            return;
    }
    if (method.owner->primitive == ElementType::Object &&
        (method.def->is_constructor() || method.def->name == "GetType")) {
        route.action = method.def->is_constructor() ? Action::Nothing : Action::GetType;
        if (it.type != nullptr) give(call.id, heap_bit);
        // Models have no type that the program could know.
        if (route.action == Action::GetType && is_model_shape(shape))
            plan_.escape(call.masks[0], "its type is asked for");
        return;
    }
    if (shape.kind == ShapeKind::Array && call_on_array(call, route)) return;
    if (shape.kind == ShapeKind::Delegate && method.owner->is_delegate() && method.def->name == "Invoke") {
        const std::string_view refusal =
            enter(call, route, prepare_invoke(plan_.rewrite.env, plan_.rewrite.target, shape.binding));
        if (!refusal.empty()) keep(call, route, refusal);
        return;
    }
    const Method* target = it.op == Op::CallVirtual ? lasting_override(shape.type, &method) : &method;
    if (target != nullptr && shape.behavior != shape.type && target->owner->primitive != ElementType::Object) {
        target = stand_in_method(shape, *target);
    }
    if (target == nullptr) return keep(call, route, "it is passed to the framework");
    if (shape.kind == ShapeKind::Box && !target->owner->is_interface())
        return call_on_box(std::move(call), route, target);
    call_method(call, route, target, true);
}

bool FlowVisitor::call_on_array(const CallView& call, Route& route) {
    const Method& method = *body_[call.id].method;
    const std::string_view name = method.def->name;
    if (method.owner->is_array()) {
        route.action = Action::Access;
        const Op op = name == "Get" ? Op::LoadElement : name == "Set" ? Op::StoreElement : Op::ElementAddress;
        if (method.owner->index != route.shape->type->index) return false;
        access_element(call.id, op, method.owner->element, call.masks[0]);
        return true;
    }
    if (!method.owner->is("System", "Array")) return false;
    const int64_t rank = route.shape->is_rectangular() ? route.shape->type->index : 1;
    const Instruction& last = body_[body_.arguments(call.id).back()];
    const bool names_dimension = last.op == Op::Integer && last.integer >= 0 && last.integer < rank;
    route.action = Action::Dimension;
    return name == "get_Length" || ((name == "GetLength" || name == "GetUpperBound") && names_dimension);
}

void FlowVisitor::call_on_box(CallView call, Route& route, const Method* target) {
    const Instruction& it = body_[call.id];
    const Type* type = route.shape->type;
    const Mask box = call.masks[0];
    const bool is_own = target->owner == type;
    const bool is_of_enum =
        type->is_enum() && target->owner->is("System", "Enum") && (it.op == Op::CallVirtual || is_final(*target));
    call.types[0] = call.boxed_receiver = byref_to(type);
    pass_borrows(call.id, box);
    if (is_own ? call.passed() != 0 : is_of_enum) {
        if (call_model(call, route, target) || (is_own && enter(call, route, *target).empty())) return;
    }
    // A constrained call of an inherited method would box a copy again, so it gains only on a path that throws. An
    // enum's GetHashCode is the exception: the JIT expands it without a box.
    const bool may_copy = is_immutable_box(*route.shape) && context_.callee->is_on_throwing_path(call.id) &&
                          target->def->name == "ToString";
    const bool is_number = is_of_enum && converts_to_number(*it.method);
    const bool is_free = is_own || is_number || (is_of_enum && target->def->name == "GetHashCode");
    if (it.op != Op::CallVirtual || (!is_free && !may_copy))
        return plan_.escape(box, "an inherited method needs the box");
    if (may_miscompile_constrained_call(type, *it.method))
        return plan_.escape(box, "Mono needs the box to call a generic method of it");
    keep(call, route, "it is passed to the framework");
    route.action = Action::OnValue;
    route.constraint = is_number ? underlying_type(type) : type;
}

void FlowVisitor::call_on_heap(const CallView& call) {
    const Instruction& it = body_[call.id];
    Route& route = route_for(call.id, nullptr);
    if (is_source_intrinsic(*it.method)) return read_source(call, route);
    if (context_.callee->candidate(call.id) == Candidate::Steps) {
        if (!is_candidate_call(call.id) || !step_by_hand(call, route)) keep(call, route, "");
        return;
    }
    const GuardedSite* guarded = context_.callee->guard_of(call.id);
    const Method* exact = guarded != nullptr ? guarded->target : certain_target(body_, call.id);
    bool is_direct = exact != nullptr && (it.op != Op::CallVirtual || !exact->owner->is_delegate());
    if (const Type* constraint = body_.constraint(call.id)) {
        if (constraint->is_enum() && exact != nullptr && call.passed() != 0) {
            CallView on_enum = call;
            on_enum.boxed_receiver = byref_to(constraint);
            if (call_model(on_enum, route, exact)) return;
        }
        const bool takes_address = exact != nullptr && (exact->owner == constraint || exact->def->is_static());
        if (!takes_address) return keep(call, route, unknown_callee);
        is_direct = true;
    }
    const Method* target = is_direct ? exact : it.method;
    if (target->is(compiler_services, "RuntimeHelpers", "InitializeArray") && initialize_array(call, route)) return;
    call_method(call, route, target, is_direct);
}

// Where no code outside the inputs can add a type, the call can choose among clones of all that it might run.
bool FlowVisitor::call_each_override(const CallView& call, Route& route) {
    const Method* method = body_[call.id].method;
    if (method->owner->open || method->owner->is_delegate()) return false;
    std::vector<const Type*> types = exact_types_of(method->owner);
    std::erase_if(types, [&](const Type* type) { return is_instance_of(type, method->owner) == Answer::No; });
    const auto can_be_tested = [&](const Type* type) { return loads_with_method(plan_.rewrite, type); };
    if (types.empty() || types.size() > max_guards || !std::ranges::all_of(types, can_be_tested)) return false;
    // A test for a class also accepts those that derive from it.
    const auto depth = [](const Type* type) {
        int bases = 0;
        for (; type != nullptr; type = base_of(type)) ++bases;
        return bases;
    };
    std::ranges::stable_sort(types, std::greater(), depth);
    for (const Type* type : types) {
        const Method* target = type->is_reference() && !type->open ? lasting_override(type, method) : nullptr;
        if (target == nullptr || !enter(call, route_for(call.id, nullptr, -1, type), *target).empty()) return false;
    }
    route.action = Action::Guarded;
    return true;
}

void FlowVisitor::call_method(const CallView& call, Route& route, const Method* method, bool is_direct) {
    const Instruction& it = body_[call.id];
    if (call.passed() == 0 && !is_candidate_call(call.id)) return keep(call, route, "");
    const bool starts_loop = context_.callee->candidate(call.id) == Candidate::Loop && route.shape == nullptr;
    // A model that stands for a virtual call makes one in its fallback, which `base.GetBytes(text)` must not.
    const bool has_model = has_virtual_model(plan_.rewrite.env, *method->def) ? it.op == Op::CallVirtual : is_direct;
    if (starts_loop ? call_model(call, route, it.method) : has_model && call_model(call, route, method)) return;
    std::string_view refusal = unknown_callee;
    if (it.op == Op::NewObject || (method->def->is_constructor() && route.shape == nullptr)) {
        refusal = "it is passed to the constructor of a struct, or of an object on the heap";
    } else if (is_direct) {
        refusal = enter(call, route, *variant_for_target(plan_.rewrite, method));
    } else if ((call.passed() & ~plan_.cached_lambdas()) != 0 && call_each_override(call, route)) {
        return;
    }
    if (refusal.empty()) return;
    // The code of a model's own classes and helpers is fit only for cloning.
    if (needs_cloning(*method->def)) give_up_model();
    keep(call, route, refusal);
}

bool FlowVisitor::call_model(const CallView& call, Route& route, const Method* method) {
    if (plan_.rewrite.env.support.models_of(*method->def).empty()) return false;
    const bool has_receiver = body_[call.id].op != Op::NewObject && signature_of(*method).has_this();
    const ModelQuery query{method, has_receiver, call.boxed_receiver, {call.types.data(), call.types.size()}};
    const std::vector<const Method*> models = find_models(plan_.rewrite.env, plan_.rewrite.target, query);
    // The choice among models of LINQ depends on where the query starts, which the next rounds will show.
    if (models.size() > 1 && needs_cloning(*models[0]->def) && route.waits < max_waits_for_source &&
        !is_source_known(plan_, call.masks[0])) {
        ++route.waits;
        return plan_.changed = true;
    }
    for (const Method* model : models) {
        if (!takes_handles(*model)) {
            if (excludes_source(plan_, *model, call.masks[0])) continue;
            // Only the first that fits is tried: a route holds one context.
            return enter(call, route, *model).empty();
        }
        if (call.passed() == 0) continue;
        pass_handles(call, *model);
        pass_borrows(call.id, call.passed());
        route.action = Action::Model;
        route.method = model;
        if (body_[call.id].type != nullptr) give(call.id, anything_else);
        return true;
    }
    return false;
}

void FlowVisitor::pass_handles(const CallView& call, const Method& model) {
    const TypeList parameters = signature_of(model).parameters;
    for (size_t position = 0; position < parameters.size(); ++position) {
        const Passing passing = passing_of(parameters[position]);
        if (passing == Passing::AsHandle || !call.types[position]->is_reference()) continue;
        for_each_object(call.masks[position], [&](unsigned number) {
            const Object& object = plan_.objects[number];
            // The framework can compare some structs by their bytes, where the default comparer boxes each.
            const Type* element = object.shape->type->element;
            if (model.def->name == "IndexOf" && element != nullptr &&
                (element->stack == StackKind::Struct || element->is_variable()))
                return plan_.escape(bit_of(number), reason_for(Unprofitable::FrameworkIsFaster));
            if (passing == Passing::AsItIs || object.shape->type != vector_of(parameters[position]->arguments[0])) {
                return plan_.escape(bit_of(number), "it is passed to the framework");
            }
            if (is_slower_than_framework(plan_.rewrite.target, model, object))
                return plan_.escape(bit_of(number), reason_for(Unprofitable::FrameworkIsFaster));
            plan_.expose_slot(number, 0, "the array that holds it is passed to the framework");
        });
    }
}

bool FlowVisitor::initialize_array(const CallView& call, Route& route) {
    const Mask array = call.masks[0];
    if (!std::has_single_bit(array) || objects_in(array) == 0 || body_[body_.argument(call.id, 1)].op != Op::FieldToken)
        return false;
    const Object& object = plan_.objects[static_cast<size_t>(std::countr_zero(array))];
    if (object.shape->kind != ShapeKind::Array || object.length == unknown_length) return false;
    const Type* element = object.shape->type->element;
    const Field& data = *body_[body_.argument(call.id, 1)].field;
    route.action = Action::Initialize;
    return element->stack != StackKind::Struct && element->stack != StackKind::NativeInt && !element->is_reference() &&
           (data.def->flags & field_flag::has_rva) != 0 &&
           inline_size(data.type).value_or(0) >= object.capacity * inline_size(element).value_or(8);
}

void FlowVisitor::keep(const CallView& call, Route& route, std::string_view reason) {
    const Instruction& it = body_[call.id];
    const MethodDef& method = *it.method->def;
    route.action = Action::Keep;
    if (it.type != nullptr) give(call.id, anything_else);
    const size_t first_parameter = call.masks.size() - signature_of(*it.method).parameters.size();
    const bool copies_boxes = call.passed() != 0 && route.shape == nullptr && only_formats(method) &&
                              (context_.callee->is_on_throwing_path(call.id) || method.assembly().is_support_library());
    for (size_t position = 0; position < call.masks.size(); ++position) {
        Mask lost = call.types[position]->is_reference() ? objects_in(call.masks[position]) : 0;
        if (lost == 0) continue;
        const bool is_parameter = position >= first_parameter;
        if (is_parameter && route.shape == nullptr && only_invokes(method, position - first_parameter)) {
            route.action = Action::Lend;
            lend(call, position);
            continue;
        }
        for (const Shape& shape : plan_.shapes) {
            if (copies_boxes && is_parameter && is_immutable_box(shape)) lost &= ~shape.members;
        }
        plan_.escape(lost, reason);
    }
}

void FlowVisitor::lend(const CallView& call, size_t position) {
    const Signature& signature = signature_of(*body_[call.id].method);
    const Type* type = signature.parameters[position - (call.masks.size() - signature.parameters.size())];
    const Callee& invoke = prepare_invoke(plan_.rewrite.env, plan_.rewrite.target, {type});
    plan_.escape(call.masks[position] & plan_.cached_lambdas(), "it is made only once");
    // The loan has the parameter's type. Variance allows others, and the framework may name the type in an exception.
    for (const Shape& shape : plan_.shapes) {
        if (shape.type != type)
            plan_.escape(call.masks[position] & shape.members,
                         "it is passed to the framework as another type of delegate");
    }
    // A loan is returned in a handler, and a filter cannot hold one.
    if (lies_in(body_, call.id, RegionKind::Filter))
        plan_.escape(call.masks[position], "it is passed to the framework in a filter");
    const Mask lent = call.masks[position] & plan_.on_stack();
    if (lent == 0) return;

    CallView callback{call.id};
    for (const VariableId parameter : Ids<VariableId>(invoke.body.argument_count)) {
        callback.masks.push_back(callback.masks.empty() ? lent : anything_else);
        callback.types.push_back(invoke.body[parameter].type);
    }
    plan_.escape(enter(callback, route_for(call.id, nullptr, static_cast<int>(position)), invoke).empty() ? 0 : lent,
                 "it is passed to the framework");
}

std::string_view FlowVisitor::enter(const CallView& call, Route& route, const Method& method) {
    const Rewrite& rewrite = plan_.rewrite;
    if (route.context != nullptr && route.context->body().method == &method)
        return enter(call, route, *route.context->callee);
    const ClonableCallee callee = find_clonable(rewrite, method);
    return callee ? enter(call, route, prepare_callee(rewrite, callee)) : callee.refusal();
}

std::string_view FlowVisitor::enter(const CallView& call, Route& route, const Callee& callee) {
    if (callee.body.argument_count != call.masks.size()) return "it is used in a way that is not understood";
    // Variance lets a value of a type variable arrive as a reference with no `box`, and such values have no masks.
    const auto is_converted = [](const Type* from, const Type* to) { return from->is_variable() && from != to; };
    const bool has_result = body_[call.id].is_call() && body_[call.id].type != nullptr && route.lent_argument < 0;
    bool converts = has_result && is_converted(signature_of(*callee.body.method).result, body_[call.id].type);
    for (size_t position = 0; position < call.types.size(); ++position)
        converts |= is_converted(call.types[position], callee.body.variables[position].type);
    if (converts) return "variance converts a value of a type variable in a call";
    if (route.context == nullptr || route.context->callee != &callee) route.context = context_for(call, route, callee);
    if (route.context == nullptr) return "too much code would have to be cloned";
    Context& next = *route.context;
    if (next.is_abandoned) return "it is passed to a method that cannot be cloned";

    for (size_t position = 0; position < call.masks.size(); ++position) {
        if (!call.types[position]->is_reference()) continue;
        const Variable& parameter = callee.body.variables[position];
        if (parameter.address_taken || !parameter.type->is_reference()) {
            plan_.escape(call.masks[position], "the address of its variable is taken");
        }
        plan_.merge(next.variables[position], call.masks[position]);
    }
    route.action = Action::Clone;
    const bool has_own_result = !next.is_lent && (body_[call.id].op != Op::NewObject || route.shape == nullptr);
    if (body_[call.id].type != nullptr && has_own_result) give(call.id, next.result);
    if (std::exchange(next.round, plan_.round) != plan_.round) queue_.push_back(&next);
    return "";
}

Context* FlowVisitor::context_for(const CallView& call, const Route& route, const Callee& callee) {
    const MethodDef& method = *callee.body.method->def;
    int repeats_left = is_generated(*method.owner) ? max_model_repeats : 1;
    for (Context* ancestor = &context_; ancestor->creator != nullptr; ancestor = ancestor->creator) {
        if (ancestor->callee == &callee && !ancestor->is_lent && route.lent_argument < 0 && --repeats_left == 0)
            return ancestor;
    }
    // A callee that returns new objects gets a context for each call site, so that the results of different calls have
    // separate storage and may be alive together.
    const Type* result = signature_of(*callee.body.method).result;
    const bool hands_out = (callee.has_sites && method.is_constructor()) ||
                           (result->is_reference() && (callee.has_sites || is_generated(*method.owner)));
    const bool is_shared = !hands_out && route.lent_argument < 0;
    std::vector<Mask> key;
    key.reserve(call.masks.size());
    for (size_t position = 0; position < call.masks.size(); ++position) {
        key.push_back(call.types[position]->is_reference() ? objects_in(call.masks[position]) : 0);
    }
    size_t cloned = callee.order.size(), model_parts = 0;
    for (Context& known : plan_.contexts) {
        if (is_shared && known.is_shared && known.callee == &callee && known.shared_for == key) return &known;
        if (known.creator != nullptr && known.round + 1 >= plan_.round) cloned += known.callee->order.size();
        model_parts += is_generated(*known.body().method->def->owner) ? 1 : 0;
    }

    const Rewrite& rewrite = plan_.rewrite;
    const auto& measured_bytes = rewrite.env.options.measured_bytes;
    const size_t factor = measured_bytes && measured_bytes(rewrite.source()) != 0 ? profiled_factor : 1;
    // Models are made of many tiny methods, which are all inlined. Three of them count as one clone.
    const size_t clones = plan_.contexts.size() - model_parts + model_parts / 3;
    if (clones >= factor * max_contexts || cloned > factor * max_cloned_instructions) return nullptr;
    Context& context = plan_.add_context(callee, &context_, call.id);
    context.shared_for = std::move(key);
    context.is_shared = is_shared;
    context.is_lent = route.lent_argument >= 0;
    context.is_specialized =
        is_worth_specializing(rewrite.env, rewrite.target, *callee.body.method) || needs_cloning(method);
    return &context;
}

}  // namespace unheap::transform::stack
