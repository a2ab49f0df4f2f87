// What an image holds at addresses of its own, besides code and metadata.
#pragma once

#include "emit/metadata_builder.h"
#include "types/assembly.h"

namespace unheap::emit {

// The initial data of static fields. Fields that overlap still do, and each keeps its alignment.
class FieldData {
public:
    explicit FieldData(const Assembly& assembly);

    // Appends the data that was writable, or the rest, to a section that starts at `section_rva`.
    void write(bool writable, ByteBuffer& section, uint32_t section_rva, MetadataBuilder& builder) const;

private:
    struct Piece {
        uint32_t rva, size, row;
        bool writable;
    };

    const PeImage& image_;
    std::vector<Piece> pieces_;  // By address.
};

// The version information, icons and manifest, for a section at `rva`. Empty where there are none.
ByteBuffer move_win32_resources(const PeImage& image, uint32_t rva);

}  // namespace unheap::emit
