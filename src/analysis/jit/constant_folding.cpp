#include "analysis/jit/constant_folding.h"

#include <utility>

namespace unheap {
namespace {

template <typename Target>
std::optional<int64_t> convert_checked(int64_t value) {
    // Where the value is not negative, it reads the same as signed and as unsigned.
    return value >= 0 && std::in_range<Target>(value) ? std::optional(value) : std::nullopt;
}

// Only operands too small to overflow are folded.
std::optional<int64_t> fold_checked(Opcode opcode, StackKind result, int64_t left, int64_t right) {
    using enum Opcode;
    if (!std::in_range<int32_t>(left) || !std::in_range<int32_t>(right)) return std::nullopt;
    const int64_t value = opcode == AddOvf || opcode == AddOvfUn   ? left + right
                          : opcode == SubOvf || opcode == SubOvfUn ? left - right
                                                                   : left * right;
    const bool is_unsigned = opcode == AddOvfUn || opcode == SubOvfUn || opcode == MulOvfUn;
    if (is_unsigned && (left < 0 || right < 0 || value < 0)) return std::nullopt;
    return result != StackKind::Int32 || std::in_range<int32_t>(value) ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> fold_wrapping(Opcode opcode, bool narrow, int64_t left, int64_t right) {
    using enum Opcode;
    const uint64_t mask = narrow ? UINT32_MAX : UINT64_MAX;
    const uint64_t a = static_cast<uint64_t>(left) & mask, b = static_cast<uint64_t>(right) & mask;
    const uint64_t shift = b & (narrow ? 31 : 63);
    if (opcode >= Div && opcode <= RemUn && (right == 0 || right == -1)) return std::nullopt;
    switch (opcode) {
        case Add: return a + b;
        case Sub: return a - b;
        case Mul: return a * b;
        case Div: return left / right;
        case DivUn: return a / b;
        case Rem: return left % right;
        case RemUn: return a % b;
        case And: return a & b;
        case Or: return a | b;
        case Xor: return a ^ b;
        case Shl: return a << shift;
        case Shr: return left >> shift;
        case ShrUn: return a >> shift;
        default: return std::nullopt;
    }
}

}  // namespace

std::optional<int64_t> fold_unary(Opcode opcode, StackKind operand, int64_t value) {
    using enum Opcode;
    if (!is_integer(operand)) return std::nullopt;
    const bool narrow = operand == StackKind::Int32;
    switch (opcode) {
        case Neg: return fold_binary(Sub, operand, 0, value);
        case Not: return ~value;
        case ConvI1: return static_cast<int8_t>(value);
        case ConvU1: return static_cast<uint8_t>(value);
        case ConvI2: return static_cast<int16_t>(value);
        case ConvU2: return static_cast<uint16_t>(value);
        case ConvI4:
        case ConvU4: return static_cast<int32_t>(value);
        case ConvI:
        case ConvI8: return value;
        case ConvU:
        case ConvU8: return narrow ? static_cast<uint32_t>(value) : value;
        case ConvOvfI4:
        case ConvOvfI4Un:
        case ConvOvfU4:
        case ConvOvfU4Un: return convert_checked<int32_t>(value);
        case ConvOvfI:
        case ConvOvfIUn:
        case ConvOvfU:
        case ConvOvfUUn:
        case ConvOvfI8:
        case ConvOvfU8: return convert_checked<int64_t>(value);
        default: return std::nullopt;
    }
}

std::optional<int64_t> fold_binary(Opcode opcode, StackKind result, int64_t left, int64_t right) {
    if (!is_integer(result)) return std::nullopt;
    if (opcode >= Opcode::AddOvf) return fold_checked(opcode, result, left, right);
    const std::optional<uint64_t> bits = fold_wrapping(opcode, result == StackKind::Int32, left, right);
    if (!bits) return std::nullopt;
    return result == StackKind::Int32 ? static_cast<int32_t>(*bits) : static_cast<int64_t>(*bits);
}

bool fold_comparison(Opcode opcode, int64_t left, int64_t right) {
    using enum Opcode;
    // Sign extension keeps the unsigned order of 32-bit values.
    const auto a = static_cast<uint64_t>(left), b = static_cast<uint64_t>(right);
    switch (opcode) {
        case Ceq:
        case Beq: return left == right;
        case Cgt:
        case Bgt: return left > right;
        case Clt:
        case Blt: return left < right;
        case Bge: return left >= right;
        case Ble: return left <= right;
        case CgtUn:
        case BgtUn: return a > b;
        case CltUn:
        case BltUn: return a < b;
        case BgeUn: return a >= b;
        case BleUn: return a <= b;
        default: return left != right;
    }
}

int64_t narrow_to(const Type* type, int64_t value) {
    switch (underlying_type(type)->primitive) {
        case ElementType::I1: return static_cast<int8_t>(value);
        case ElementType::Boolean:
        case ElementType::U1: return static_cast<uint8_t>(value);
        case ElementType::I2: return static_cast<int16_t>(value);
        case ElementType::Char:
        case ElementType::U2: return static_cast<uint16_t>(value);
        case ElementType::I4:
        case ElementType::U4: return static_cast<int32_t>(value);
        default: return value;
    }
}

}  // namespace unheap
