// The columns of every table, for the reader and the writer alike.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "metadata/token.h"

namespace unheap {

// clang-format off
enum class CodedIndex : uint8_t {
    TypeDefOrRef, HasConstant, HasCustomAttribute, HasFieldMarshal, HasDeclSecurity, MemberRefParent, HasSemantics,
    MethodDefOrRef, MemberForwarded, Implementation, CustomAttributeType, ResolutionScope, TypeOrMethodDef,
    HasCustomDebugInformation,
};
// clang-format on

enum class ColumnKind : uint8_t { U16, U32, String, Guid, Blob, Row, Coded };

struct Column {
    ColumnKind kind;
    uint8_t target = 0;  // The Table of a Row column; the CodedIndex of a Coded one.
};

constexpr size_t max_columns = 9;

struct TableSchema {
    std::string_view name;  // Empty for a number that no table has.
    int key = -1;           // The column that the table is sorted by, if any.
    uint8_t column_count = 0;
    std::array<Column, max_columns> columns{};
};

const TableSchema& schema_of(Table table);

using RowCounts = std::array<uint32_t, table_count>;

// Bits of the HeapSizes byte.
constexpr uint8_t wide_strings = 1, wide_guids = 2, wide_blobs = 4;

// 2 or 4.
uint8_t column_width(Column column, const RowCounts& rows, uint8_t heap_sizes);

// An invalid tag gives a token of Table::None.
Token decode_index(CodedIndex kind, uint32_t coded);
uint32_t encode_index(CodedIndex kind, Token token);

}  // namespace unheap
