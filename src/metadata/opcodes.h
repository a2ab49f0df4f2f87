// The IL instruction set: ECMA-335 partition III.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace unheap {

// The two-byte opcode FE xx has the value 0x1xx.
// clang-format off
enum class Opcode : uint16_t {
    Nop, Break, Ldarg0, Ldarg1, Ldarg2, Ldarg3, Ldloc0, Ldloc1, Ldloc2, Ldloc3, Stloc0, Stloc1, Stloc2, Stloc3, LdargS,
    LdargaS, StargS, LdlocS, LdlocaS, StlocS, Ldnull, LdcI4M1, LdcI40, LdcI41, LdcI42, LdcI43, LdcI44, LdcI45, LdcI46,
    LdcI47, LdcI48, LdcI4S, LdcI4, LdcI8, LdcR4, LdcR8, Dup = 0x25, Pop, Jmp, Call, Calli, Ret, BrS, BrfalseS, BrtrueS,
    BeqS, BgeS, BgtS, BleS, BltS, BneUnS, BgeUnS, BgtUnS, BleUnS, BltUnS, Br, Brfalse, Brtrue, Beq, Bge, Bgt, Ble, Blt,
    BneUn, BgeUn, BgtUn, BleUn, BltUn, Switch, LdindI1, LdindU1, LdindI2, LdindU2, LdindI4, LdindU4, LdindI8, LdindI,
    LdindR4, LdindR8, LdindRef, StindRef, StindI1, StindI2, StindI4, StindI8, StindR4, StindR8, Add, Sub, Mul, Div,
    DivUn, Rem, RemUn, And, Or, Xor, Shl, Shr, ShrUn, Neg, Not, ConvI1, ConvI2, ConvI4, ConvI8, ConvR4, ConvR8, ConvU4,
    ConvU8, Callvirt, Cpobj, Ldobj, Ldstr, Newobj, Castclass, Isinst, ConvRUn, Unbox = 0x79, Throw, Ldfld, Ldflda,
    Stfld, Ldsfld, Ldsflda, Stsfld, Stobj, ConvOvfI1Un, ConvOvfI2Un, ConvOvfI4Un, ConvOvfI8Un, ConvOvfU1Un,
    ConvOvfU2Un, ConvOvfU4Un, ConvOvfU8Un, ConvOvfIUn, ConvOvfUUn, Box, Newarr, Ldlen, Ldelema, LdelemI1, LdelemU1,
    LdelemI2, LdelemU2, LdelemI4, LdelemU4, LdelemI8, LdelemI, LdelemR4, LdelemR8, LdelemRef, StelemI, StelemI1,
    StelemI2, StelemI4, StelemI8, StelemR4, StelemR8, StelemRef, Ldelem, Stelem, UnboxAny, ConvOvfI1 = 0xB3, ConvOvfU1,
    ConvOvfI2, ConvOvfU2, ConvOvfI4, ConvOvfU4, ConvOvfI8, ConvOvfU8, Refanyval = 0xC2, Ckfinite, Mkrefany = 0xC6,
    Ldtoken = 0xD0, ConvU2, ConvU1, ConvI, ConvOvfI, ConvOvfU, AddOvf, AddOvfUn, MulOvf, MulOvfUn, SubOvf, SubOvfUn,
    Endfinally, Leave, LeaveS, StindI, ConvU, Arglist = 0x100, Ceq, Cgt, CgtUn, Clt, CltUn, Ldftn, Ldvirtftn,
    Ldarg = 0x109, Ldarga, Starg, Ldloc, Ldloca, Stloc, Localloc, Endfilter = 0x111, Unaligned, Volatile, Tail,
    Initobj, Constrained, Cpblk, Initblk, No, Rethrow, Sizeof = 0x11C, Refanytype, Readonly,
};

enum class OperandKind : uint8_t {
    None, ShortVariable, Variable, Int8, Int32, Int64, Float32, Float64, ShortBranch, Branch, Switch, String, Type,
    Method, Field, Token, Signature,
};
// clang-format on

struct OpcodeInfo {
    std::string_view name;  // Empty for a value that is no opcode.
    OperandKind operand = OperandKind::None;
};

constexpr uint8_t two_byte_opcode_prefix = 0xFE;
constexpr size_t opcode_count = 0x120;
extern const std::array<OpcodeInfo, opcode_count> opcode_table;

inline const OpcodeInfo& info_of(Opcode opcode) { return opcode_table[static_cast<size_t>(opcode)]; }

}  // namespace unheap
