// The TypeDef or TypeRef by which an assembly names a definition.
#pragma once

#include "emit/metadata_builder.h"
#include "types/assembly.h"

namespace unheap::emit {

class TypeReferences {
public:
    TypeReferences(const Assembly& assembly, MetadataBuilder& builder);

    void define(const TypeDef& added, Token token) { tokens_[&added] = token; }
    Token token_of(const TypeDef& def);
    // A type that every runtime has, even where none is installed.
    Token core_type(TypeName name);

private:
    Token import(const TypeDef& def);
    Token add_type_ref(Token scope, TypeName name);
    Token scope_of(const TypeDef& def);
    Token scope_of_missing(const TypeDef& def);
    Token scope_of_framework_type(const TypeDef& def);
    Token reference_to(const Assembly& target, std::array<uint32_t, 4> version = {});
    Token copy_reference(const Metadata& source, uint32_t row);
    Token find_reference(std::string_view name) const;

    const Assembly& assembly_;
    MetadataBuilder& builder_;
    Token core_scope_;  // Where System.Object comes from.
    boost::unordered_flat_map<const TypeDef*, Token> tokens_;
    boost::unordered_flat_map<std::string_view, std::vector<uint32_t>, std::hash<std::string_view>> rows_by_name_;
    std::vector<std::string_view> reference_names_;  // Of each AssemblyRef.
};

}  // namespace unheap::emit
