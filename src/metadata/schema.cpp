#include "metadata/schema.h"

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "support/error.h"

namespace unheap {
namespace {

struct CodedSchema {
    uint8_t tag_bits;
    std::array<Table, 32> tables;
};

constexpr CodedSchema choice_of(std::initializer_list<Table> tables) {
    CodedSchema schema{static_cast<uint8_t>(std::bit_width(tables.size() - 1)), {}};
    schema.tables.fill(Table::None);
    std::copy(tables.begin(), tables.end(), schema.tables.begin());
    return schema;
}

// clang-format off
constexpr auto coded_schemas = [] {
    using enum Table;
    return std::array{
        choice_of({TypeDef, TypeRef, TypeSpec}),
        choice_of({Field, Param, Property}),
        choice_of({MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, Module, DeclSecurity, Property,
                   Event, StandAloneSig, ModuleRef, TypeSpec, Assembly, AssemblyRef, File, ExportedType,
                   ManifestResource, GenericParam, GenericParamConstraint, MethodSpec}),
        choice_of({Field, Param}),
        choice_of({TypeDef, MethodDef, Assembly}),
        choice_of({TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec}),
        choice_of({Event, Property}),
        choice_of({MethodDef, MemberRef}),
        choice_of({Field, MethodDef}),
        choice_of({File, AssemblyRef, ExportedType}),
        choice_of({None, None, MethodDef, MemberRef, None}),
        choice_of({Module, ModuleRef, AssemblyRef, TypeRef}),
        choice_of({TypeDef, MethodDef}),
        choice_of({MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, Module, DeclSecurity, Property,
                   Event, StandAloneSig, ModuleRef, TypeSpec, Assembly, AssemblyRef, File, ExportedType,
                   ManifestResource, GenericParam, GenericParamConstraint, MethodSpec, Document, LocalScope,
                   LocalVariable, LocalConstant, ImportScope}),
    };
}();

constexpr auto table_schemas = [] {
    using enum Table;
    using enum CodedIndex;
    constexpr Column u16{ColumnKind::U16}, u32{ColumnKind::U32}, string{ColumnKind::String}, guid{ColumnKind::Guid},
        blob{ColumnKind::Blob};
    const auto row = [](Table table) { return Column{ColumnKind::Row, static_cast<uint8_t>(table)}; };
    const auto coded = [](CodedIndex index) { return Column{ColumnKind::Coded, static_cast<uint8_t>(index)}; };

    std::array<TableSchema, table_count> all{};
    const auto define = [&](Table table, std::string_view name, std::initializer_list<Column> columns, int key = -1) {
        TableSchema& schema = all[static_cast<size_t>(table)];
        schema = {name, key, static_cast<uint8_t>(columns.size())};
        std::copy(columns.begin(), columns.end(), schema.columns.begin());
    };
    define(Module, "Module", {u16, string, guid, guid, guid});
    define(TypeRef, "TypeRef", {coded(ResolutionScope), string, string});
    define(TypeDef, "TypeDef", {u32, string, string, coded(TypeDefOrRef), row(Field), row(MethodDef)});
    define(FieldPtr, "FieldPtr", {row(Field)});
    define(Field, "Field", {u16, string, blob});
    define(MethodPtr, "MethodPtr", {row(MethodDef)});
    define(MethodDef, "MethodDef", {u32, u16, u16, string, blob, row(Param)});
    define(ParamPtr, "ParamPtr", {row(Param)});
    define(Param, "Param", {u16, u16, string});
    define(InterfaceImpl, "InterfaceImpl", {row(TypeDef), coded(TypeDefOrRef)}, 0);
    define(MemberRef, "MemberRef", {coded(MemberRefParent), string, blob});
    define(Constant, "Constant", {u16, coded(HasConstant), blob}, 1);
    define(CustomAttribute, "CustomAttribute", {coded(HasCustomAttribute), coded(CustomAttributeType), blob}, 0);
    define(FieldMarshal, "FieldMarshal", {coded(HasFieldMarshal), blob}, 0);
    define(DeclSecurity, "DeclSecurity", {u16, coded(HasDeclSecurity), blob}, 1);
    define(ClassLayout, "ClassLayout", {u16, u32, row(TypeDef)}, 2);
    define(FieldLayout, "FieldLayout", {u32, row(Field)}, 1);
    define(StandAloneSig, "StandAloneSig", {blob});
    define(EventMap, "EventMap", {row(TypeDef), row(Event)}, 0);
    define(EventPtr, "EventPtr", {row(Event)});
    define(Event, "Event", {u16, string, coded(TypeDefOrRef)});
    define(PropertyMap, "PropertyMap", {row(TypeDef), row(Property)}, 0);
    define(PropertyPtr, "PropertyPtr", {row(Property)});
    define(Property, "Property", {u16, string, blob});
    define(MethodSemantics, "MethodSemantics", {u16, row(MethodDef), coded(HasSemantics)}, 2);
    define(MethodImpl, "MethodImpl", {row(TypeDef), coded(MethodDefOrRef), coded(MethodDefOrRef)}, 0);
    define(ModuleRef, "ModuleRef", {string});
    define(TypeSpec, "TypeSpec", {blob});
    define(ImplMap, "ImplMap", {u16, coded(MemberForwarded), string, row(ModuleRef)}, 1);
    define(FieldRva, "FieldRVA", {u32, row(Field)}, 1);
    define(EncLog, "EncLog", {u32, u32});
    define(EncMap, "EncMap", {u32});
    define(Assembly, "Assembly", {u32, u16, u16, u16, u16, u32, blob, string, string});
    define(AssemblyProcessor, "AssemblyProcessor", {u32});
    define(AssemblyOs, "AssemblyOS", {u32, u32, u32});
    define(AssemblyRef, "AssemblyRef", {u16, u16, u16, u16, u32, blob, string, string, blob});
    define(AssemblyRefProcessor, "AssemblyRefProcessor", {u32, row(AssemblyRef)});
    define(AssemblyRefOs, "AssemblyRefOS", {u32, u32, u32, row(AssemblyRef)});
    define(File, "File", {u32, string, blob});
    define(ExportedType, "ExportedType", {u32, u32, string, string, coded(Implementation)});
    define(ManifestResource, "ManifestResource", {u32, u32, string, coded(Implementation)});
    define(NestedClass, "NestedClass", {row(TypeDef), row(TypeDef)}, 0);
    define(GenericParam, "GenericParam", {u16, u16, coded(TypeOrMethodDef), string}, 2);
    define(MethodSpec, "MethodSpec", {coded(MethodDefOrRef), blob});
    define(GenericParamConstraint, "GenericParamConstraint", {row(GenericParam), coded(TypeDefOrRef)}, 0);
    define(Document, "Document", {blob, guid, blob, guid});
    define(MethodDebugInformation, "MethodDebugInformation", {row(Document), blob});
    define(LocalScope, "LocalScope",
           {row(MethodDef), row(ImportScope), row(LocalVariable), row(LocalConstant), u32, u32}, 0);
    define(LocalVariable, "LocalVariable", {u16, u16, string});
    define(LocalConstant, "LocalConstant", {string, blob});
    define(ImportScope, "ImportScope", {row(ImportScope), blob});
    define(StateMachineMethod, "StateMachineMethod", {row(MethodDef), row(MethodDef)}, 0);
    define(CustomDebugInformation, "CustomDebugInformation", {coded(HasCustomDebugInformation), guid, blob}, 0);
    return all;
}();
// clang-format on

}  // namespace

const TableSchema& schema_of(Table table) { return table_schemas.at(static_cast<size_t>(table)); }

uint8_t column_width(Column column, const RowCounts& rows, uint8_t heap_sizes) {
    const auto width = [](bool wide) -> uint8_t { return wide ? 4 : 2; };
    switch (column.kind) {
        case ColumnKind::U16: return 2;
        case ColumnKind::U32: return 4;
        case ColumnKind::String: return width((heap_sizes & wide_strings) != 0);
        case ColumnKind::Guid: return width((heap_sizes & wide_guids) != 0);
        case ColumnKind::Blob: return width((heap_sizes & wide_blobs) != 0);
        case ColumnKind::Row: return width(rows[column.target] > 0xFFFF);
        case ColumnKind::Coded: break;
    }
    const CodedSchema& coded = coded_schemas[column.target];
    return width(std::any_of(coded.tables.begin(), coded.tables.end(), [&](Table table) {
        return table != Table::None && rows[static_cast<size_t>(table)] > (0xFFFFU >> coded.tag_bits);
    }));
}

Token decode_index(CodedIndex kind, uint32_t coded) {
    const CodedSchema& schema = coded_schemas[static_cast<size_t>(kind)];
    return {schema.tables[coded & ((1U << schema.tag_bits) - 1)], coded >> schema.tag_bits};
}

uint32_t encode_index(CodedIndex kind, Token token) {
    const CodedSchema& schema = coded_schemas[static_cast<size_t>(kind)];
    const auto* found = std::find(schema.tables.begin(), schema.tables.end(), token.table());
    if (found != schema.tables.end()) {
        return token.row() << schema.tag_bits | static_cast<uint32_t>(found - schema.tables.begin());
    }
    if (token) fail("the token 0x{:08x} does not belong in this column", token.value);
    return 0;
}

}  // namespace unheap
