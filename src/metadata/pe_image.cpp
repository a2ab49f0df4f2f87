#include "metadata/pe_image.h"

#include <algorithm>

#include "support/error.h"

namespace unheap {

PeImage::PeImage(Bytes file) : file_(file) {
    constexpr size_t pe_offset_field = 0x3C, coff_header_size = 20;
    constexpr uint32_t pe_signature = 0x4550;
    constexpr uint16_t pe32 = 0x10B, pe32_plus = 0x20B;
    if (file.empty()) fail("{}: is empty, not a .NET assembly", file.file());
    if (!file.text().starts_with("MZ")) fail("{}: is not a .NET assembly: it has no PE header", file.file());

    ByteReader reader(file, file.read<uint32_t>(pe_offset_field));
    if (reader.read<uint32_t>() != pe_signature) file.damaged("the PE signature is wrong");
    coff_header_ = reader.take(coff_header_size);
    optional_header_ = reader.take(coff_header_.read<uint16_t>(16));
    const auto magic = optional_header_.read<uint16_t>(0);
    if (magic != pe32 && magic != pe32_plus) file.damaged("it is neither PE32 nor PE32+");
    pe32_plus_ = magic == pe32_plus;
    for (auto count = coff_header_.read<uint16_t>(2); count > 0; --count) {
        const auto section = reader.read<SectionHeader>();
        if (section.raw_size != 0 && size_t{section.raw_offset} + section.raw_size > file.size()) {
            file.damaged("it is cut off");
        }
        sections_.push_back(section);
    }
}

DataDirectory PeImage::directory(Directory which) const {
    const size_t count_field = pe32_plus_ ? 108 : 92;
    const auto index = static_cast<size_t>(which);
    if (index >= optional_header_.read<uint32_t>(count_field)) return {};
    return optional_header_.read<DataDirectory>(count_field + 4 + index * sizeof(DataDirectory));
}

Bytes PeImage::at(uint32_t rva) const {
    for (const SectionHeader& section : sections_) {
        if (rva >= section.rva && rva - section.rva < section.raw_size) {
            return file_.slice(section.raw_offset, section.raw_size).from(rva - section.rva);
        }
    }
    file_.damaged("an address lies in no section");
}

std::optional<CliHeader> PeImage::cli_header() const {
    const DataDirectory header = directory(Directory::Cli);
    if (header.rva == 0) return std::nullopt;
    return at(header.rva).read<CliHeader>(0);
}

std::vector<DebugEntry> PeImage::debug_entries() const {
    struct Stored {
        uint32_t characteristics, timestamp;
        uint16_t major, minor;
        uint32_t type, size, rva, file_offset;
    };
    std::vector<DebugEntry> entries;
    for (ByteReader reader(at(directory(Directory::Debug))); reader.remaining() >= sizeof(Stored);) {
        const auto stored = reader.read<Stored>();
        entries.push_back(
            {stored.timestamp, stored.major, stored.minor, stored.type, file_.slice(stored.file_offset, stored.size)});
    }
    return entries;
}

}  // namespace unheap
