#include "semantics/member_signatures.h"

#include "types/universe_tables.h"

namespace unheap {
namespace {

class SignatureSpeller {
public:
    SignatureSpeller(const Metadata& metadata, BlobIndex signature, std::vector<Token>* types)
        : metadata_(metadata), in_(metadata.blob(signature)), types_(types) {}

    std::string member(std::string_view name) {
        const uint8_t convention = in_.peek();
        if ((convention & signature_flag::kind_mask) == signature_flag::field) {
            in_.read<uint8_t>();
            return std::string(name) + ": " + type(0);
        }
        return ((convention & signature_flag::has_this) != 0 ? "" : "static ") + std::string(name) + method(0);
    }

private:
    std::string method(unsigned depth) {
        const auto convention = in_.read<uint8_t>();
        std::string text = (convention & signature_flag::generic) != 0 ? '`' + std::to_string(in_.compressed()) : "";
        const uint32_t count = in_.compressed();
        const std::string result = type(depth);
        text += '(';
        // The arguments of one call with variable arguments follow a sentinel, and are no part of the member.
        for (uint32_t position = 0; position < count && ElementType{in_.peek()} != ElementType::Sentinel; ++position) {
            text.append(position != 0 ? ", " : "").append(type(depth));
        }
        if ((convention & signature_flag::kind_mask) == signature_flag::vararg) {
            text += text.ends_with('(') ? "..." : ", ...";
        }
        return text + (result == "Void" ? ")" : "): " + result);
    }

    std::string named_type() {
        const Token token = decode_index(CodedIndex::TypeDefOrRef, in_.compressed());
        if (types_ != nullptr) types_->push_back(token);
        const std::string_view name = name_of_type(metadata_, token).name;
        return std::string(name.substr(0, name.find('`')));
    }

    std::string instance(unsigned depth) {
        std::string text = type(depth) + '<';
        for (uint32_t left = in_.compressed(); left > 0; --left) text.append(type(depth)).append(left > 1 ? ", " : "");
        return text + '>';
    }

    std::string array(unsigned depth) {
        const std::string element = type(depth);
        const uint32_t rank = in_.compressed();
        if (rank == 0 || rank > max_rank) metadata_.damaged("an array's rank is out of range");
        for (int list = 0; list < 2; ++list) {  // Sizes, then lower bounds.
            for (uint32_t left = in_.compressed(); left > 0; --left) in_.compressed();
        }
        return element + (rank == 1 ? "[*" : '[' + std::string(rank - 1, ',')) + ']';
    }

    std::string type(unsigned depth) {
        if (++depth > max_type_depth) metadata_.damaged("a signature nests too deeply");
        using enum ElementType;
        switch (const auto code = in_.read<ElementType>()) {
            case Class:
            case ValueType: return named_type();
            case CModReqd:
            case CModOpt: {
                const std::string modifier = (code == CModReqd ? "modreq(" : "modopt(") + named_type() + ") ";
                return modifier + type(depth);
            }
            case Ptr: return type(depth) + '*';
            case ByRef: return type(depth) + '&';
            case SzArray: return type(depth) + "[]";
            case Array: return array(depth);
            case GenericInst: return instance(depth);
            case Var: return '!' + std::to_string(in_.compressed());
            case MVar: return "!!" + std::to_string(in_.compressed());
            case FnPtr: return "fnptr" + method(depth);
            default: return std::string(name_of_primitive(code));
        }
    }

    static constexpr uint32_t max_rank = UINT16_MAX;

    const Metadata& metadata_;
    ByteReader in_;
    std::vector<Token>* types_;
};

template <typename Row>
std::string text_of_row(const Metadata& metadata, Token member, std::vector<Token>* types) {
    const auto row = metadata.row<Row>(member.row());
    return SignatureSpeller(metadata, row.signature, types).member(metadata.string(row.name));
}

}  // namespace

std::string signature_text(const Metadata& metadata, Token member, std::vector<Token>* types) {
    switch (member.table()) {
        case Table::Field: return text_of_row<FieldRow>(metadata, member, types);
        case Table::MethodDef: return text_of_row<MethodDefRow>(metadata, member, types);
        default: return text_of_row<MemberRefRow>(metadata, member, types);
    }
}

std::string_view name_in_signature(std::string_view text) {
    constexpr std::string_view prefix = "static ";
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    return text.substr(0, text.find_first_of("`(:"));
}

}  // namespace unheap
