// Writes new instructions into a body. Each takes the source position of the instruction that the builder started at.
#pragma once

#include <initializer_list>

#include "ir/body.h"

namespace unheap::ir {

// A list of values, written in braces or given as a span.
struct Values : std::span<const Value> {
    using std::span<const Value>::span;
    Values(std::initializer_list<Value> list) : span(list.begin(), list.size()) {}
    Values(std::span<const Value> list) : span(list) {}  // NOLINT(google-explicit-constructor)
};

// The body of a method without IL: its arguments and an empty entry block. Its lines are those of `source`.
Body empty_body(const Method& method, const MethodDef& source);

class Builder {
public:
    // Writes in front of `anchor`.
    Builder(Body& body, Value anchor);
    // Writes at the end of `block`, which has no terminator yet.
    Builder(Body& body, BlockId block, uint32_t offset, uint16_t frame = 0);

    Body& body() const { return body_; }
    BlockId block() const { return block_; }
    bool is_at_anchor() const { return before_ != Value::None; }
    const Type* primitive(ElementType code) const;

    // Any instruction; its position and links are filled in.
    Value add(Instruction instruction, Values arguments = {});
    // A copy of `original` with other arguments.
    Value repeat(Value original, Values arguments);

    Value integer(int64_t value, ElementType type = ElementType::I4);
    Value null();
    // `text` must outlive the body.
    Value string(std::u16string_view text);
    Value zero(const Type* type);
    Value size_of(const Type* type);
    Value type_token(const Type* type);
    Value function_address(const Method* method);

    Value load(VariableId variable);
    void store(VariableId variable, Value value);
    Value address(VariableId variable);
    // A new variable that holds `value`.
    VariableId spill(Value value);

    Value unary(Opcode opcode, Value operand);
    Value binary(Opcode opcode, Value left, Value right);
    Value compare(Opcode opcode, Value left, Value right);

    Value load(const Type* type, Value address);
    void store(const Type* type, Value address, Value value);
    void clear(const Type* type, Value address);
    Value load(const Field* field, Value owner);
    void store(const Field* field, Value owner, Value value);
    Value address(const Field* field, Value owner);
    Value load_static(const Field* field);
    Value static_address(const Field* field);

    Value new_array(const Type* element, Value length);
    Value new_object(const Method* constructor, Values arguments);
    // Box, Unbox, UnboxAny, CastClass or IsInstance.
    Value convert(Op op, const Type* type, Value value);

    // These give None for a method without a result.
    Value call(const Method* method, Values arguments);
    Value call_virtual(const Method* method, Values arguments, const Type* constraint = nullptr);

    // Control flow. To branch in the middle of a block: `rest = split()`, end the current block, fill new ones that
    // jump to `rest`, then `resume()`.

    // Moves the anchor and all after it to a new block, and goes on at the end of the old one.
    BlockId split();
    // In the current block's region.
    BlockId new_block();
    // Goes on at the end of `block`, or in front of the anchor again.
    void enter(BlockId block);
    void resume();

    void jump(BlockId target);
    void branch(Opcode opcode, Values arguments, BlockId taken, BlockId not_taken);
    void jump_table(Value index, std::span<const BlockId> cases_then_default);
    void throw_value(Value exception);
    void return_value(Value result = Value::None);

private:
    Value with_type(Op op, const Type* operand, const Type* result, Values arguments);
    Value with_field(Op op, const Field* field, const Type* result, Values arguments);
    Value with_method(Op op, const Method* method, const Type* result, Values arguments);
    Value with_variable(Op op, VariableId variable, const Type* result, Values arguments);

    Body& body_;
    Value anchor_ = Value::None;
    BlockId block_;
    Value before_ = Value::None;
    uint32_t offset_;
    uint16_t frame_;
};

}  // namespace unheap::ir
