#pragma once

#include "emit/pdb_writer.h"

namespace unheap::emit {

// Appends the entries that tie an image to its PDB to a section that starts at `rva`, and at `file_offset` in the file.
// Without a `pdb` there are none: the old one would give wrong lines.
DataDirectory write_debug_directory(const Assembly& assembly, const WrittenPdb* pdb, ByteBuffer& section, uint32_t rva,
                                    uint32_t file_offset);

}  // namespace unheap::emit
