#include "transform/stack/flow.h"

#include <algorithm>

#include "semantics/borrowing.h"
#include "semantics/origin.h"
#include "semantics/runtimes.h"
#include "transform/stack/casts.h"
#include "transform/stack/sequences.h"
#include "types/layout.h"

namespace unheap::transform::stack {

using namespace ir;

namespace {

// Whether the index may not fit in 32 bits, and the code may run on Mono, whose bounds check ignores the upper half.
bool is_cut_by_mono(const Assembly& target, const Body& body, Value index) {
    const Instruction& it = body[index];
    if (it.type->stack != StackKind::NativeInt || runtimes_of(target).all_have(Capability::ChecksWideIndexes))
        return false;
    return it.op != Op::Unary || body[body.argument(index, 0)].type->stack != StackKind::Int32;
}

}  // namespace

void solve_flow(Plan& plan) {
    std::vector<Context*> queue;
    do {
        plan.changed = false;
        plan.root().round = ++plan.round;
        queue.assign(1, &plan.root());
        for (size_t next = 0; next < queue.size(); ++next) {
            const Mask before = plan.on_stack();
            FlowVisitor(plan, *queue[next], queue).visit_all();
            // The callees that were queued for an object that has now escaped need no visit.
            if ((before & ~plan.on_stack()) != 0) break;
        }
    } while (plan.changed);
}

void FlowVisitor::visit_all() {
    for (const Value id : context_.callee->order) visit(id);
}

void FlowVisitor::escape_arguments(Value user, std::string_view reason) {
    for (const Value value : body_.arguments(user)) plan_.escape(mask(value), reason);
}

void FlowVisitor::visit(Value id) {
    const Instruction& it = body_[id];
    const Candidate candidate = context_.callee->candidate(id);
    if (candidate == Candidate::Site || candidate == Candidate::CachedLambda) return visit_site(id);
    if (candidate == Candidate::CacheFill &&
        (plan_.on_stack() & bit_of(plan_.object_at(context_, context_.callee->cache_of(id).result))) != 0)
        return;
    switch (it.op) {
        case Op::Integer: return;
        case Op::Null: return give(id, null_bit);
        case Op::LoadVariable: return give(id, context_.variables[index_of(it.variable)]);
        case Op::VariableAddress: return give(id, context_.variables[index_of(it.variable)] | heap_bit);
        case Op::StoreVariable: return store_variable(id);
        case Op::LoadField:
        case Op::StoreField:
        case Op::FieldAddress: return access_field(id);
        case Op::LoadElement:
        case Op::StoreElement:
        case Op::ElementAddress: return access_element(id, it.op, it.operand_type, argument(id, 0));
        case Op::ArrayLength: return access_element(id, it.op, nullptr, argument(id, 0));
        case Op::Load: return give(id, (may_borrow(it.type) ? argument(id, 0) : 0) | anything_else);
        case Op::Store:
            if (may_borrow(it.operand_type)) return store_through(body_.argument(id, 0), argument(id, 1));
            return plan_.escape(argument(id, 1), "it is stored through a reference");
        case Op::InitObject:
        case Op::CopyBlock:
        case Op::InitBlock: return;
        case Op::CastClass:
        case Op::IsInstance:
        case Op::Unbox:
        case Op::UnboxAny: return cast(id);
        case Op::Compare:
        case Op::Branch: return compare(id);
        case Op::Call:
        case Op::CallVirtual:
        case Op::NewObject: return call(id);
        case Op::Return: return return_result(id);
        case Op::StoreStatic: return escape_arguments(id, "it is stored in a static field");
        case Op::Throw: return escape_arguments(id, "it is thrown");
        case Op::Binary:
            if (it.type->stack != StackKind::ByRef) break;
            return give(id, argument(id, 0) | argument(id, 1));
        case Op::VirtualFunctionAddress:
            // The target does not escape here: visit_site tracks it as the field of the delegate that is made next.
            if (context_.callee->candidate(it.next) == Candidate::Site && body_[it.next].argument_count == 2 &&
                body_.argument(it.next, 1) == id)
                return;
            break;
        default: break;
    }
    escape_arguments(id, "it is used in a way that is not understood");
    if (it.type != nullptr) give(id, anything_else);
}

void FlowVisitor::visit_site(Value id) {
    const Instruction& it = body_[id];
    const unsigned number = plan_.object_at(context_, id);
    if (number == 0 || (plan_.on_stack() & bit_of(number)) == 0) {
        if (it.op == Op::NewObject) return call(id);
        return give(id, anything_else);
    }
    const Object& object = plan_.objects[number];
    const bool is_guarded = object.shape->kind == ShapeKind::Array && object.length == unknown_length;
    const bool is_nullable = it.op == Op::Box && it.operand_type != object.shape->type;
    give(id, bit_of(number) | (is_guarded ? heap_bit : 0) | (is_nullable ? null_bit : 0));
    if (object.shape->kind == ShapeKind::Object) {
        construct(id, number);
    } else if (object.shape->binding.has_target) {
        const bool checks_null = !object.shape->binding.function->def->is_static();
        plan_.merge(plan_.objects[number].slots[0],
                    mask(context_.callee->target_of(id)) & (checks_null ? ~null_bit : ~Mask{0}));
    } else if (it.op == Op::NewObject) {
        escape_arguments(id, "it is used in a way that is not understood");
    }
}

void FlowVisitor::store_variable(Value id) {
    const VariableId target = body_[id].variable;
    const Variable& variable = body_[target];
    const bool is_followed = variable.type->is_reference() ? !variable.address_taken : may_borrow(variable.type);
    if (variable.pinned) return escape_arguments(id, "it is pinned");
    if (!is_followed) return escape_arguments(id, "the address of its variable is taken");
    plan_.merge(context_.variables[index_of(target)], argument(id, 0));
}

// A byref or a span that is stored can be followed only into one of the method's own variables.
void FlowVisitor::store_through(Value address, Mask borrowed) {
    while (body_[address].op == Op::FieldAddress) address = body_.argument(address, 0);
    if (body_[address].op != Op::VariableAddress)
        return plan_.escape(borrowed, "a reference into it is stored elsewhere");
    plan_.merge(context_.variables[index_of(body_[address].variable)], objects_in(borrowed));
}

// Whether a store to the object comes before anything outside this call can have seen it.
bool FlowVisitor::initializes(Value container) const {
    const Instruction& source = body_[container];
    if (source.op == Op::NewObject || source.op == Op::NewArray) return true;
    return source.op == Op::LoadVariable && index_of(source.variable) == 0 && body_.method->def->is_constructor();
}

void FlowVisitor::access_slot(Value id, Op op, unsigned object, size_t slot) {
    Mask& contents = plan_.objects[object].slots[slot];
    if (op == Op::LoadField || op == Op::LoadElement) {
        plan_.objects[object].is_read[slot] = true;
        return give(id, is_reference(id) ? contents : anything_else);
    }
    if (op == Op::FieldAddress || op == Op::ElementAddress) {
        plan_.expose_slot(object, slot, "the address of the field that holds it is taken");
        return give(id, bit_of(object));
    }
    const Mask stored = mask(body_.arguments(id).back());
    plan_.merge(contents, stored);
    if (!initializes(body_.argument(id, 0))) plan_.merge(plan_.objects[object].stored_late, stored);
}

void FlowVisitor::access_field(Value id) {
    const Instruction& it = body_[id];
    const Value owner = body_.argument(id, 0);
    const bool stores = it.op == Op::StoreField;
    if (!is_reference(owner)) {
        if (!stores) return give(id, (may_borrow(it.type) ? mask(owner) : 0) | anything_else);
        if (may_borrow(it.field->type)) return store_through(owner, argument(id, 1));
        return plan_.escape(argument(id, 1), "it is stored in a struct");
    }
    if ((mask(owner) & heap_bit) != 0) {
        stores ? plan_.escape(argument(id, 1), "it is stored in an object on the heap") : give(id, anything_else);
    }
    for_each_object(mask(owner), [&](unsigned object) {
        const std::vector<const Field*>& fields = plan_.objects[object].shape->fields;
        const auto found = std::ranges::find(fields, it.field);
        const bool hides_value = stores && !it.field->type->is_reference() && objects_in(argument(id, 1)) != 0;
        if (found == fields.end() || hides_value) return escape_arguments(id, "it is used as another type");
        access_slot(id, it.op, object, static_cast<size_t>(found - fields.begin()));
    });
}

void FlowVisitor::access_element(Value id, Op op, const Type* element, Mask arrays) {
    const bool stores = op == Op::StoreElement;
    const Value stored = body_.arguments(id).back();
    if ((arrays & heap_bit) != 0) {
        stores ? plan_.escape(mask(stored), "it is stored in an array on the heap") : give(id, anything_else);
    }
    for_each_object(arrays, [&](unsigned object) {
        const Shape& shape = *plan_.objects[object].shape;
        if (shape.kind != ShapeKind::Array || shape.is_rectangular() != body_[id].is_call()) {
            return plan_.escape(bit_of(object), "it is used as another type");
        }
        if (element == nullptr) return;
        if (is_cut_by_mono(plan_.rewrite.target, body_, body_.argument(id, 1)))
            return plan_.escape(bit_of(object), "the runtimes differ on an index of 64 bits");
        const Type* actual = shape.type->element;
        // Stores and addresses are checked against the array's type at run time; here that has to be certain.
        const bool is_number = actual->stack >= StackKind::Int32 && actual->stack <= StackKind::Float;
        bool fits = actual == element ||
                    (is_number && actual->stack == element->stack && inline_size(actual) == inline_size(element));
        if (actual->is_reference() && op != Op::ElementAddress) {
            fits = !stores || body_[stored].op == Op::Null ||
                   lasting_instance_of(body_[stored].type, actual) == Answer::Yes;
        }
        if (!fits) return plan_.escape(bit_of(object), "the runtime has to check the type of an element");
        access_slot(id, op, object, 0);
    });
}

void FlowVisitor::cast(Value id) {
    const Instruction& it = body_[id];
    const Mask source = argument(id, 0);
    const bool gives_object = it.op == Op::CastClass || it.op == Op::IsInstance;
    if ((source & anything_else) != 0) give(id, gives_object && (source & heap_bit) == 0 ? null_bit : anything_else);
    for_each_object(source, [&](unsigned object) {
        const Shape& shape = *plan_.objects[object].shape;
        const Answer answer = cast_succeeds(shape, it);
        // The framework's own iterator may implement more interfaces than its model does, so a cast that fails on the
        // model proves nothing.
        if (answer != Answer::Yes && is_model_shape(shape)) return plan_.escape(bit_of(object), "its type is tested");
        if (answer == Answer::Maybe) return plan_.escape(bit_of(object), "a cast depends on a type that is not known");
        if (answer == Answer::Yes) return give(id, it.op == Op::UnboxAny ? anything_else : bit_of(object));
        if (it.op == Op::IsInstance) return give(id, null_bit);
        if (shape.kind == ShapeKind::Delegate ||
            (shape.kind == ShapeKind::Object && sample_maker(plan_.rewrite) == nullptr)) {
            plan_.escape(bit_of(object), "a cast of it can fail");
        }
    });
}

void FlowVisitor::compare(Value id) {
    const Instruction& it = body_[id];
    if (it.argument_count != 2 || objects_in(argument(id, 0) | argument(id, 1)) == 0) return;
    const Value left = body_.argument(id, 0), right = body_.argument(id, 1);
    if (!is_reference(left) && !is_reference(right)) return;
    const bool is_with_null = body_[left].op == Op::Null || body_[right].op == Op::Null;
    const bool tests_equality = it.opcode == Opcode::Ceq || it.opcode == Opcode::Beq || it.opcode == Opcode::BneUn;
    const bool tests_existence = it.opcode == Opcode::CgtUn && body_[right].op == Op::Null;
    if ((!tests_equality && !tests_existence) || !is_reference(left) || !is_reference(right)) {
        return escape_arguments(id, "its address is compared");
    }
    for (const Shape& shape : plan_.shapes) {
        const bool has_identity = !shape.is_cached && !is_model_shape(shape);
        if (!is_with_null && !has_identity)
            plan_.escape((mask(left) | mask(right)) & shape.members, "its identity is compared");
    }
}

void FlowVisitor::return_result(Value id) {
    if (body_[id].argument_count == 0) return;
    const Type* type = signature_of(*body_.method).result;
    const bool can_hand_over = context_.creator != nullptr && !context_.is_lent && !context_.callee->has_tail_calls &&
                               (type->is_reference() || may_borrow(type));
    if (!can_hand_over) escape_arguments(id, "it is returned");
    plan_.merge(context_.result, argument(id, 0));
}

}  // namespace unheap::transform::stack
