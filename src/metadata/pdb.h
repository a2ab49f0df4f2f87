// Portable PDBs: source lines and the names of locals.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "metadata/module.h"

namespace unheap {

struct SequencePoint {
    uint32_t offset = 0;
    uint32_t document = 0;  // A row of the Document table.
    uint32_t line = 0;      // 0 where the point is hidden.
    uint32_t column = 0, end_line = 0, end_column = 0;

    bool hidden() const { return line == 0; }
};

class Pdb {
public:
    // Fails for damage to the headers or documents. The members below never do: a method whose records are damaged has
    // no lines or names.
    Pdb(std::unique_ptr<MappedFile> file, bool embedded);

    const MappedFile& file() const { return *file_; }
    const Metadata& metadata() const { return metadata_; }
    bool embedded() const { return embedded_; }

    std::string_view document_path(uint32_t document) const { return documents_.at(document - 1); }
    // In order of offset; empty for a method without any.
    std::vector<SequencePoint> sequence_points(Token method) const;
    // The name that the user gave the local in `slot` at `offset`; empty for a compiler's temporary.
    std::string_view local_name(Token method, uint32_t slot, uint32_t offset) const;
    // Whether any method that was asked about had damaged records.
    bool met_damage() const { return met_damage_.load(std::memory_order_relaxed); }

private:
    std::unique_ptr<MappedFile> file_;
    Metadata metadata_;
    bool embedded_;
    std::vector<std::string> documents_;
    mutable std::atomic<bool> met_damage_ = false;
};

struct PdbSearch {
    std::unique_ptr<Pdb> pdb;
    std::string problem;  // Why a PDB that exists is of no use (Windows, stale, damaged), ready for the user.
};

// Finds the module's PDB, embedded or beside it. `packaged` stands in for the file beside a module that came out of a
// package. Never throws for a bad PDB.
PdbSearch find_pdb(const Module& module, std::unique_ptr<MappedFile> packaged = nullptr);

}  // namespace unheap
