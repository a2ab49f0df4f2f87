// Signature blobs (ECMA-335 II.23.2) into types.
#pragma once

#include "types/assembly.h"

namespace unheap {

class SignatureReader {
public:
    SignatureReader(const Assembly& assembly, BlobIndex blob)
        : assembly_(assembly), reader_(assembly.metadata().blob(blob)) {}

    const Type* type();
    const Type* field_type();
    Signature method_signature();
    TypeList instantiation();
    std::span<const LocalVariable> locals();

private:
    const Type* type_after(ElementType code);
    const Type* named_type();
    const Type* generic_instance();
    const Type* array_type();
    uint32_t count();
    void expect_kind(uint8_t kind);

    const Assembly& assembly_;
    ByteReader reader_;
    unsigned depth_ = 0;
    uint8_t modifier_count_ = 0;
    bool pinned_ = false;
};

}  // namespace unheap
