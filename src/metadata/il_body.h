// A method body as it lies in the file, and its instructions one by one.
#pragma once

#include <vector>

#include "metadata/opcodes.h"
#include "metadata/pe_image.h"
#include "support/error.h"

namespace unheap {

struct ExceptionClause {
    enum class Kind : uint8_t { Catch = 0, Filter = 1, Finally = 2, Fault = 4 };

    Kind kind;
    uint32_t try_offset, try_length, handler_offset, handler_length;
    uint32_t type_or_filter;  // A Catch's type token, or a Filter's offset.
};

struct IlBody {
    Bytes whole;  // Header, code and exception sections.
    Bytes code;
    uint16_t max_stack = 8;
    bool init_locals = false;
    Token locals;  // A StandAloneSig, or none.
    std::vector<ExceptionClause> clauses;
};

IlBody read_il_body(const PeImage& image, uint32_t rva);

// The file is sound, but this method's code is not.
class InvalidIl : public Error {
public:
    InvalidIl(std::string_view file, uint32_t at, std::string_view why);

    uint32_t offset;
    std::string cause;
};

struct IlInstruction {
    uint32_t offset = 0;
    Opcode opcode = Opcode::Nop;
    // A sign-extended integer, a float's bits, a variable's number, a token, a branch's target offset, or the number of
    // a switch's cases.
    int64_t operand = 0;

    Token token() const { return Token(static_cast<uint32_t>(operand)); }
};

class IlReader {
public:
    explicit IlReader(Bytes code, uint32_t offset = 0) : code_(code), offset_(offset) {}

    bool at_end() const { return offset_ >= code_.size(); }
    // Where the next instruction starts.
    uint32_t offset() const { return offset_; }

    // Throws InvalidIl for an unknown opcode or an operand that is cut off.
    IlInstruction next() {
        IlInstruction instruction{offset_};
        size_t value = take<uint8_t>();
        if (value == two_byte_opcode_prefix) value = 0x100 + take<uint8_t>();
        if (value >= opcode_count || opcode_table[value].name.empty()) invalid(instruction.offset, "unknown opcode");
        instruction.opcode = static_cast<Opcode>(value);
        const OperandKind kind = opcode_table[value].operand;
        if (kind != OperandKind::None) instruction.operand = read_operand(kind);
        return instruction;
    }

    int64_t switch_target(const IlInstruction& instruction, size_t index) const {
        const int64_t table = int64_t{instruction.offset} + 5;
        return table + 4 * instruction.operand + code_.read<int32_t>(static_cast<size_t>(table) + 4 * index);
    }

private:
    template <typename T>
    T take() {
        if (offset_ + sizeof(T) > code_.size()) [[unlikely]] {
            invalid(offset_, "the last instruction is cut off");
        }
        T value;
        std::memcpy(&value, code_.data() + offset_, sizeof(T));
        offset_ += sizeof(T);
        return value;
    }

    int64_t read_operand(OperandKind kind) {
        switch (kind) {
            case OperandKind::ShortVariable: return take<uint8_t>();
            case OperandKind::Variable: return take<uint16_t>();
            case OperandKind::Int8: return take<int8_t>();
            case OperandKind::Int32: return take<int32_t>();
            case OperandKind::Int64:
            case OperandKind::Float64: return take<int64_t>();
            case OperandKind::ShortBranch: return branch_target(take<int8_t>());
            case OperandKind::Branch: return branch_target(take<int32_t>());
            case OperandKind::Switch: return skip_switch();
            default: return take<uint32_t>();
        }
    }

    int64_t branch_target(int64_t distance) const { return offset_ + distance; }
    int64_t skip_switch();
    [[noreturn]] void invalid(uint32_t at, std::string_view cause) const;

    Bytes code_;
    uint32_t offset_;
};

}  // namespace unheap
