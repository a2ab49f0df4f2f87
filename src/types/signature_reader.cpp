#include "types/signature_reader.h"

#include <boost/container/small_vector.hpp>

#include "support/arena.h"
#include "support/error.h"
#include "types/universe.h"

namespace unheap {

const Type* SignatureReader::type() {
    if (++depth_ > max_type_depth) {
        fail("{}: a signature is nested deeper than the limit of {}", assembly_.path(), max_type_depth);
    }
    auto code = reader_.read<ElementType>();
    for (;; code = reader_.read<ElementType>()) {
        if (code == ElementType::CModOpt || code == ElementType::CModReqd) {
            reader_.compressed();
            ++modifier_count_;
        } else if (code == ElementType::Pinned) {
            pinned_ = true;
        } else if (code != ElementType::Sentinel) {
            break;
        }
    }
    const Type* result = type_after(code);
    --depth_;
    return result;
}

const Type* SignatureReader::type_after(ElementType code) {
    Universe& universe = assembly_.universe();
    switch (code) {
        case ElementType::Class:
        case ElementType::ValueType: return named_type();
        case ElementType::GenericInst: return generic_instance();
        case ElementType::SzArray: return vector_of(type());
        case ElementType::Array: return array_type();
        case ElementType::ByRef: return byref_to(type());
        case ElementType::Ptr: return pointer_to(type());
        case ElementType::Var: return universe.variable(TypeKind::TypeVariable, reader_.compressed());
        case ElementType::MVar: return universe.variable(TypeKind::MethodVariable, reader_.compressed());
        case ElementType::FnPtr: {
            const Signature signature = method_signature();
            return function_pointer(signature.convention, signature.result, signature.parameters);
        }
        default: {
            const Type* primitive = code <= ElementType::Object ? universe.primitive(code) : nullptr;
            if (primitive == nullptr) reader_.bytes().damaged("a signature holds an unknown element type");
            return primitive;
        }
    }
}

const Type* SignatureReader::named_type() {
    const Token token = decode_index(CodedIndex::TypeDefOrRef, reader_.compressed());
    // The runtime refuses this too, and it is what keeps TypeSpecs from forming cycles.
    if (token.table() == Table::TypeSpec) reader_.bytes().damaged("a signature refers to another signature");
    return assembly_.type(token);
}

const Type* SignatureReader::generic_instance() {
    reader_.skip(1);
    const TypeDef& def = *named_type()->def;
    boost::container::small_vector<const Type*, 8> arguments(count());
    for (const Type*& argument : arguments) argument = type();
    if (!def.missing && arguments.size() != def.generic_count) {
        reader_.bytes().damaged("a generic type has the wrong number of arguments");
    }
    return instantiate(def, {arguments.data(), arguments.size()});
}

const Type* SignatureReader::array_type() {
    constexpr uint32_t max_rank = 32;
    const Type* element = type();
    const uint32_t rank = reader_.compressed();
    if (rank == 0 || rank > max_rank) reader_.bytes().damaged("an array's rank is out of range");
    // Sizes and lower bounds are no part of the type at run time.
    for (int list = 0; list < 2; ++list) {
        for (uint32_t left = count(); left > 0; --left) reader_.compressed();
    }
    return array_of(element, rank);
}

uint32_t SignatureReader::count() {
    const uint32_t value = reader_.compressed();
    if (value > reader_.remaining() || value >= UINT16_MAX - 1) reader_.bytes().damaged("a signature is cut off");
    return value;
}

void SignatureReader::expect_kind(uint8_t kind) {
    if ((reader_.read<uint8_t>() & signature_flag::kind_mask) != kind) {
        reader_.bytes().damaged("a signature is of the wrong kind");
    }
}

const Type* SignatureReader::field_type() {
    expect_kind(signature_flag::field);
    return type();
}

Signature SignatureReader::method_signature() {
    Signature signature{.convention = reader_.read<uint8_t>()};
    if ((signature.convention & signature_flag::generic) != 0) {
        signature.generic_count = static_cast<uint16_t>(reader_.compressed());
    }
    const auto parameters = assembly_.universe().arena().make_array<const Type*>(count());
    signature.result = type();
    for (const Type*& parameter : parameters) parameter = type();
    signature.parameters = parameters;
    signature.modifier_count = modifier_count_;
    return signature;
}

TypeList SignatureReader::instantiation() {
    expect_kind(signature_flag::instantiation);
    const auto arguments = assembly_.universe().arena().make_array<const Type*>(count());
    for (const Type*& argument : arguments) argument = type();
    return arguments;
}

std::span<const LocalVariable> SignatureReader::locals() {
    expect_kind(signature_flag::locals);
    const auto variables = assembly_.universe().arena().make_array<LocalVariable>(count());
    for (LocalVariable& variable : variables) {
        pinned_ = false;
        variable.type = type();
        variable.pinned = pinned_;
    }
    return variables;
}

}  // namespace unheap
