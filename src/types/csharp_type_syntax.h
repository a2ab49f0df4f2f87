// Parses a type as C# users write it. Nothing is looked up here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace unheap {

struct TypeSyntax {
    enum class Form : uint8_t {
        Name,
        Omitted,  // An argument of List<> or Dictionary<,>.
        Tuple,
        Nullable,
        Pointer,
        Array,
    };
    struct Segment {
        std::string name;
        size_t arity = 0;
    };

    Form form = Form::Name;
    std::vector<Segment> segments;  // The parts of a name between its dots.
    std::vector<TypeSyntax> parts;  // The arguments of all segments, a tuple's items, or the one element.
    uint32_t rank = 0;
    std::vector<uint64_t> lengths;  // Of int[2, 3], or of string(10).
};

// Fails with the text and what was expected where.
TypeSyntax parse_csharp_type(std::string_view text);

}  // namespace unheap
