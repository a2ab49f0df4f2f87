#include "ir/print.h"

#include <fmt/core.h>

#include <array>

#include "ir/operands.h"
#include "types/names.h"

namespace unheap::ir {
namespace {

// clang-format off
constexpr std::array<std::string_view, index_of(Op::TailJump) + 1> op_names = {
    "integer", "float", "null", "string", "default", "type_token", "method_token", "field_token", "size_of",
    "function_address", "virtual_function_address", "argument_list", "caught_exception", "load_variable",
    "store_variable", "variable_address", "", "", "", "load", "store", "init_object", "copy_block", "init_block",
    "stack_alloc", "load_field", "store_field", "field_address", "load_static", "store_static", "static_address",
    "new_array", "array_length", "load_element", "store_element", "element_address", "new_object", "box", "unbox",
    "unbox_any", "cast_class", "is_instance", "call", "call_virtual", "call_indirect", "make_typed_reference",
    "typed_reference_type", "typed_reference_value", "breakpoint", "jump", "", "switch", "leave", "return", "throw",
    "rethrow", "end_finally", "end_filter", "tail_jump"};
constexpr std::array<std::string_view, 7> region_names = {"root", "try", "catch", "filter", "filtered_catch", "finally", "fault"};
constexpr std::array<std::string_view, 3> variable_kind_names = {"argument", "local", "temporary"};
// clang-format on

std::string operand_text(const Instruction& instruction) {
    switch (operand_of(instruction.op)) {
        case Operand::None: return "";
        case Operand::Integer: return fmt::format(" {}", instruction.integer);
        case Operand::Text: return fmt::format(" of {}", instruction.extra);
        case Operand::Variable: return fmt::format(" v{}", index_of(instruction.variable));
        case Operand::Type: return " " + full_name(instruction.operand_type);
        case Operand::Field:
            return fmt::format(" {}::{}", full_name(instruction.field->owner), instruction.field->def->name);
        case Operand::Method:
            return fmt::format(" {}::{}", full_name(instruction.method->owner), instruction.method->def->name);
        case Operand::CallSite: return "";
    }
    return "";
}

std::string instruction_text(const Body& body, Value id) {
    const Instruction& instruction = body[id];
    const std::string_view name = op_names[index_of(instruction.op)];
    std::string text = instruction.type != nullptr ? fmt::format("%{} = ", index_of(id)) : "";
    if (const Type* constraint = body.constraint(id)) text += fmt::format("constrained {} ", full_name(constraint));
    text += name.empty() ? info_of(instruction.opcode).name : name;
    text += operand_text(instruction);
    for (const Value argument : body.arguments(id)) text += fmt::format(" %{}", index_of(argument));
    if (is_terminator(instruction.op)) {
        for (const BlockId target : body.successors(instruction.block)) text += fmt::format(" b{}", index_of(target));
    }
    if (instruction.type != nullptr) text += " : " + full_name(instruction.type);
    return text;
}

}  // namespace

std::string to_text(const Body& body) {
    std::string text;
    for (const VariableId id : body.variable_ids()) {
        text += fmt::format("{} v{} : {}{}\n", variable_kind_names[index_of(body[id].kind)], index_of(id),
                            full_name(body[id].type), body[id].pinned ? " pinned" : "");
    }
    for (const RegionId id : body.region_ids()) {
        const Region& region = body[id];
        if (id == RegionId::Root) continue;
        text += fmt::format("{} r{} in r{} at b{}", region_names[index_of(region.kind)], index_of(id),
                            index_of(region.parent), index_of(region.entry));
        if (region.guarded != RegionId::None) text += fmt::format(" for r{}", index_of(region.guarded));
        text += region.catch_type != nullptr ? " : " + full_name(region.catch_type) + "\n" : "\n";
    }
    for (const BlockId block : body.block_ids()) {
        text += fmt::format("b{}", index_of(block));
        text += body[block].region == RegionId::Root ? ":\n" : fmt::format(" in r{}:\n", index_of(body[block].region));
        for (const Value id : body.code(block)) text += "    " + instruction_text(body, id) + "\n";
    }
    return text;
}

}  // namespace unheap::ir
