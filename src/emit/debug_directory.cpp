#include "emit/debug_directory.h"

#include "support/archive.h"

namespace unheap::emit {
namespace {

struct NewDebugEntry {
    uint32_t type;
    uint32_t time_stamp = 0;
    uint16_t major = 0, minor = 0;
    ByteBuffer data;
};

constexpr uint16_t portable_major = 0x100, portable_minor = 0x504D;

NewDebugEntry code_view_entry(const Assembly& assembly, const WrittenPdb& pdb) {
    constexpr size_t path_offset = 24;
    std::string path = std::string(assembly.name()) + ".pdb";
    for (const DebugEntry& old : assembly.module().image().debug_entries()) {
        if (old.type == DebugEntry::code_view && old.minor == portable_minor) path = old.data.c_string(path_offset);
    }
    NewDebugEntry entry{DebugEntry::code_view, pdb.time_stamp, portable_major, portable_minor};
    entry.data.append(bytes_of("RSDS"));
    entry.data.put(pdb.id);
    entry.data.u32(1);  // The age.
    entry.data.c_string(path);
    return entry;
}

NewDebugEntry checksum_entry(const WrittenPdb& pdb) {
    NewDebugEntry entry{DebugEntry::pdb_checksum, 0, 1, 0};
    entry.data.c_string("SHA256");
    entry.data.append(pdb.checksum);
    return entry;
}

NewDebugEntry embedded_entry(const WrittenPdb& pdb) {
    NewDebugEntry entry{DebugEntry::embedded_pdb, 0, portable_major, 0x100};
    entry.data.append(bytes_of("MPDB"));
    entry.data.u32(static_cast<uint32_t>(pdb.bytes.size()));
    entry.data.append(deflate_raw(pdb.bytes));
    return entry;
}

}  // namespace

DataDirectory write_debug_directory(const Assembly& assembly, const WrittenPdb* pdb, ByteBuffer& section, uint32_t rva,
                                    uint32_t file_offset) {
    std::vector<NewDebugEntry> entries;
    if (pdb != nullptr) {
        entries.push_back(code_view_entry(assembly, *pdb));
        entries.push_back(checksum_entry(*pdb));
    }
    entries.push_back({DebugEntry::reproducible});
    if (pdb != nullptr && assembly.pdb()->embedded()) entries.push_back(embedded_entry(*pdb));

    constexpr uint32_t entry_size = 28;
    section.align(4);
    const DataDirectory directory{rva + section.size(), static_cast<uint32_t>(entries.size()) * entry_size};
    uint32_t data = section.size() + directory.size;
    for (const NewDebugEntry& entry : entries) {
        const uint32_t size = entry.data.size();
        section.put(std::array{0U, entry.time_stamp});
        section.put(std::array{entry.major, entry.minor});
        section.put(std::array{entry.type, size, size == 0 ? 0 : rva + data, size == 0 ? 0 : file_offset + data});
        data += size;
    }
    for (const NewDebugEntry& entry : entries) section.append(entry.data.span());
    return directory;
}

}  // namespace unheap::emit
