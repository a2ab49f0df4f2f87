#include "metadata/metadata.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/error.h"

namespace unheap {
namespace {

// The first number in [first, end) for which `is_before` is false.
template <typename Predicate>
uint32_t first_row_not(uint32_t first, uint32_t end, Predicate is_before) {
    if (first >= end) return first;
    // Without a branch on the comparison, which the processor would guess wrong half of the time.
    for (uint32_t count = end - first; count > 1; count -= count / 2) {
        first += is_before(first + count / 2) ? count / 2 : 0;
    }
    return is_before(first) ? first + 1 : first;
}

size_t list_column(Table owner, Table list) {
    const TableSchema& schema = schema_of(owner);
    for (size_t column = 0; column < schema.column_count; ++column) {
        const Column& candidate = schema.columns[column];
        if (candidate.kind == ColumnKind::Row && candidate.target == static_cast<uint8_t>(list)) return column;
    }
    fail("a {} owns no {} rows", schema.name, schema_of(list).name);
}

uint32_t read_cell(const uint8_t* cell, size_t width) {
    // A table follows its stream's header, so the four bytes that end with a cell can always be read.
    uint32_t value;
    std::memcpy(&value, cell + width - sizeof value, sizeof value);
    return value >> (8 * (sizeof value - width));
}

[[noreturn, gnu::noinline]] void no_such_row(const Metadata& metadata, Table table, uint32_t number) {
    if (static_cast<size_t>(table) >= table_count) metadata.damaged("a token names no table");
    metadata.damaged(fmt::format("the {} table has no row {}", schema_of(table).name, number));
}

// A PDB's columns also point into the tables of its assembly, whose sizes the #Pdb stream gives.
RowCounts assembly_row_counts(Bytes pdb_stream) {
    RowCounts counts{};
    if (pdb_stream.empty()) return counts;
    constexpr size_t id_and_entry_point = 24;
    ByteReader reader(pdb_stream, id_and_entry_point);
    const auto present = reader.read<uint64_t>();
    for (size_t table = 0; table < table_count; ++table) {
        if ((present >> table & 1) != 0) counts[table] = reader.read<uint32_t>();
    }
    return counts;
}

}  // namespace

Metadata::Metadata(Bytes root) : root_(root) {
    read_streams();
    strings_ = stream("#Strings");
    blobs_ = stream("#Blob");
    guids_ = stream("#GUID");
    user_strings_ = stream("#US");
    read_tables();
}

void Metadata::read_streams() {
    constexpr uint32_t bsjb = 0x424A5342;
    ByteReader reader(root_);
    if (reader.read<uint32_t>() != bsjb) damaged("the metadata has no signature");
    reader.skip(8);
    version_ = reader.take(reader.read<uint32_t>()).text();
    version_ = version_.substr(0, version_.find('\0'));
    reader.skip(2);
    for (auto count = reader.read<uint16_t>(); count > 0; --count) {
        const auto offset = reader.read<uint32_t>();
        const auto size = reader.read<uint32_t>();
        const std::string_view name = root_.c_string(reader.position());
        reader.skip(name.size() + 1);
        reader.align(4);
        streams_.push_back({name == "#-" ? "#~" : name, root_.slice(offset, size)});
    }
}

Bytes Metadata::stream(std::string_view name) const {
    const auto found = std::ranges::find(streams_, name, &Stream::name);
    return found == streams_.end() ? root_.slice(0, 0) : found->data;
}

void Metadata::read_tables() {
    constexpr uint8_t has_extra_data = 0x40;
    ByteReader reader(stream("#~"), 6);
    if (reader.at_end()) damaged("the metadata has no tables");
    const auto heap_sizes = reader.read<uint8_t>();
    reader.skip(1);
    const auto present = reader.read<uint64_t>();
    const auto sorted = reader.read<uint64_t>();

    RowCounts counts = assembly_row_counts(stream("#Pdb"));
    for (size_t table = 0; table < 64; ++table) {
        if ((present >> table & 1) == 0) continue;
        if (table >= table_count || schema_of(Table(table)).name.empty()) damaged("a table is of no known kind");
        counts[table] = tables_[table].rows = reader.read<uint32_t>();
        if (counts[table] >= 0xFFFFFF) damaged("a table has too many rows");
    }
    if ((heap_sizes & has_extra_data) != 0) reader.skip(4);

    for (size_t table = 0; table < table_count; ++table) {
        TableData& data = tables_[table];
        if (data.rows == 0) continue;
        const TableSchema& schema = schema_of(Table(table));
        for (size_t column = 0; column < schema.column_count; ++column) {
            data.row_size += column_width(schema.columns[column], counts, heap_sizes);
            data.offsets[column + 1] = data.row_size;
        }
        data.start = reader.take(size_t{data.rows} * data.row_size).data();
        if (schema.key >= 0 && (sorted >> table & 1) == 0) index_if_unsorted(Table(table));
    }
    for (const Table table :
         {Table::FieldPtr, Table::MethodPtr, Table::ParamPtr, Table::EventPtr, Table::PropertyPtr}) {
        if (row_count(table) != 0) fail("{}: its metadata is in the edit-and-continue form; rebuild it", root_.file());
    }
}

void Metadata::index_if_unsorted(Table table) {
    const auto key = [&](uint32_t row) { return raw_cell(table, row, static_cast<size_t>(schema_of(table).key)); };
    std::vector<uint32_t> order(row_count(table));
    std::iota(order.begin(), order.end(), 1);
    if (std::ranges::is_sorted(order, {}, key)) return;
    std::ranges::stable_sort(order, {}, key);
    tables_[static_cast<size_t>(table)].key_order = std::move(order);
}

inline const uint8_t* Metadata::row_start(Table table, uint32_t number) const {
    if (static_cast<size_t>(table) >= table_count || number - 1 >= row_count(table)) no_such_row(*this, table, number);
    const TableData& data = tables_[static_cast<size_t>(table)];
    return data.start + size_t{number - 1} * data.row_size;
}

uint32_t Metadata::raw_cell(Table table, uint32_t number, size_t column) const {
    const uint8_t* start = row_start(table, number);
    const auto& offsets = tables_[static_cast<size_t>(table)].offsets;
    return read_cell(start + offsets[column], offsets[column + 1] - offsets[column]);
}

void Metadata::read_row(Table table, uint32_t number, std::span<uint32_t> cells) const {
    const uint8_t* start = row_start(table, number);
    const auto& offsets = tables_[static_cast<size_t>(table)].offsets;
    const TableSchema& schema = schema_of(table);
    for (size_t column = 0, count = schema.column_count, end = 0; column < count; ++column) {
        const size_t offset = std::exchange(end, offsets[column + 1]);
        const uint32_t cell = read_cell(start + offset, end - offset);
        const auto [kind, target] = schema.columns[column];
        cells[column] = kind == ColumnKind::Coded ? decode_index(CodedIndex(target), cell).value : cell;
    }
}

RowRange Metadata::rows_for(Table table, Token key) const {
    const TableData& data = tables_[static_cast<size_t>(table)];
    if (data.rows == 0 || !key) return {};
    const TableSchema& schema = schema_of(table);
    const auto column = static_cast<size_t>(schema.key);
    const auto [kind, target] = schema.columns.at(column);
    const uint32_t wanted = kind == ColumnKind::Coded ? encode_index(CodedIndex(target), key) : key.row();
    const uint32_t* order = data.key_order.empty() ? nullptr : data.key_order.data();
    const size_t width = data.offsets[column + 1] - data.offsets[column];
    const auto key_at = [&](uint32_t position) {
        const size_t row = order != nullptr ? order[position - 1] : position;
        return read_cell(data.start + (row - 1) * data.row_size + data.offsets[column], width);
    };
    const uint32_t first = first_row_not(1, data.rows + 1, [&](uint32_t at) { return key_at(at) < wanted; });
    uint32_t end = first;
    while (end <= data.rows && key_at(end) == wanted) ++end;
    return {first, end, order};
}

RowRange Metadata::owned_rows(Token owner, Table list) const {
    const size_t column = list_column(owner.table(), list);
    const uint32_t limit = row_count(list) + 1;
    const uint32_t first = raw_cell(owner.table(), owner.row(), column);
    const bool is_last = owner.row() == row_count(owner.table());
    const uint32_t end = is_last ? limit : raw_cell(owner.table(), owner.row() + 1, column);
    if (first == 0 || first == end) return {};
    if (first > end || end > limit) damaged(fmt::format("a list of {} rows is out of order", schema_of(list).name));
    return {first, end};
}

uint32_t Metadata::owner_of(Token member, Table owners) const {
    row_start(member.table(), member.row());
    const size_t column = list_column(owners, member.table());
    const TableData& data = tables_[static_cast<size_t>(owners)];
    const size_t width = data.offsets[column + 1] - data.offsets[column];
    const uint32_t after = first_row_not(1, data.rows + 1, [&](uint32_t row) {
        return read_cell(data.start + size_t{row - 1} * data.row_size + data.offsets[column], width) <= member.row();
    });
    const RowRange owned = after > 1 ? owned_rows({owners, after - 1}, member.table()) : RowRange();
    if (owned.empty() || member.row() - owned.front() >= owned.size()) damaged("a member belongs to nothing");
    return after - 1;
}

std::string_view Metadata::string(StringIndex index) const {
    return index == StringIndex{} ? std::string_view() : strings_.c_string(static_cast<size_t>(index));
}

Bytes Metadata::blob(BlobIndex index) const {
    if (index == BlobIndex{}) return blobs_.slice(0, 0);
    ByteReader reader(blobs_, static_cast<size_t>(index));
    return reader.take(reader.compressed());
}

Guid Metadata::guid(GuidIndex index) const {
    return index == GuidIndex{} ? Guid{} : guids_.read<Guid>((static_cast<size_t>(index) - 1) * sizeof(Guid));
}

Bytes Metadata::user_string(uint32_t offset) const {
    ByteReader reader(user_strings_, offset);
    return reader.take(reader.compressed() & ~1U);
}

}  // namespace unheap
