// The metadata of an assembly or a PDB, being changed. Heaps only grow, so every old index stays good.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "emit/byte_buffer.h"
#include "metadata/metadata.h"
#include "support/arena.h"

namespace unheap::emit {

class MetadataBuilder {
public:
    explicit MetadataBuilder(const Metadata& original);

    StringIndex add_string(std::string_view text);
    BlobIndex add_blob(ByteSpan bytes);
    GuidIndex add_guid(const Guid& guid);
    // `text` is UTF-16. One that lies in the original heap keeps its place.
    Token add_user_string(ByteSpan text);

    uint32_t row_count(Table table) const;
    RowCounts row_counts() const;

    template <typename Row>
    Row row(uint32_t number) const {
        Cells<Row> cells;
        read_row(Row::table, number, cells);
        return std::bit_cast<Row>(cells);
    }
    template <typename Row>
    void set_row(uint32_t number, const Row& row) {
        write_row(Row::table, number, std::bit_cast<Cells<Row>>(row));
    }
    template <typename Row>
    Token add_row(const Row& row) {
        return append_row(Row::table, std::bit_cast<Cells<Row>>(row));
    }
    void clear(Table table) { cells_of(table).clear(); }

    // Lets intern_row find the original rows of a table of at most three columns. Call it before adding to the heaps.
    void index_rows(Table table);
    // A row with these contents, added if there is none.
    template <typename Row>
    Token intern_row(const Row& row) {
        return find_or_append_row(Row::table, std::bit_cast<Cells<Row>>(row));
    }

    // Puts a table that has gained rows back in the order of its key, and renumbers what refers to its rows.
    void sort(Table table);

    struct Placement {
        uint32_t guids = 0, pdb_stream = 0;  // Offsets in the buffer.
    };
    // A PDB passes its "#Pdb" stream, and the row counts of its assembly.
    Placement write(ByteBuffer& out, ByteSpan pdb_stream = {}, const RowCounts& external_rows = {}) const;

private:
    template <typename Row>
    using Cells = std::array<uint32_t, sizeof(Row) / 4>;
    using RowKey = std::array<uint32_t, 4>;

    struct Heap {
        ByteSpan original;
        ByteBuffer added;
        boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> known;

        uint32_t size() const { return static_cast<uint32_t>(original.size()) + added.size(); }
    };

    std::vector<uint32_t>& cells_of(Table table) { return tables_[static_cast<size_t>(table)]; }
    const std::vector<uint32_t>& cells_of(Table table) const { return tables_[static_cast<size_t>(table)]; }
    void read_row(Table table, uint32_t number, std::span<uint32_t> cells) const;
    void write_row(Table table, uint32_t number, std::span<const uint32_t> cells);
    Token append_row(Table table, std::span<const uint32_t> cells);
    Token find_or_append_row(Table table, std::span<const uint32_t> cells);
    void renumber(Table table, std::span<const uint32_t> new_numbers);
    void write_tables(ByteBuffer& out, const RowCounts& external_rows) const;

    const Metadata& original_;
    std::array<std::vector<uint32_t>, table_count> tables_;  // Cells as they are stored, coded indices included.
    Heap strings_, blobs_, guids_, user_strings_;
    boost::unordered_flat_map<RowKey, uint32_t> interned_rows_;
    Arena keys_;
};

}  // namespace unheap::emit
