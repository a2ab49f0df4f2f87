// The attributes by which users steer the rules, and their arguments.
#pragma once

#include <vector>

#include "types/assembly.h"

namespace unheap {

// All the custom attributes of a module whose type `wanted` accepts, in the order of their parents.
std::vector<CustomAttributeRow> attributes_named(const Metadata& metadata, bool (*wanted)(TypeName));

// Reads strings, booleans and integers, and stops at the first argument of any other type.
class AttributeArguments {
public:
    AttributeArguments(const Assembly& assembly, const CustomAttributeRow& attribute);

    // By the name of a property or of a constructor's parameter, ignoring case; or else by position.
    std::string_view text(std::string_view name, size_t position = SIZE_MAX) const;
    std::optional<int64_t> number(std::string_view name, size_t position = SIZE_MAX) const;

private:
    struct Argument {
        std::string name;
        std::string_view text;
        std::optional<int64_t> number;
    };

    bool read(ByteReader& reader, std::string_view name, ElementType type);
    const Argument* find(std::string_view name, size_t position) const;

    std::vector<Argument> arguments_;
    size_t positional_count_ = 0;
};

}  // namespace unheap
