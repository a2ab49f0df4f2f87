#include "metadata/opcodes.h"

namespace unheap {

constinit const std::array<OpcodeInfo, opcode_count> opcode_table = [] {
    using enum Opcode;
    using O = OperandKind;
    struct Entry {
        Opcode opcode;
        std::string_view name;
        OperandKind operand = O::None;
    };
    // clang-format off
    constexpr Entry entries[] = {
        {Nop, "nop"}, {Break, "break"}, {Ldarg0, "ldarg.0"}, {Ldarg1, "ldarg.1"}, {Ldarg2, "ldarg.2"},
        {Ldarg3, "ldarg.3"}, {Ldloc0, "ldloc.0"}, {Ldloc1, "ldloc.1"}, {Ldloc2, "ldloc.2"}, {Ldloc3, "ldloc.3"},
        {Stloc0, "stloc.0"}, {Stloc1, "stloc.1"}, {Stloc2, "stloc.2"}, {Stloc3, "stloc.3"},
        {LdargS, "ldarg.s", O::ShortVariable}, {LdargaS, "ldarga.s", O::ShortVariable},
        {StargS, "starg.s", O::ShortVariable}, {LdlocS, "ldloc.s", O::ShortVariable},
        {LdlocaS, "ldloca.s", O::ShortVariable}, {StlocS, "stloc.s", O::ShortVariable}, {Ldnull, "ldnull"},
        {LdcI4M1, "ldc.i4.m1"}, {LdcI40, "ldc.i4.0"}, {LdcI41, "ldc.i4.1"}, {LdcI42, "ldc.i4.2"}, {LdcI43, "ldc.i4.3"},
        {LdcI44, "ldc.i4.4"}, {LdcI45, "ldc.i4.5"}, {LdcI46, "ldc.i4.6"}, {LdcI47, "ldc.i4.7"}, {LdcI48, "ldc.i4.8"},
        {LdcI4S, "ldc.i4.s", O::Int8}, {LdcI4, "ldc.i4", O::Int32}, {LdcI8, "ldc.i8", O::Int64},
        {LdcR4, "ldc.r4", O::Float32}, {LdcR8, "ldc.r8", O::Float64}, {Dup, "dup"}, {Pop, "pop"},
        {Jmp, "jmp", O::Method}, {Call, "call", O::Method}, {Calli, "calli", O::Signature}, {Ret, "ret"},
        {BrS, "br.s", O::ShortBranch}, {BrfalseS, "brfalse.s", O::ShortBranch}, {BrtrueS, "brtrue.s", O::ShortBranch},
        {BeqS, "beq.s", O::ShortBranch}, {BgeS, "bge.s", O::ShortBranch}, {BgtS, "bgt.s", O::ShortBranch},
        {BleS, "ble.s", O::ShortBranch}, {BltS, "blt.s", O::ShortBranch}, {BneUnS, "bne.un.s", O::ShortBranch},
        {BgeUnS, "bge.un.s", O::ShortBranch}, {BgtUnS, "bgt.un.s", O::ShortBranch},
        {BleUnS, "ble.un.s", O::ShortBranch}, {BltUnS, "blt.un.s", O::ShortBranch}, {Br, "br", O::Branch},
        {Brfalse, "brfalse", O::Branch}, {Brtrue, "brtrue", O::Branch}, {Beq, "beq", O::Branch},
        {Bge, "bge", O::Branch}, {Bgt, "bgt", O::Branch}, {Ble, "ble", O::Branch}, {Blt, "blt", O::Branch},
        {BneUn, "bne.un", O::Branch}, {BgeUn, "bge.un", O::Branch}, {BgtUn, "bgt.un", O::Branch},
        {BleUn, "ble.un", O::Branch}, {BltUn, "blt.un", O::Branch}, {Switch, "switch", O::Switch},
        {LdindI1, "ldind.i1"}, {LdindU1, "ldind.u1"}, {LdindI2, "ldind.i2"}, {LdindU2, "ldind.u2"},
        {LdindI4, "ldind.i4"}, {LdindU4, "ldind.u4"}, {LdindI8, "ldind.i8"}, {LdindI, "ldind.i"},
        {LdindR4, "ldind.r4"}, {LdindR8, "ldind.r8"}, {LdindRef, "ldind.ref"}, {StindRef, "stind.ref"},
        {StindI1, "stind.i1"}, {StindI2, "stind.i2"}, {StindI4, "stind.i4"}, {StindI8, "stind.i8"},
        {StindR4, "stind.r4"}, {StindR8, "stind.r8"}, {Add, "add"}, {Sub, "sub"}, {Mul, "mul"}, {Div, "div"},
        {DivUn, "div.un"}, {Rem, "rem"}, {RemUn, "rem.un"}, {And, "and"}, {Or, "or"}, {Xor, "xor"}, {Shl, "shl"},
        {Shr, "shr"}, {ShrUn, "shr.un"}, {Neg, "neg"}, {Not, "not"}, {ConvI1, "conv.i1"}, {ConvI2, "conv.i2"},
        {ConvI4, "conv.i4"}, {ConvI8, "conv.i8"}, {ConvR4, "conv.r4"}, {ConvR8, "conv.r8"}, {ConvU4, "conv.u4"},
        {ConvU8, "conv.u8"}, {Callvirt, "callvirt", O::Method}, {Cpobj, "cpobj", O::Type}, {Ldobj, "ldobj", O::Type},
        {Ldstr, "ldstr", O::String}, {Newobj, "newobj", O::Method}, {Castclass, "castclass", O::Type},
        {Isinst, "isinst", O::Type}, {ConvRUn, "conv.r.un"}, {Unbox, "unbox", O::Type}, {Throw, "throw"},
        {Ldfld, "ldfld", O::Field}, {Ldflda, "ldflda", O::Field}, {Stfld, "stfld", O::Field},
        {Ldsfld, "ldsfld", O::Field}, {Ldsflda, "ldsflda", O::Field}, {Stsfld, "stsfld", O::Field},
        {Stobj, "stobj", O::Type}, {ConvOvfI1Un, "conv.ovf.i1.un"}, {ConvOvfI2Un, "conv.ovf.i2.un"},
        {ConvOvfI4Un, "conv.ovf.i4.un"}, {ConvOvfI8Un, "conv.ovf.i8.un"}, {ConvOvfU1Un, "conv.ovf.u1.un"},
        {ConvOvfU2Un, "conv.ovf.u2.un"}, {ConvOvfU4Un, "conv.ovf.u4.un"}, {ConvOvfU8Un, "conv.ovf.u8.un"},
        {ConvOvfIUn, "conv.ovf.i.un"}, {ConvOvfUUn, "conv.ovf.u.un"}, {Box, "box", O::Type},
        {Newarr, "newarr", O::Type}, {Ldlen, "ldlen"}, {Ldelema, "ldelema", O::Type}, {LdelemI1, "ldelem.i1"},
        {LdelemU1, "ldelem.u1"}, {LdelemI2, "ldelem.i2"}, {LdelemU2, "ldelem.u2"}, {LdelemI4, "ldelem.i4"},
        {LdelemU4, "ldelem.u4"}, {LdelemI8, "ldelem.i8"}, {LdelemI, "ldelem.i"}, {LdelemR4, "ldelem.r4"},
        {LdelemR8, "ldelem.r8"}, {LdelemRef, "ldelem.ref"}, {StelemI, "stelem.i"}, {StelemI1, "stelem.i1"},
        {StelemI2, "stelem.i2"}, {StelemI4, "stelem.i4"}, {StelemI8, "stelem.i8"}, {StelemR4, "stelem.r4"},
        {StelemR8, "stelem.r8"}, {StelemRef, "stelem.ref"}, {Ldelem, "ldelem", O::Type}, {Stelem, "stelem", O::Type},
        {UnboxAny, "unbox.any", O::Type}, {ConvOvfI1, "conv.ovf.i1"}, {ConvOvfU1, "conv.ovf.u1"},
        {ConvOvfI2, "conv.ovf.i2"}, {ConvOvfU2, "conv.ovf.u2"}, {ConvOvfI4, "conv.ovf.i4"}, {ConvOvfU4, "conv.ovf.u4"},
        {ConvOvfI8, "conv.ovf.i8"}, {ConvOvfU8, "conv.ovf.u8"}, {Refanyval, "refanyval", O::Type},
        {Ckfinite, "ckfinite"}, {Mkrefany, "mkrefany", O::Type}, {Ldtoken, "ldtoken", O::Token}, {ConvU2, "conv.u2"},
        {ConvU1, "conv.u1"}, {ConvI, "conv.i"}, {ConvOvfI, "conv.ovf.i"}, {ConvOvfU, "conv.ovf.u"},
        {AddOvf, "add.ovf"}, {AddOvfUn, "add.ovf.un"}, {MulOvf, "mul.ovf"}, {MulOvfUn, "mul.ovf.un"},
        {SubOvf, "sub.ovf"}, {SubOvfUn, "sub.ovf.un"}, {Endfinally, "endfinally"}, {Leave, "leave", O::Branch},
        {LeaveS, "leave.s", O::ShortBranch}, {StindI, "stind.i"}, {ConvU, "conv.u"}, {Arglist, "arglist"},
        {Ceq, "ceq"}, {Cgt, "cgt"}, {CgtUn, "cgt.un"}, {Clt, "clt"}, {CltUn, "clt.un"}, {Ldftn, "ldftn", O::Method},
        {Ldvirtftn, "ldvirtftn", O::Method}, {Ldarg, "ldarg", O::Variable}, {Ldarga, "ldarga", O::Variable},
        {Starg, "starg", O::Variable}, {Ldloc, "ldloc", O::Variable}, {Ldloca, "ldloca", O::Variable},
        {Stloc, "stloc", O::Variable}, {Localloc, "localloc"}, {Endfilter, "endfilter"},
        {Unaligned, "unaligned.", O::Int8}, {Volatile, "volatile."}, {Tail, "tail."}, {Initobj, "initobj", O::Type},
        {Constrained, "constrained.", O::Type}, {Cpblk, "cpblk"}, {Initblk, "initblk"}, {No, "no.", O::Int8},
        {Rethrow, "rethrow"}, {Sizeof, "sizeof", O::Type}, {Refanytype, "refanytype"}, {Readonly, "readonly."},
    };
    // clang-format on
    std::array<OpcodeInfo, opcode_count> table{};
    for (const Entry& entry : entries) table[static_cast<size_t>(entry.opcode)] = {entry.name, entry.operand};
    return table;
}();

}  // namespace unheap
