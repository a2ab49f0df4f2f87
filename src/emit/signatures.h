// Signature blobs (ECMA-335 II.23.2), in the tokens of the assembly being written.
#pragma once

#include "emit/type_references.h"
#include "ir/body.h"

namespace unheap::emit {

class SignatureWriter {
public:
    SignatureWriter(const Assembly& assembly, MetadataBuilder& builder, TypeReferences& types)
        : assembly_(assembly), builder_(builder), types_(types) {}

    // A TypeDef, TypeRef or TypeSpec.
    Token type_token(const Type* type);

    BlobIndex field(const Type* type);
    BlobIndex method(const Signature& signature);
    BlobIndex call_site(const ir::CallSite& site);
    BlobIndex locals(std::span<const LocalVariable> variables);
    BlobIndex instantiation(TypeList arguments);
    // A field's or method's signature as `source` spells it, with the modifiers and bounds that Type drops.
    BlobIndex copy(const Assembly& source, BlobIndex signature);

private:
    void write_type(ByteBuffer& out, const Type* type);
    void write_types(ByteBuffer& out, TypeList types);
    void write_named(ByteBuffer& out, const Type* type);
    void copy_method(ByteBuffer& out, ByteReader& in, const Assembly& source, unsigned depth);
    void copy_type(ByteBuffer& out, ByteReader& in, const Assembly& source, unsigned depth);
    void copy_token(ByteBuffer& out, ByteReader& in, const Assembly& source);

    const Assembly& assembly_;
    MetadataBuilder& builder_;
    TypeReferences& types_;
    boost::unordered_flat_map<const Type*, Token> specifications_;
};

}  // namespace unheap::emit
