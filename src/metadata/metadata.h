// The streams, heaps and tables of an assembly or a portable PDB, read in place.
#pragma once

#include <array>
#include <vector>

#include "metadata/rows.h"
#include "metadata/schema.h"
#include "support/bytes.h"

namespace unheap {

using Guid = std::array<uint8_t, 16>;

// Row numbers, for range-based loops.
class RowRange {
public:
    struct Iterator {
        uint32_t position;
        const uint32_t* order;
        uint32_t operator*() const { return order != nullptr ? order[position - 1] : position; }
        void operator++() { ++position; }
        bool operator==(const Iterator&) const = default;
    };

    RowRange() = default;
    RowRange(uint32_t first, uint32_t end, const uint32_t* order = nullptr) : first_(first), end_(end), order_(order) {}

    Iterator begin() const { return {first_, order_}; }
    Iterator end() const { return {end_, order_}; }
    uint32_t size() const { return end_ - first_; }
    bool empty() const { return first_ == end_; }
    uint32_t front() const { return *begin(); }

private:
    uint32_t first_ = 1, end_ = 1;
    const uint32_t* order_ = nullptr;
};

class Metadata {
public:
    struct Stream {
        std::string_view name;
        Bytes data;
    };

    // `root` starts with the signature BSJB.
    explicit Metadata(Bytes root);

    Bytes root() const { return root_; }
    std::string_view version() const { return version_; }
    const std::vector<Stream>& streams() const { return streams_; }
    // Empty where there is none. The tables are "#~", even in a file that calls them "#-".
    Bytes stream(std::string_view name) const;

    uint32_t row_count(Table table) const { return tables_[static_cast<size_t>(table)].rows; }
    RowRange rows(Table table) const { return {1, row_count(table) + 1}; }

    template <typename Row>
    Row row(uint32_t number) const {
        std::array<uint32_t, sizeof(Row) / 4> cells;
        read_row(Row::table, number, cells);
        return std::bit_cast<Row>(cells);
    }
    // Fills one cell for each column. Coded indices come out as tokens.
    void read_row(Table table, uint32_t number, std::span<uint32_t> cells) const;
    // One column as it is stored.
    uint32_t raw_cell(Table table, uint32_t number, size_t column) const;

    // The rows of `table` whose key column (see TableSchema) refers to `key`: a type's interfaces, a member's
    // attributes.
    RowRange rows_for(Table table, Token key) const;
    // The run of `list` rows that `owner` owns: a type's fields or methods, a method's parameters, a map's properties
    // or events, a scope's variables or constants.
    RowRange owned_rows(Token owner, Table list) const;
    // The row of `owners` that owns `member`.
    uint32_t owner_of(Token member, Table owners) const;

    std::string_view string(StringIndex index) const;
    Bytes blob(BlobIndex index) const;
    Guid guid(GuidIndex index) const;
    // The UTF-16 code units of a literal, without the trailing flag byte.
    Bytes user_string(uint32_t offset) const;

    [[noreturn]] void damaged(std::string_view cause) const { root_.damaged(cause); }

private:
    struct TableData {
        const uint8_t* start = nullptr;
        uint32_t rows = 0;
        std::array<uint8_t, max_columns + 1> offsets{};  // One past the last column is the row's size.
        uint8_t row_size = 0;
        std::vector<uint32_t> key_order;  // Only where the file does not keep the table sorted.
    };

    void read_streams();
    void read_tables();
    void index_if_unsorted(Table table);
    const uint8_t* row_start(Table table, uint32_t number) const;

    Bytes root_, strings_, blobs_, guids_, user_strings_;
    std::string_view version_;
    std::vector<Stream> streams_;
    std::array<TableData, table_count> tables_;
};

}  // namespace unheap
