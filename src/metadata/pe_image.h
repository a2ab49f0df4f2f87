// The headers and sections of a PE32 or PE32+ file.
#pragma once

#include <optional>
#include <vector>

#include "metadata/token.h"
#include "support/bytes.h"

namespace unheap {

struct DataDirectory {
    uint32_t rva = 0, size = 0;
};

// clang-format off
enum class Directory : uint8_t {
    Export, Import, Resource, Exception, Certificate, Relocation, Debug, ImportAddresses = 12, Cli = 14,
};
// clang-format on

// As it lies in the file.
struct SectionHeader {
    char name[8];
    uint32_t virtual_size, rva, raw_size, raw_offset, relocations_offset, lines_offset;
    uint16_t relocation_count, line_count;
    uint32_t characteristics;
};

// As it lies in the file: ECMA-335 II.25.3.3.
struct CliHeader {
    static constexpr uint32_t il_only = 0x1, strong_name_signed = 0x8, il_library = 0x4, native_entry_point = 0x10;

    uint32_t size;
    uint16_t major, minor;
    DataDirectory metadata;
    uint32_t flags, entry_point;
    DataDirectory resources, strong_name_signature, code_manager, vtable_fixups, export_jumps, native_header;
};

struct DebugEntry {
    static constexpr uint32_t code_view = 2, reproducible = 16, embedded_pdb = 17, pdb_checksum = 19;

    uint32_t timestamp;
    uint16_t major, minor;
    uint32_t type;
    Bytes data;
};

class PeImage {
public:
    // Fails for anything that is not a PE file.
    explicit PeImage(Bytes file);

    Bytes file() const { return file_; }
    Bytes coff_header() const { return coff_header_; }
    Bytes optional_header() const { return optional_header_; }
    bool is_pe32_plus() const { return pe32_plus_; }
    const std::vector<SectionHeader>& sections() const { return sections_; }
    DataDirectory directory(Directory which) const;

    // From `rva` to the end of its section's data.
    Bytes at(uint32_t rva) const;
    Bytes at(DataDirectory range) const {
        return range.size == 0 ? file_.slice(0, 0) : at(range.rva).slice(0, range.size);
    }

    // None for a native library.
    std::optional<CliHeader> cli_header() const;
    std::vector<DebugEntry> debug_entries() const;

private:
    Bytes file_, coff_header_, optional_header_;
    bool pe32_plus_ = false;
    std::vector<SectionHeader> sections_;
};

}  // namespace unheap
