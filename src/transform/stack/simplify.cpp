#include "transform/stack/simplify.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/flow_graph.h"
#include "semantics/call_targets.h"
#include "types/assembly.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::transform::stack {
namespace {

using namespace ir;

bool is_address_of(const Body& body, Value address, Op kind, const Type* type) {
    return body[address].op == kind && body[address].type->element == type;
}

// Reads at the time of the instruction that the builder stands at, as the original does.
Value load_reference(Builder& builder, Value address, const Type* type) {
    const Body& body = builder.body();
    if (is_address_of(body, address, Op::VariableAddress, type)) return builder.load(body[address].variable);
    if (is_address_of(body, address, Op::FieldAddress, type) && body[body.argument(address, 0)].type->is_reference()) {
        return builder.load(body[address].field, body.argument(address, 0));
    }
    return builder.load(type, address);
}

bool simplify_instruction(Body& body, Value id) {
    const Instruction it = body[id];
    if (it.op == Op::CallVirtual) {
        const Type* constraint = body.constraint(id);
        if (constraint != nullptr && constraint->is_value_type() && constraint->def->assembly->is_support_library()) {
            body[id].op = Op::Call;
            body[id].method = resolve_virtual(constraint, it.method);
            set_constraint(body, id, nullptr);
            return false;
        }
        if (constraint == nullptr || !constraint->is_reference() || may_be_bound_early(body, id)) return false;
        Builder builder(body, id);
        const Value receiver = load_reference(builder, body.argument(id, 0), constraint);
        body.arguments(id)[0] = receiver;
        set_constraint(body, id, nullptr);
    } else if (it.op == Op::Box && it.operand_type->is_reference()) {
        replace_uses(body, id, body.argument(id, 0));
        remove(body, id);
    } else if (it.op == Op::UnboxAny && it.operand_type->is_reference()) {
        body[id].op = Op::CastClass;
    } else if (it.op == Op::InitObject && it.operand_type->is_reference() &&
               is_address_of(body, body.argument(id, 0), Op::VariableAddress, it.operand_type)) {
        Builder builder(body, id);
        builder.store(body[body.argument(id, 0)].variable, builder.null());
        remove(body, id);
    } else if (it.op == Op::SizeOf && it.operand_type->primitive != ElementType::End &&
               it.operand_type->stack >= StackKind::Int32 && it.operand_type->stack <= StackKind::Float &&
               it.operand_type->stack != StackKind::NativeInt && inline_size(it.operand_type)) {
        body[id].op = Op::Integer;
        body[id].integer = *inline_size(it.operand_type);
    } else {
        return false;
    }
    return true;
}

// A parameter then only ever holds what was passed, and keeps its type when the method stores something else in it.
void copy_assigned_parameters(Body& body) {
    for (const Value id : body.values()) {
        if (body[id].op != Op::StoreVariable || body[id].block == BlockId::None) continue;
        const VariableId parameter = body[id].variable;
        const Variable declared = body[parameter];
        if (declared.kind != VariableKind::Argument || !declared.type->is_reference() || declared.address_taken)
            continue;
        const VariableId copy = add_variable(body, declared.type);
        for (Instruction& access : body.instructions) {
            if ((access.op == Op::LoadVariable || access.op == Op::StoreVariable) && access.variable == parameter)
                access.variable = copy;
        }
        Builder builder(body, body[BlockId::Entry].first);
        builder.store(copy, builder.load(parameter));
    }
}

bool is_removable_if_unused(const Body& body, Value id) {
    const Instruction& it = body[id];
    switch (it.op) {
        case Op::Integer:
        case Op::Null:
        case Op::Default:
        case Op::LoadVariable:
        case Op::VariableAddress:
        case Op::FunctionAddress:
        case Op::FieldToken: return true;
        case Op::Unary: return it.opcode == Opcode::ConvU;
        case Op::LoadField: return body[body.argument(id, 0)].type->stack == StackKind::Struct;
        case Op::FieldAddress: {
            // Its null check can go where the object is the method's receiver.
            const Instruction& owner = body[body.argument(id, 0)];
            return owner.op == Op::LoadVariable && index_of(owner.variable) == 0 &&
                   signature_of(*body.method).has_this();
        }
        default: return false;
    }
}

void remove_unused_values(Body& body) {
    std::vector<uint32_t> use_counts(body.instructions.size());
    for (const Value argument : body.values()) {
        for (const Value used : body.arguments(argument)) ++use_counts[index_of(used)];
    }
    std::vector<Value> unused;
    for (const Value id : body.values()) {
        if (use_counts[index_of(id)] == 0) unused.push_back(id);
    }
    while (!unused.empty()) {
        const Value id = unused.back();
        unused.pop_back();
        if (body[id].block == BlockId::None || !is_removable_if_unused(body, id)) continue;
        for (const Value used : body.arguments(id)) {
            if (--use_counts[index_of(used)] == 0) unused.push_back(used);
        }
        remove(body, id);
    }
    for (Variable& variable : body.variables) variable.address_taken = false;
    for (const Instruction& it : body.instructions) {
        if (it.op == Op::VariableAddress && it.block != BlockId::None) body[it.variable].address_taken = true;
    }
}

}  // namespace

void simplify(Body& body) {
    bool changed = false;
    for (const Value id : body.values()) changed |= body[id].block != BlockId::None && simplify_instruction(body, id);
    if (changed) remove_unused_values(body);
    copy_assigned_parameters(body);
}

void remove_dead_code(Body& body) {
    const FlowGraph graph(body, Edges::Exceptional);
    for (const BlockId block : body.block_ids()) {
        if (graph.reachable(block)) continue;
        const Instruction last = body.terminator(block);
        while (body[block].first != Value::None) remove(body, body[block].first);
        set_successors(body, block, {});
        Builder builder(body, block, last.offset, last.frame);
        builder.throw_value(builder.null());
    }
    remove_unused_values(body);
}

}  // namespace unheap::transform::stack
