#pragma once

#include "emit/references.h"

namespace unheap::emit {

// A method that has new code.
struct WrittenMethod {
    const ir::Body* body = nullptr;
    MethodCode code;
    Token token;
    Token locals;  // A StandAloneSig, or none.
};

// Lowers the bodies and gives them their tokens. The result is in the order of the MethodDef table.
std::vector<WrittenMethod> link_methods(std::span<const ir::Body> bodies, MetadataBuilder& builder,
                                        References& references);

// Appends every method's body, new or copied, to a section that starts at `section_rva`.
void write_method_bodies(const PeImage& original, std::span<const WrittenMethod> methods, MetadataBuilder& builder,
                         ByteBuffer& section, uint32_t section_rva);

void forbid_inlining(std::span<const MethodDef* const> methods, MetadataBuilder& builder);

}  // namespace unheap::emit
