#include "report/il/spelling.h"

#include "report/il/syntax.h"
#include "report/text.h"
#include "types/type.h"

namespace unheap::il {
namespace {

// Type specifications that mention each other can double a name at every step.
constexpr size_t max_spelling_size = size_t{1} << 20;
constexpr uint32_t max_array_rank = 32;

void append_array_shape(std::string& text, ByteReader& signature) {
    const auto count_up_to = [&](uint32_t limit) {
        const uint32_t count = signature.compressed();
        if (count > limit) signature.bytes().damaged("an array has too many dimensions");
        return count;
    };
    const uint32_t rank = count_up_to(max_array_rank);
    std::vector<int64_t> sizes(count_up_to(rank));
    for (int64_t& size : sizes) size = signature.compressed();
    std::vector<int64_t> lower_bounds(count_up_to(rank));
    for (int64_t& bound : lower_bounds) bound = signature.compressed_signed();

    text += '[';
    for (size_t i = 0; i < rank; ++i) {
        if (i != 0) text += ',';
        if (i < lower_bounds.size()) {
            append(text, "{}...", lower_bounds[i]);
            if (i < sizes.size()) append_integer(text, lower_bounds[i] + sizes[i] - 1);
        } else if (i < sizes.size()) {
            append_integer(text, sizes[i]);
        } else if (rank == 1) {
            text += "...";
        }
    }
    text += ']';
}

}  // namespace

SignatureHead append_signature_head(std::string& text, ByteReader& signature) {
    static constexpr std::array conventions = {
        flag_word(signature_flag::has_this, "instance"),
        flag_word(signature_flag::explicit_this, "explicit"),
        FlagWord{signature_flag::kind_mask, 1, "unmanaged cdecl"},
        FlagWord{signature_flag::kind_mask, 2, "unmanaged stdcall"},
        FlagWord{signature_flag::kind_mask, 3, "unmanaged thiscall"},
        FlagWord{signature_flag::kind_mask, 4, "unmanaged fastcall"},
        FlagWord{signature_flag::kind_mask, signature_flag::vararg, "vararg"},
        FlagWord{signature_flag::kind_mask, 9, "unmanaged"},
    };
    SignatureHead head{.convention = signature.read<uint8_t>()};
    append_flags(text, head.convention, conventions);
    if ((head.convention & signature_flag::generic) != 0) head.generic_count = signature.compressed();
    head.parameter_count = signature.compressed();
    return head;
}

void append_type_name(std::string& text, std::string_view name_space, std::string_view name) {
    append_dotted_name(text, name_space.empty() ? std::string(name) : fmt::format("{}.{}", name_space, name));
}

void append_method_name(std::string& text, std::string_view name) {
    if (name == ".ctor" || name == ".cctor") {
        text += name;
    } else {
        append_identifier(text, name);
    }
}

Spelling::Spelling(const Metadata& metadata) : metadata_(metadata) {
    for (const Table table : {Table::TypeRef, Table::TypeDef, Table::TypeSpec, Table::Field, Table::MethodDef,
                              Table::MemberRef, Table::MethodSpec, Table::StandAloneSig}) {
        known_[static_cast<size_t>(table)] = std::vector<Lazy<std::string_view>>(metadata.row_count(table));
    }
}

std::string_view Spelling::of(Token token, unsigned depth) const {
    const auto table = static_cast<size_t>(token.table());
    if (table >= table_count || !token || token.row() > known_[table].size()) {
        metadata_.damaged(fmt::format("the token 0x{:08x} names no type or member", token.value));
    }
    if (depth > max_type_depth) metadata_.damaged("a type is nested too deeply");
    return *known_[table][token.row() - 1].get(
        [&] { return arena_.make<std::string_view>(arena_.copy_text(spell(token, depth + 1))); });
}

bool Spelling::is_field(Token token) const {
    if (token.table() != Table::MemberRef) return token.table() == Table::Field;
    return metadata_.blob(metadata_.row<MemberRefRow>(token.row()).signature).read<uint8_t>(0) == signature_flag::field;
}

std::string Spelling::spell(Token token, unsigned depth) const {
    std::string text;
    switch (token.table()) {
        case Table::TypeRef:
        case Table::TypeDef: return spell_named_type(token, depth);
        case Table::TypeSpec: {
            ByteReader signature(metadata_.blob(metadata_.row<TypeSpecRow>(token.row()).signature));
            append_type(text, signature, depth);
            return text;
        }
        case Table::StandAloneSig: {
            ByteReader signature(metadata_.blob(metadata_.row<StandAloneSigRow>(token.row()).signature));
            append_method(text, signature, "", depth);
            return text;
        }
        case Table::MethodSpec: {
            const auto row = metadata_.row<MethodSpecRow>(token.row());
            ByteReader signature(metadata_.blob(row.instantiation), 1);
            append_type_list(text, signature, signature.compressed(), depth);
            return spell_member(row.method, text, depth);
        }
        default: return spell_member(token, "", depth);
    }
}

std::string Spelling::spell_named_type(Token token, unsigned depth) const {
    std::string text;
    if (token.table() == Table::TypeDef) {
        if (const RowRange nesting = metadata_.rows_for(Table::NestedClass, token); !nesting.empty()) {
            const Token enclosing(Table::TypeDef, metadata_.row<NestedClassRow>(nesting.front()).enclosing);
            append(text, "{}/", of(enclosing, depth));
        }
        const auto row = metadata_.row<TypeDefRow>(token.row());
        append_type_name(text, metadata_.string(row.name_space), metadata_.string(row.name));
        return text;
    }
    const auto row = metadata_.row<TypeRefRow>(token.row());
    if (row.scope && row.scope.table() == Table::AssemblyRef) {
        text += '[';
        append_dotted_name(text, metadata_.string(metadata_.row<AssemblyRefRow>(row.scope.row()).name));
        text += ']';
    } else if (row.scope && row.scope.table() == Table::ModuleRef) {
        text += spell_owner(row.scope, depth);
    } else if (row.scope && row.scope.table() == Table::TypeRef) {
        append(text, "{}/", of(row.scope, depth));
    }
    append_type_name(text, metadata_.string(row.name_space), metadata_.string(row.name));
    return text;
}

// Empty for the type that holds the module's global members.
std::string Spelling::spell_owner(Token owner, unsigned depth) const {
    if (owner.table() == Table::MethodDef) owner = Token(Table::TypeDef, metadata_.owner_of(owner, Table::TypeDef));
    if (owner == Token(Table::TypeDef, 1)) return {};
    if (owner.table() != Table::ModuleRef) return std::string(of(owner, depth));
    std::string text = "[.module ";
    append_dotted_name(text, metadata_.string(metadata_.row<ModuleRefRow>(owner.row()).name));
    return text + ']';
}

std::string Spelling::spell_member(Token token, std::string_view type_arguments, unsigned depth) const {
    MemberRefRow member{};
    if (token.table() == Table::MemberRef) {
        member = metadata_.row<MemberRefRow>(token.row());
    } else if (token.table() == Table::Field) {
        const auto row = metadata_.row<FieldRow>(token.row());
        member = {Token(Table::TypeDef, metadata_.owner_of(token, Table::TypeDef)), row.name, row.signature};
    } else {
        const auto row = metadata_.row<MethodDefRow>(token.row());
        member = {token, row.name, row.signature};
    }

    std::string name = spell_owner(member.parent, depth);
    if (!name.empty()) name += "::";
    append_method_name(name, metadata_.string(member.name));

    std::string text;
    ByteReader signature(metadata_.blob(member.signature));
    if (signature.peek() == signature_flag::field) {
        signature.skip(1);
        append_type(text, signature, depth);
        return text + ' ' + name;
    }
    if (!type_arguments.empty()) {
        append(name, "<{}>", type_arguments);
    } else if ((signature.peek() & signature_flag::generic) != 0) {
        append(name, "<[{}]>", ByteReader(signature.bytes(), 1).compressed());
    }
    append_method(text, signature, name, depth);
    return text;
}

void Spelling::append_method(std::string& text, ByteReader& signature, std::string_view name, unsigned depth) const {
    const SignatureHead head = append_signature_head(text, signature);
    append_type(text, signature, depth);
    if (!name.empty()) text += ' ';
    text += name;
    text += '(';
    append_type_list(text, signature, head.parameter_count, depth);
    text += ')';
}

void Spelling::append_type_list(std::string& text, ByteReader& signature, uint32_t count, unsigned depth) const {
    const size_t start = text.size();
    for (uint32_t i = 0; i < count; ++i) {
        if (i != 0) text += ", ";
        append_type(text, signature, depth);
        if (text.size() - start > max_spelling_size) metadata_.damaged("a signature is too large");
    }
}

void Spelling::append_type_token(std::string& text, ByteReader& signature, unsigned depth) const {
    constexpr std::array tables = {Table::TypeDef, Table::TypeRef, Table::TypeSpec, Table::None};
    const uint32_t coded = signature.compressed();
    const std::string_view name = of(Token(tables[coded & 3], coded >> 2), depth);
    if (name.size() > max_spelling_size) metadata_.damaged("a signature is too large");
    text += name;
}

void Spelling::append_type(std::string& text, ByteReader& signature, unsigned depth) const {
    if (++depth > max_type_depth) metadata_.damaged("a type is nested too deeply");
    const auto element_then = [&](std::string_view suffix) {
        append_type(text, signature, depth);
        text += suffix;
    };
    const auto code = signature.read<ElementType>();
    switch (code) {
        case ElementType::Ptr: return element_then("*");
        case ElementType::ByRef: return element_then("&");
        case ElementType::SzArray: return element_then("[]");
        case ElementType::Pinned: return element_then(" pinned");
        case ElementType::Array: element_then(""); return append_array_shape(text, signature);
        case ElementType::Sentinel: text += "..., "; return element_then("");
        case ElementType::Class: text += "class "; return append_type_token(text, signature, depth);
        case ElementType::ValueType: text += "valuetype "; return append_type_token(text, signature, depth);
        case ElementType::Var: text += '!'; return append_integer(text, signature.compressed());
        case ElementType::MVar: text += "!!"; return append_integer(text, signature.compressed());
        case ElementType::FnPtr: text += "method "; return append_method(text, signature, "*", depth);
        case ElementType::GenericInst:
            element_then("<");
            append_type_list(text, signature, signature.compressed(), depth);
            text += '>';
            return;
        case ElementType::CModReqd:
        case ElementType::CModOpt: {
            std::string modifier = code == ElementType::CModReqd ? " modreq(" : " modopt(";
            append_type_token(modifier, signature, depth);
            return element_then(modifier + ')');
        }
        default:
            if (keyword_of(code).empty()) metadata_.damaged("a signature has an unknown element type");
            text += keyword_of(code);
    }
}

}  // namespace unheap::il
