#include "emit/metadata_builder.h"

#include <algorithm>
#include <numeric>

namespace unheap::emit {
namespace {

constexpr uint32_t max_row_number = 0xFFFFFF;

CodedIndex coding_of(Column column) { return static_cast<CodedIndex>(column.target); }

// ECMA-335 II.24.2.4: set where a string needs more than 8-bit comparison.
bool has_special_characters(ByteSpan utf16) {
    for (size_t at = 0; at + 1 < utf16.size(); at += 2) {
        const uint8_t low = utf16[at];
        const bool control = (low >= 0x01 && low <= 0x08) || (low >= 0x0E && low <= 0x1F) || low == 0x7F;
        if (utf16[at + 1] != 0 || control || low == '\'' || low == '-') return true;
    }
    return false;
}

}  // namespace

MetadataBuilder::MetadataBuilder(const Metadata& original) : original_(original) {
    strings_.original = original.stream("#Strings").span();
    blobs_.original = original.stream("#Blob").span();
    user_strings_.original = original.stream("#US").span();
    guids_.original = original.stream("#GUID").span();
    guids_.original = guids_.original.first(guids_.original.size() / sizeof(Guid) * sizeof(Guid));
    for (Heap* heap : {&strings_, &blobs_, &user_strings_}) {
        if (heap->original.empty()) heap->added.u8(0);
    }
    // Mono groups an assembly's types by the index of their namespace. An added type with a second copy of that string
    // would hide all the others in the namespace from a search by name.
    for (const uint32_t row : original.rows(Table::TypeDef)) {
        const StringIndex name_space = original.row<TypeDefRow>(row).name_space;
        strings_.known.emplace(original.string(name_space), static_cast<uint32_t>(name_space));
    }

    for (size_t number = 0; number < table_count; ++number) {
        const auto table = static_cast<Table>(number);
        const size_t columns = schema_of(table).column_count;
        tables_[number].resize(original.row_count(table) * columns);
        uint32_t* cell = tables_[number].data();
        for (const uint32_t row : original.rows(table)) {
            for (size_t column = 0; column < columns; ++column) *cell++ = original.raw_cell(table, row, column);
        }
    }
}

StringIndex MetadataBuilder::add_string(std::string_view text) {
    if (text.empty()) return {};
    if (const auto found = strings_.known.find(text); found != strings_.known.end()) return StringIndex{found->second};
    const uint32_t index = strings_.size();
    strings_.added.c_string(text);
    strings_.known.emplace(keys_.copy_text(text), index);
    return StringIndex{index};
}

BlobIndex MetadataBuilder::add_blob(ByteSpan bytes) {
    if (bytes.empty()) return {};
    const std::string_view key = text_of(bytes);
    if (const auto found = blobs_.known.find(key); found != blobs_.known.end()) return BlobIndex{found->second};
    const uint32_t index = blobs_.size();
    blobs_.added.compressed(static_cast<uint32_t>(bytes.size()));
    blobs_.added.append(bytes);
    blobs_.known.emplace(keys_.copy_text(key), index);
    return BlobIndex{index};
}

GuidIndex MetadataBuilder::add_guid(const Guid& guid) {
    const auto next = static_cast<uint32_t>(guids_.size() / sizeof(Guid) + 1);
    const auto [entry, is_new] = guids_.known.try_emplace(keys_.copy_text(text_of(guid)), next);
    if (is_new) guids_.added.put(guid);
    return GuidIndex{entry->second};
}

Token MetadataBuilder::add_user_string(ByteSpan text) {
    ByteBuffer length;
    length.compressed(static_cast<uint32_t>(text.size() + 1));

    const ByteSpan heap = user_strings_.original;
    const uintptr_t start =
        reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(heap.data()) - length.size();
    if (start < heap.size() && start + length.size() + text.size() < heap.size() &&
        std::ranges::equal(heap.subspan(start, length.size()), length.span())) {
        return {Table::UserString, static_cast<uint32_t>(start)};
    }

    const auto [entry, is_new] = user_strings_.known.try_emplace(keys_.copy_text(text_of(text)), user_strings_.size());
    if (entry->second > max_row_number) fail("{}: no room is left for string literals", original_.root().file());
    if (is_new) {
        user_strings_.added.append(length.span());
        user_strings_.added.append(text);
        user_strings_.added.u8(has_special_characters(text) ? 1 : 0);
    }
    return {Table::UserString, entry->second};
}

uint32_t MetadataBuilder::row_count(Table table) const {
    const std::vector<uint32_t>& cells = cells_of(table);
    return cells.empty() ? 0 : static_cast<uint32_t>(cells.size() / schema_of(table).column_count);
}

RowCounts MetadataBuilder::row_counts() const {
    RowCounts counts;
    for (size_t table = 0; table < table_count; ++table) counts[table] = row_count(static_cast<Table>(table));
    return counts;
}

void MetadataBuilder::read_row(Table table, uint32_t number, std::span<uint32_t> cells) const {
    if (number == 0 || number > row_count(table)) original_.damaged("a row number is out of range");
    const TableSchema& schema = schema_of(table);
    for (size_t at = 0; at < cells.size(); ++at) {
        const uint32_t stored = cells_of(table)[(number - 1) * cells.size() + at];
        const Column column = schema.columns[at];
        cells[at] = column.kind == ColumnKind::Coded ? decode_index(coding_of(column), stored).value : stored;
    }
}

void MetadataBuilder::write_row(Table table, uint32_t number, std::span<const uint32_t> cells) {
    const TableSchema& schema = schema_of(table);
    for (size_t at = 0; at < cells.size(); ++at) {
        const Column column = schema.columns[at];
        cells_of(table).at((number - 1) * cells.size() + at) =
            column.kind == ColumnKind::Coded ? encode_index(coding_of(column), Token(cells[at])) : cells[at];
    }
}

Token MetadataBuilder::append_row(Table table, std::span<const uint32_t> cells) {
    const uint32_t number = row_count(table) + 1;
    if (number > max_row_number) fail("{}: the {} table is full", original_.root().file(), schema_of(table).name);
    cells_of(table).resize(number * cells.size());
    write_row(table, number, cells);
    return {table, number};
}

void MetadataBuilder::index_rows(Table table) {
    const TableSchema& schema = schema_of(table);
    interned_rows_.reserve(interned_rows_.size() + original_.row_count(table));
    for (const uint32_t number : original_.rows(table)) {
        RowKey key{static_cast<uint32_t>(table)};
        const auto cells = std::span(key).subspan(1, schema.column_count);
        original_.read_row(table, number, cells);
        for (size_t at = 0; at < cells.size(); ++at) {
            uint32_t& cell = cells[at];
            if (schema.columns[at].kind == ColumnKind::String) {
                const std::string_view text = original_.string(StringIndex{cell});
                cell = text.empty() ? 0 : strings_.known.try_emplace(text, cell).first->second;
            } else if (schema.columns[at].kind == ColumnKind::Blob) {
                cell = blobs_.known.try_emplace(original_.blob(BlobIndex{cell}).text(), cell).first->second;
            }
        }
        interned_rows_.try_emplace(key, number);
    }
}

Token MetadataBuilder::find_or_append_row(Table table, std::span<const uint32_t> cells) {
    RowKey key{static_cast<uint32_t>(table)};
    std::ranges::copy(cells, key.begin() + 1);
    const auto [entry, is_new] = interned_rows_.try_emplace(key, row_count(table) + 1);
    return is_new ? append_row(table, cells) : Token(table, entry->second);
}

void MetadataBuilder::sort(Table table) {
    const TableSchema& schema = schema_of(table);
    std::vector<uint32_t>& cells = cells_of(table);
    const size_t columns = schema.column_count;
    const auto key = [&](uint32_t row) { return cells[row * columns + static_cast<size_t>(schema.key)]; };

    std::vector<uint32_t> order(row_count(table));
    std::iota(order.begin(), order.end(), 0);
    if (std::ranges::is_sorted(order, {}, key)) return;
    std::ranges::stable_sort(order, {}, key);

    std::vector<uint32_t> sorted(cells.size());
    std::vector<uint32_t> new_numbers(order.size() + 1);
    for (uint32_t place = 0; place < order.size(); ++place) {
        std::copy_n(&cells[order[place] * columns], columns, &sorted[place * columns]);
        new_numbers[order[place] + 1] = place + 1;
    }
    cells = std::move(sorted);
    renumber(table, new_numbers);
}

// Only generic parameters and their constraints are both sorted here and referred to by other rows.
void MetadataBuilder::renumber(Table table, std::span<const uint32_t> new_numbers) {
    if (table != Table::GenericParam && table != Table::GenericParamConstraint) return;
    const auto moved = [&](uint32_t number) { return number < new_numbers.size() ? new_numbers[number] : number; };
    for (uint32_t number = 1; number <= row_count(Table::CustomAttribute); ++number) {
        auto attribute = row<CustomAttributeRow>(number);
        if (attribute.parent.table() != table) continue;
        attribute.parent = {table, moved(attribute.parent.row())};
        set_row(number, attribute);
    }
    if (table != Table::GenericParam) return;
    for (uint32_t number = 1; number <= row_count(Table::GenericParamConstraint); ++number) {
        auto constraint = row<GenericParamConstraintRow>(number);
        constraint.owner = moved(constraint.owner);
        set_row(number, constraint);
    }
}

void MetadataBuilder::write_tables(ByteBuffer& out, const RowCounts& external_rows) const {
    const auto wide = [](uint32_t size, uint8_t flag) { return size > 0xFFFF ? flag : 0; };
    const auto heap_sizes = static_cast<uint8_t>(wide(strings_.size(), wide_strings) | wide(blobs_.size(), wide_blobs) |
                                                 wide(guids_.size() / sizeof(Guid), wide_guids));
    RowCounts rows = external_rows;
    uint64_t present = 0;
    for (size_t table = 0; table < table_count; ++table) {
        if (tables_[table].empty()) continue;
        rows[table] = row_count(static_cast<Table>(table));
        present |= uint64_t{1} << table;
    }

    out.u32(0);
    out.u8(2);  // Version 2.0
    out.u8(0);
    out.u8(heap_sizes);
    out.u8(1);
    out.put(present);
    out.put(original_.stream("#~").read<uint64_t>(16));  // Which tables are sorted.
    for (size_t table = 0; table < table_count; ++table) {
        if (!tables_[table].empty()) out.u32(rows[table]);
    }

    for (size_t table = 0; table < table_count; ++table) {
        if (tables_[table].empty()) continue;
        const TableSchema& schema = schema_of(static_cast<Table>(table));
        std::array<uint8_t, max_columns> widths{};
        for (size_t at = 0; at < schema.column_count; ++at) {
            widths[at] = column_width(schema.columns[at], rows, heap_sizes);
        }
        uint8_t* next = out.extend(rows[table] * std::accumulate(widths.begin(), widths.end(), size_t{0}));
        size_t column = 0;
        for (const uint32_t cell : tables_[table]) {
            if (widths[column] == 2) {
                // An empty list at the end of a table of exactly 65,535 rows cannot be expressed.
                if (cell > UINT16_MAX)
                    fail("{}: the {} table has no room for an index", original_.root().file(), schema.name);
                std::memcpy(next, &cell, 2);
            } else {
                std::memcpy(next, &cell, 4);
            }
            next += widths[column];
            if (++column == schema.column_count) column = 0;
        }
    }
    out.u8(0);
}

MetadataBuilder::Placement MetadataBuilder::write(ByteBuffer& out, ByteSpan pdb_stream,
                                                  const RowCounts& external_rows) const {
    const uint32_t root = out.size();
    out.append(bytes_of("BSJB"));
    out.u16(1);
    out.u16(1);
    out.u32(0);
    out.u32(static_cast<uint32_t>(align_up(original_.version().size() + 1, 4)));
    out.c_string(original_.version());
    out.align(4);
    out.u16(0);

    std::vector<std::string_view> names = {"#~", "#Strings", "#US", "#GUID", "#Blob"};
    if (!pdb_stream.empty()) names.insert(names.begin(), "#Pdb");
    out.u16(static_cast<uint32_t>(names.size()));
    std::vector<uint32_t> headers;
    for (const std::string_view name : names) {
        headers.push_back(out.size());
        out.extend(8);
        out.c_string(name);
        out.align(4);
    }

    auto header = headers.begin();
    const auto write_stream = [&](const auto& write_contents) {
        const uint32_t start = out.size();
        write_contents();
        out.align(4);
        out.patch(*header++, std::array{start - root, out.size() - start});
        return start;
    };
    Placement placement;
    if (!pdb_stream.empty()) placement.pdb_stream = write_stream([&] { out.append(pdb_stream); });
    write_stream([&] { write_tables(out, external_rows); });
    for (const Heap* heap : {&strings_, &user_strings_, &guids_, &blobs_}) {
        const uint32_t start = write_stream([&] {
            out.append(heap->original);
            out.append(heap->added.span());
        });
        if (heap == &guids_) placement.guids = start;
    }
    return placement;
}

}  // namespace unheap::emit
