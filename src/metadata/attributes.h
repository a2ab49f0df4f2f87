// Custom attributes, found by name without resolving anything.
#pragma once

#include <optional>

#include "metadata/metadata.h"

namespace unheap {

struct TypeName {
    std::string_view name_space, name;
    bool operator==(const TypeName&) const = default;
};

// The name of a TypeDef or TypeRef, or of the generic type that a TypeSpec instantiates; otherwise empty.
TypeName name_of_type(const Metadata& metadata, Token type);

TypeName attribute_name(const Metadata& metadata, const CustomAttributeRow& attribute);

// The first such attribute of `parent`, as a reader that stands at its first argument.
std::optional<ByteReader> find_attribute(const Metadata& metadata, Token parent, TypeName name);

// Reads a string argument. A null string is empty.
std::string_view read_attribute_string(ByteReader& arguments);

constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";

}  // namespace unheap
