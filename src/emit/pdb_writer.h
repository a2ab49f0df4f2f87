#pragma once

#include "emit/method_bodies.h"
#include "metadata/pdb.h"

namespace unheap::emit {

struct WrittenPdb {
    std::vector<uint8_t> bytes;
    Guid id{};
    uint32_t time_stamp = 0;
    std::vector<uint8_t> checksum;  // SHA-256, taken while the id and the time stamp were zero.
};

// `rows` are those of the new assembly.
WrittenPdb write_pdb(const Assembly& assembly, std::span<const WrittenMethod> methods, const RowCounts& rows);

// The identity of a file, from a hash of its contents: a GUID, and a time stamp that is no real time.
std::pair<Guid, uint32_t> content_id(ByteSpan hash);

}  // namespace unheap::emit
