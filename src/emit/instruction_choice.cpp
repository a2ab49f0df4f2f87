#include "emit/instruction_choice.h"

#include <optional>

namespace unheap::emit {
namespace {

using namespace ir;

// The instructions that have a type built in, and so need no token.
struct TypedForms {
    Opcode load, store, load_element, store_element;
};

std::optional<TypedForms> typed_forms(const Type* type) {
    using enum Opcode;
    if (type->is_reference()) return TypedForms{LdindRef, StindRef, LdelemRef, StelemRef};
    if (type->stack == StackKind::NativeInt) return TypedForms{LdindI, StindI, LdelemI, StelemI};
    switch (underlying_type(type)->primitive) {
        case ElementType::I1: return TypedForms{LdindI1, StindI1, LdelemI1, StelemI1};
        case ElementType::Boolean:
        case ElementType::U1: return TypedForms{LdindU1, StindI1, LdelemU1, StelemI1};
        case ElementType::I2: return TypedForms{LdindI2, StindI2, LdelemI2, StelemI2};
        case ElementType::Char:
        case ElementType::U2: return TypedForms{LdindU2, StindI2, LdelemU2, StelemI2};
        case ElementType::I4: return TypedForms{LdindI4, StindI4, LdelemI4, StelemI4};
        case ElementType::U4: return TypedForms{LdindU4, StindI4, LdelemU4, StelemI4};
        case ElementType::I8:
        case ElementType::U8: return TypedForms{LdindI8, StindI8, LdelemI8, StelemI8};
        case ElementType::R4: return TypedForms{LdindR4, StindR4, LdelemR4, StelemR4};
        case ElementType::R8: return TypedForms{LdindR8, StindR8, LdelemR8, StelemR8};
        default: return std::nullopt;
    }
}

void write_typed(Assembler& out, const Type* type, Opcode TypedForms::* form, Opcode general) {
    if (const auto forms = typed_forms(type)) return out.op(*forms.*form);
    out.op(general, type);
}

void write_integer(Assembler& out, StackKind kind, int64_t value) {
    if (kind == StackKind::Int32) return out.int32(static_cast<int32_t>(value));
    const bool is_wide = kind == StackKind::Int64;
    if (value >= INT32_MIN && value <= UINT32_MAX) {
        out.int32(static_cast<int32_t>(value));
        if (value > INT32_MAX) return out.op(is_wide ? Opcode::ConvU8 : Opcode::ConvU);
        return out.op(is_wide ? Opcode::ConvI8 : Opcode::ConvI);
    }
    out.op_with(Opcode::LdcI8, value);
    if (!is_wide) out.op(Opcode::ConvI);
}

void write_float(Assembler& out, const Type* type, int64_t bits) {
    if (type->primitive == ElementType::R4) return out.op_with(Opcode::LdcR4, static_cast<uint32_t>(bits));
    out.op_with(Opcode::LdcR8, bits);
}

void write_zero(Assembler& out, const Type* type) {
    if (type->is_reference()) return out.op(Opcode::Ldnull);
    if (type->stack == StackKind::Float) return write_float(out, underlying_type(type), 0);
    write_integer(out, type->stack, 0);
}

void write_prefixes(Assembler& out, const Body& body, Value value) {
    const uint8_t prefixes = body[value].prefixes;
    if (const auto alignment = static_cast<uint8_t>((prefixes & prefix::unaligned_mask) >> prefix::unaligned_shift)) {
        out.op_with(Opcode::Unaligned, alignment);
    }
    if ((prefixes & prefix::is_volatile) != 0) out.op(Opcode::Volatile);
    if ((prefixes & prefix::readonly) != 0) out.op(Opcode::Readonly);
    if ((prefixes & prefix::tail) != 0) out.op(Opcode::Tail);
    if (body[value].is_call() || body[value].op == Op::FunctionAddress) {
        if (const Type* constraint = body.constraint(value)) out.op(Opcode::Constrained, constraint);
    }
}

// `ldtoken` can name a generic definition, which the IR does not tell from its instance over its own parameters.
Referent member_handle(const Body& body, const Instruction& it) {
    const bool is_field = it.op == Op::FieldToken;
    const MethodDef* source = body.frames[it.frame].method;
    const Assembly& assembly = body.method->def->assembly();
    if (source != nullptr && source->has_body() && &source->assembly() == &assembly && assembly.is_input()) {
        const Bytes code = il_body_of(*source).code;
        if (it.offset < code.size() && Opcode{code.read<uint8_t>(it.offset)} == Opcode::Ldtoken) {
            const auto token = code.read<Token>(it.offset + 1);
            if (is_field ? assembly.field(token) == it.field : assembly.method(token) == it.method) return token;
        }
    }
    return is_field ? Referent(it.field) : Referent(it.method);
}

}  // namespace

void write_operation(Assembler& out, const Body& body, Value value) {
    const Instruction& it = body[value];
    write_prefixes(out, body, value);
    switch (it.op) {
        case Op::Integer: return write_integer(out, it.type->stack, it.integer);
        case Op::Float: return write_float(out, it.type, it.integer);
        case Op::Null: return out.op(Opcode::Ldnull);
        case Op::String: return out.op(Opcode::Ldstr, string_literal(it));
        case Op::Default: return write_zero(out, it.type);
        case Op::TypeToken: return out.op(Opcode::Ldtoken, it.operand_type);
        case Op::MethodToken:
        case Op::FieldToken: return out.op(Opcode::Ldtoken, member_handle(body, it));
        case Op::SizeOf: return out.op(Opcode::Sizeof, it.operand_type);
        case Op::FunctionAddress: return out.op(Opcode::Ldftn, it.method);
        case Op::VirtualFunctionAddress: return out.op(Opcode::Ldvirtftn, it.method);
        case Op::ArgumentList: return out.op(Opcode::Arglist);
        case Op::Unary:
        case Op::Binary:
        case Op::Compare: return out.op(it.opcode);
        case Op::Load: return write_typed(out, it.operand_type, &TypedForms::load, Opcode::Ldobj);
        case Op::Store: return write_typed(out, it.operand_type, &TypedForms::store, Opcode::Stobj);
        case Op::InitObject: return out.op(Opcode::Initobj, it.operand_type);
        case Op::CopyBlock: return out.op(Opcode::Cpblk);
        case Op::InitBlock: return out.op(Opcode::Initblk);
        case Op::StackAlloc: return out.op(Opcode::Localloc);
        case Op::LoadField: return out.op(Opcode::Ldfld, it.field);
        case Op::StoreField: return out.op(Opcode::Stfld, it.field);
        case Op::FieldAddress: return out.op(Opcode::Ldflda, it.field);
        case Op::LoadStatic: return out.op(Opcode::Ldsfld, it.field);
        case Op::StoreStatic: return out.op(Opcode::Stsfld, it.field);
        case Op::StaticAddress: return out.op(Opcode::Ldsflda, it.field);
        case Op::NewArray: return out.op(Opcode::Newarr, it.operand_type);
        case Op::ArrayLength: return out.op(Opcode::Ldlen);
        case Op::LoadElement: return write_typed(out, it.operand_type, &TypedForms::load_element, Opcode::Ldelem);
        case Op::StoreElement: return write_typed(out, it.operand_type, &TypedForms::store_element, Opcode::Stelem);
        case Op::ElementAddress: return out.op(Opcode::Ldelema, it.operand_type);
        case Op::NewObject: return out.op(Opcode::Newobj, it.method);
        case Op::Box: return out.op(Opcode::Box, it.operand_type);
        case Op::Unbox: return out.op(Opcode::Unbox, it.operand_type);
        case Op::UnboxAny: return out.op(Opcode::UnboxAny, it.operand_type);
        case Op::CastClass: return out.op(Opcode::Castclass, it.operand_type);
        case Op::IsInstance: return out.op(Opcode::Isinst, it.operand_type);
        case Op::Call: return out.op(Opcode::Call, it.method);
        case Op::CallVirtual: return out.op(Opcode::Callvirt, it.method);
        case Op::CallIndirect: return out.op(Opcode::Calli, it.call_site);
        case Op::MakeTypedReference: return out.op(Opcode::Mkrefany, it.operand_type);
        case Op::TypedReferenceType: return out.op(Opcode::Refanytype);
        case Op::TypedReferenceValue: return out.op(Opcode::Refanyval, it.operand_type);
        case Op::Breakpoint: return out.op(Opcode::Break);
        case Op::Return: return out.op(Opcode::Ret);
        case Op::Throw: return out.op(Opcode::Throw);
        case Op::Rethrow: return out.op(Opcode::Rethrow);
        case Op::EndFinally: return out.op(Opcode::Endfinally);
        case Op::EndFilter: return out.op(Opcode::Endfilter);
        case Op::TailJump: return out.op(Opcode::Jmp, it.method);
        case Op::CaughtException:
        case Op::LoadVariable:
        case Op::StoreVariable:
        case Op::VariableAddress:
        case Op::Jump:
        case Op::Branch:
        case Op::Switch:
        case Op::Leave: return;
    }
}

// With floats, ".un" means "or unordered", so the opposite has it exactly when the original does not.
Opcode opposite_branch(Opcode opcode, const Type* operand) {
    using enum Opcode;
    const bool floats = operand->stack == StackKind::Float;
    switch (opcode) {
        case Brtrue: return Brfalse;
        case Brfalse: return Brtrue;
        case Beq: return BneUn;
        case BneUn: return Beq;
        case Bge: return floats ? BltUn : Blt;
        case Bgt: return floats ? BleUn : Ble;
        case Ble: return floats ? BgtUn : Bgt;
        case Blt: return floats ? BgeUn : Bge;
        case BgeUn: return floats ? Blt : BltUn;
        case BgtUn: return floats ? Ble : BleUn;
        case BleUn: return floats ? Bgt : BgtUn;
        default: return floats ? Bge : BgeUn;
    }
}

}  // namespace unheap::emit
