// Tokens and signatures in ILAsm's syntax. They are read from the file as they stand, custom modifiers included, so
// nothing here needs another assembly.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "metadata/metadata.h"
#include "support/arena.h"
#include "support/lazy.h"

namespace unheap::il {

// What a method's or a property's signature says before its types.
struct SignatureHead {
    uint8_t convention = 0;
    uint32_t generic_count = 0;
    uint32_t parameter_count = 0;
};

// Reads the head, and appends its calling convention: "instance ".
SignatureHead append_signature_head(std::string& text, ByteReader& signature);

// One for each assembly; threads may share it. Fails, with the file's name, for a damaged token or signature.
class Spelling {
public:
    explicit Spelling(const Metadata& metadata);

    const Metadata& metadata() const { return metadata_; }

    // A type, field, method or call-site signature as an instruction's operand. Each is worked out once.
    std::string_view of(Token token, unsigned depth = 0) const;
    bool is_field(Token token) const;

    // Each reads on from where `signature` stands.
    void append_type(std::string& text, ByteReader& signature, unsigned depth = 0) const;
    // instance void NAME(int32, string)
    void append_method(std::string& text, ByteReader& signature, std::string_view name, unsigned depth = 0) const;

private:
    std::string spell(Token token, unsigned depth) const;
    std::string spell_named_type(Token token, unsigned depth) const;
    std::string spell_member(Token token, std::string_view type_arguments, unsigned depth) const;
    std::string spell_owner(Token owner, unsigned depth) const;
    void append_type_token(std::string& text, ByteReader& signature, unsigned depth) const;
    void append_type_list(std::string& text, ByteReader& signature, uint32_t count, unsigned depth) const;

    const Metadata& metadata_;
    mutable Arena arena_;
    std::array<std::vector<Lazy<std::string_view>>, table_count> known_;
};

// Namespace.Name, without the types around it.
void append_type_name(std::string& text, std::string_view name_space, std::string_view name);
void append_method_name(std::string& text, std::string_view name);

}  // namespace unheap::il
