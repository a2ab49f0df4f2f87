#include "emit/signatures.h"

#include "types/member_references.h"

namespace unheap::emit {
namespace {

void write_code(ByteBuffer& out, ElementType code) { out.u8(static_cast<uint32_t>(code)); }

// Keeps the width too, so it serves signed numbers as well.
uint32_t copy_number(ByteBuffer& out, ByteReader& in) {
    const size_t start = in.position();
    const uint32_t number = in.compressed();
    out.append(in.bytes().slice(start, in.position() - start).span());
    return number;
}

}  // namespace

Token SignatureWriter::type_token(const Type* type) {
    if (type->kind == TypeKind::Named) return types_.token_of(*type->def);
    if (const auto known = specifications_.find(type); known != specifications_.end()) return known->second;
    ByteBuffer out;
    write_type(out, type);
    return specifications_[type] = builder_.intern_row(TypeSpecRow{builder_.add_blob(out.span())});
}

BlobIndex SignatureWriter::field(const Type* type) {
    ByteBuffer out;
    out.u8(signature_flag::field);
    write_type(out, type);
    return builder_.add_blob(out.span());
}

BlobIndex SignatureWriter::method(const Signature& signature) {
    ByteBuffer out;
    const bool is_generic = signature.generic_count != 0;
    out.u8((signature.convention & ~signature_flag::generic) | (is_generic ? signature_flag::generic : 0));
    if (is_generic) out.compressed(signature.generic_count);
    out.compressed(static_cast<uint32_t>(signature.parameters.size()));
    write_type(out, signature.result);
    for (const Type* parameter : signature.parameters) write_type(out, parameter);
    return builder_.add_blob(out.span());
}

// The types may have had generic arguments put in, but the modifiers on the result, which name the calling convention,
// are only in the original.
BlobIndex SignatureWriter::call_site(const ir::CallSite& site) {
    const Signature& signature = *site.signature;
    if (!site.token) return method(signature);
    const Assembly& source = *site.assembly;
    const BlobIndex original = source.metadata().row<StandAloneSigRow>(site.token.row()).signature;
    if (same_signature(signature, source.call_signature(site.token))) return copy(source, original);

    ByteReader in(source.metadata().blob(original));
    ByteBuffer out;
    out.u8(in.read<uint8_t>());
    copy_number(out, in);
    while (ElementType{in.peek()} == ElementType::CModOpt || ElementType{in.peek()} == ElementType::CModReqd) {
        out.u8(in.read<uint8_t>());
        copy_token(out, in, source);
    }
    write_type(out, signature.result);
    for (const Type* parameter : signature.parameters) write_type(out, parameter);
    return builder_.add_blob(out.span());
}

BlobIndex SignatureWriter::locals(std::span<const LocalVariable> variables) {
    ByteBuffer out;
    out.u8(signature_flag::locals);
    out.compressed(static_cast<uint32_t>(variables.size()));
    for (const LocalVariable& variable : variables) {
        if (variable.pinned) write_code(out, ElementType::Pinned);
        write_type(out, variable.type);
    }
    return builder_.add_blob(out.span());
}

BlobIndex SignatureWriter::instantiation(TypeList arguments) {
    ByteBuffer out;
    out.u8(signature_flag::instantiation);
    write_types(out, arguments);
    return builder_.add_blob(out.span());
}

void SignatureWriter::write_types(ByteBuffer& out, TypeList types) {
    out.compressed(static_cast<uint32_t>(types.size()));
    for (const Type* type : types) write_type(out, type);
}

void SignatureWriter::write_named(ByteBuffer& out, const Type* type) {
    write_code(out, type->is_value_type() ? ElementType::ValueType : ElementType::Class);
    out.compressed(encode_index(CodedIndex::TypeDefOrRef, types_.token_of(*type->def)));
}

void SignatureWriter::write_type(ByteBuffer& out, const Type* type) {
    switch (type->kind) {
        case TypeKind::Named:
            return type->primitive != ElementType::End ? write_code(out, type->primitive) : write_named(out, type);
        case TypeKind::Instance:
            write_code(out, ElementType::GenericInst);
            write_named(out, type);
            return write_types(out, type->arguments);
        case TypeKind::Vector: write_code(out, ElementType::SzArray); return write_type(out, type->element);
        case TypeKind::ByRef: write_code(out, ElementType::ByRef); return write_type(out, type->element);
        case TypeKind::Pointer: write_code(out, ElementType::Ptr); return write_type(out, type->element);
        case TypeKind::TypeVariable: write_code(out, ElementType::Var); return out.compressed(type->index);
        case TypeKind::MethodVariable: write_code(out, ElementType::MVar); return out.compressed(type->index);
        case TypeKind::Array:
            // As compilers write it: no sizes, and a lower bound of zero for each dimension.
            write_code(out, ElementType::Array);
            write_type(out, type->element);
            for (const uint32_t number : std::array<uint32_t, 3>{type->index, 0, type->index}) out.compressed(number);
            out.extend(type->index);
            return;
        case TypeKind::FunctionPointer:
            write_code(out, ElementType::FnPtr);
            out.u8(type->index);
            out.compressed(static_cast<uint32_t>(type->arguments.size()));
            write_type(out, type->element);
            for (const Type* parameter : type->arguments) write_type(out, parameter);
            return;
    }
}

BlobIndex SignatureWriter::copy(const Assembly& source, BlobIndex signature) {
    ByteReader in(source.metadata().blob(signature));
    if (&source == &assembly_) return builder_.add_blob(in.bytes().span());
    ByteBuffer out;
    if (in.peek() == signature_flag::field) {
        out.u8(in.read<uint8_t>());
        copy_type(out, in, source, 0);
    } else {
        copy_method(out, in, source, 0);
    }
    return builder_.add_blob(out.span());
}

void SignatureWriter::copy_method(ByteBuffer& out, ByteReader& in, const Assembly& source, unsigned depth) {
    const auto convention = in.read<uint8_t>();
    out.u8(convention);
    if ((convention & signature_flag::generic) != 0) copy_number(out, in);
    for (uint32_t left = copy_number(out, in) + 1; left > 0; --left) copy_type(out, in, source, depth);
}

void SignatureWriter::copy_token(ByteBuffer& out, ByteReader& in, const Assembly& source) {
    const Type* type = source.type(decode_index(CodedIndex::TypeDefOrRef, in.compressed()));
    out.compressed(encode_index(CodedIndex::TypeDefOrRef, type_token(type)));
}

void SignatureWriter::copy_type(ByteBuffer& out, ByteReader& in, const Assembly& source, unsigned depth) {
    if (++depth > max_type_depth) in.bytes().damaged("a signature nests too deeply");
    const auto code = in.read<ElementType>();
    write_code(out, code);
    switch (code) {
        case ElementType::Class:
        case ElementType::ValueType: return copy_token(out, in, source);
        case ElementType::CModReqd:
        case ElementType::CModOpt: copy_token(out, in, source); [[fallthrough]];
        case ElementType::Ptr:
        case ElementType::ByRef:
        case ElementType::SzArray:
        case ElementType::Sentinel: return copy_type(out, in, source, depth);
        case ElementType::Var:
        case ElementType::MVar: copy_number(out, in); return;
        case ElementType::FnPtr: return copy_method(out, in, source, depth);
        case ElementType::GenericInst:
            copy_type(out, in, source, depth);
            for (uint32_t left = copy_number(out, in); left > 0; --left) copy_type(out, in, source, depth);
            return;
        case ElementType::Array:
            copy_type(out, in, source, depth);
            copy_number(out, in);
            for (int list = 0; list < 2; ++list) {  // Sizes, then lower bounds.
                for (uint32_t left = copy_number(out, in); left > 0; --left) copy_number(out, in);
            }
            return;
        default: return;
    }
}

}  // namespace unheap::emit
