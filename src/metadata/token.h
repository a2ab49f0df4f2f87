#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace unheap {

// The tables of ECMA-335 II.22 and of the portable PDB format.
// clang-format off
enum class Table : uint8_t {
    Module, TypeRef, TypeDef, FieldPtr, Field, MethodPtr, MethodDef, ParamPtr, Param, InterfaceImpl, MemberRef,
    Constant, CustomAttribute, FieldMarshal, DeclSecurity, ClassLayout, FieldLayout, StandAloneSig, EventMap, EventPtr,
    Event, PropertyMap, PropertyPtr, Property, MethodSemantics, MethodImpl, ModuleRef, TypeSpec, ImplMap, FieldRva,
    EncLog, EncMap, Assembly, AssemblyProcessor, AssemblyOs, AssemblyRef, AssemblyRefProcessor, AssemblyRefOs, File,
    ExportedType, ManifestResource, NestedClass, GenericParam, MethodSpec, GenericParamConstraint,
    Document = 0x30, MethodDebugInformation, LocalScope, LocalVariable, LocalConstant, ImportScope, StateMachineMethod,
    CustomDebugInformation,
    UserString = 0x70,  // Not a table: the "row" is an offset in the #US heap.
    None = 0xFF,
};
// clang-format on
constexpr size_t table_count = 0x38;

// A table and a row in it. Rows count from 1; row 0 is "none".
struct Token {
    uint32_t value = 0;

    constexpr Token() = default;
    constexpr explicit Token(uint32_t raw) : value(raw) {}
    constexpr Token(Table table, uint32_t row) : value(static_cast<uint32_t>(table) << 24 | (row & 0xFFFFFF)) {}

    constexpr Table table() const { return static_cast<Table>(value >> 24); }
    constexpr uint32_t row() const { return value & 0xFFFFFF; }
    constexpr explicit operator bool() const { return row() != 0; }
    constexpr auto operator<=>(const Token&) const = default;
};

}  // namespace unheap
