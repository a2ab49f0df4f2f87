#include "ir/builder.h"

#include "ir/edit.h"
#include "ir/typing.h"
#include "types/universe.h"

namespace unheap::ir {
namespace {

const Type* result_type_of(const Method& method) {
    const Type* result = signature_of(method).result;
    return result->is_void() ? nullptr : result;
}

}  // namespace

Body empty_body(const Method& method, const MethodDef& source) {
    Body body{.method = &method, .init_locals = true};
    const auto declare = [&](const Type* type) {
        body.variables.push_back(
            {type, VariableKind::Argument, false, false, static_cast<uint16_t>(body.argument_count++)});
    };
    if (signature_of(method).has_this()) declare(this_type(method));
    for (const Type* type : signature_of(method).parameters) declare(type);
    body.regions.emplace_back();
    body.frames.push_back({&source});
    add_block(body, RegionId::Root);
    return body;
}

Builder::Builder(Body& body, Value anchor)
    : body_(body),
      anchor_(anchor),
      block_(body[anchor].block),
      before_(anchor),
      offset_(body[anchor].offset),
      frame_(body[anchor].frame) {}

Builder::Builder(Body& body, BlockId block, uint32_t offset, uint16_t frame)
    : body_(body), block_(block), offset_(offset), frame_(frame) {}

const Type* Builder::primitive(ElementType code) const { return body_.universe().primitive(code); }

Value Builder::add(Instruction instruction, Values arguments) {
    instruction.offset = offset_;
    instruction.frame = frame_;
    if (before_ != Value::None) block_ = body_[before_].block;
    return insert(body_, block_, before_, instruction, arguments);
}

Value Builder::repeat(Value original, Values arguments) { return add(body_[original], arguments); }

Value Builder::with_type(Op op, const Type* operand, const Type* result, Values arguments) {
    Instruction instruction{.op = op, .type = result};
    instruction.operand_type = operand;
    return add(instruction, arguments);
}

Value Builder::with_field(Op op, const Field* field, const Type* result, Values arguments) {
    Instruction instruction{.op = op, .type = result};
    instruction.field = field;
    return add(instruction, arguments);
}

Value Builder::with_method(Op op, const Method* method, const Type* result, Values arguments) {
    Instruction instruction{.op = op, .type = result};
    instruction.method = method;
    return add(instruction, arguments);
}

Value Builder::with_variable(Op op, VariableId variable, const Type* result, Values arguments) {
    Instruction instruction{.op = op, .type = result};
    instruction.variable = variable;
    return add(instruction, arguments);
}

Value Builder::integer(int64_t value, ElementType type) {
    Instruction instruction{.op = Op::Integer, .type = primitive(type)};
    instruction.integer = value;
    return add(instruction);
}

Value Builder::null() { return add({.op = Op::Null, .type = primitive(ElementType::Object)}); }

Value Builder::string(std::u16string_view text) {
    Instruction instruction{
        .op = Op::String, .extra = static_cast<uint32_t>(text.size()), .type = primitive(ElementType::String)};
    instruction.text = reinterpret_cast<const uint8_t*>(text.data());
    return add(instruction);
}

Value Builder::zero(const Type* type) { return add({.op = Op::Default, .type = type}); }

Value Builder::size_of(const Type* type) { return with_type(Op::SizeOf, type, primitive(ElementType::U4), {}); }

Value Builder::type_token(const Type* type) {
    return with_type(Op::TypeToken, type, body_.universe().system_type("RuntimeTypeHandle"), {});
}

Value Builder::function_address(const Method* method) {
    return with_method(Op::FunctionAddress, method, primitive(ElementType::I), {});
}

Value Builder::load(VariableId variable) { return with_variable(Op::LoadVariable, variable, body_[variable].type, {}); }

void Builder::store(VariableId variable, Value value) { with_variable(Op::StoreVariable, variable, nullptr, {value}); }

Value Builder::address(VariableId variable) {
    return with_variable(Op::VariableAddress, variable, byref_to(body_[variable].type), {});
}

VariableId Builder::spill(Value value) {
    const VariableId variable = add_variable(body_, body_[value].type);
    store(variable, value);
    return variable;
}

Value Builder::unary(Opcode opcode, Value operand) {
    return add({.op = Op::Unary, .opcode = opcode, .type = unary_result(opcode, body_[operand].type)}, {operand});
}

Value Builder::binary(Opcode opcode, Value left, Value right) {
    const Type* type = binary_result(opcode, body_[left].type, body_[right].type);
    return add({.op = Op::Binary, .opcode = opcode, .type = type}, {left, right});
}

Value Builder::compare(Opcode opcode, Value left, Value right) {
    return add({.op = Op::Compare, .opcode = opcode, .type = primitive(ElementType::Boolean)}, {left, right});
}

Value Builder::load(const Type* type, Value address) { return with_type(Op::Load, type, type, {address}); }

void Builder::store(const Type* type, Value address, Value value) {
    with_type(Op::Store, type, nullptr, {address, value});
}

void Builder::clear(const Type* type, Value address) { with_type(Op::InitObject, type, nullptr, {address}); }

Value Builder::load(const Field* field, Value owner) { return with_field(Op::LoadField, field, field->type, {owner}); }

void Builder::store(const Field* field, Value owner, Value value) {
    with_field(Op::StoreField, field, nullptr, {owner, value});
}

Value Builder::address(const Field* field, Value owner) {
    return with_field(Op::FieldAddress, field, byref_to(field->type), {owner});
}

Value Builder::load_static(const Field* field) { return with_field(Op::LoadStatic, field, field->type, {}); }

Value Builder::static_address(const Field* field) {
    return with_field(Op::StaticAddress, field, byref_to(field->type), {});
}

Value Builder::new_array(const Type* element, Value length) {
    return with_type(Op::NewArray, element, vector_of(element), {length});
}

Value Builder::new_object(const Method* constructor, Values arguments) {
    return with_method(Op::NewObject, constructor, constructor->owner, arguments);
}

Value Builder::convert(Op op, const Type* type, Value value) {
    const Type* result = type->is_reference() || op == Op::UnboxAny ? type : primitive(ElementType::Object);
    return with_type(op, type, op == Op::Unbox ? byref_to(type) : result, {value});
}

Value Builder::call(const Method* method, Values arguments) {
    const Value result = with_method(Op::Call, method, result_type_of(*method), arguments);
    return body_[result].type != nullptr ? result : Value::None;
}

Value Builder::call_virtual(const Method* method, Values arguments, const Type* constraint) {
    const Value result = with_method(Op::CallVirtual, method, result_type_of(*method), arguments);
    set_constraint(body_, result, constraint);
    return body_[result].type != nullptr ? result : Value::None;
}

BlockId Builder::split() {
    block_ = body_[anchor_].block;
    before_ = Value::None;
    return split_block(body_, anchor_);
}

BlockId Builder::new_block() { return add_block(body_, body_[block_].region); }

void Builder::enter(BlockId block) {
    block_ = block;
    before_ = Value::None;
}

void Builder::resume() {
    block_ = body_[anchor_].block;
    before_ = anchor_;
}

void Builder::jump(BlockId target) {
    add({.op = Op::Jump});
    set_successors(body_, block_, {&target, 1});
}

void Builder::branch(Opcode opcode, Values arguments, BlockId taken, BlockId not_taken) {
    add({.op = Op::Branch, .opcode = opcode}, arguments);
    set_successors(body_, block_, std::array{taken, not_taken});
}

void Builder::jump_table(Value index, std::span<const BlockId> cases_then_default) {
    add({.op = Op::Switch}, {index});
    set_successors(body_, block_, cases_then_default);
}

void Builder::throw_value(Value exception) { add({.op = Op::Throw}, {exception}); }

void Builder::return_value(Value result) { add({.op = Op::Return}, {&result, result == Value::None ? 0U : 1U}); }

}  // namespace unheap::ir
