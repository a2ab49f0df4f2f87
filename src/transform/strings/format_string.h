// Composite format strings, as far as all runtimes read them alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace unheap::transform::strings {

// {operand,alignment:format}
struct FormatItem {
    size_t operand = 0;
    int alignment = 0;
    std::u16string format;
    char16_t filler = u' ';
};

struct FormatSegment {
    std::u16string literal;
    std::optional<FormatItem> item;  // Follows the literal.
};

// Nothing for a string that is invalid, names a missing operand, or has spaces or braces inside an item.
std::optional<std::vector<FormatSegment>> parse_format_string(std::u16string_view text, size_t operand_count);

// Whether it asks for more digits, or for a longer date, than a `Formatted` can be expected to hold.
bool is_long_format(std::u16string_view format, bool is_date);

// The format string that stands for this literal text.
std::u16string with_doubled_braces(std::u16string_view literal);

// False for a format such as "#", which can give an empty text.
bool always_gives_text(std::u16string_view format);

// Empty, or D, X or x with a width that Formatted.SetSigned can give.
bool is_simple_integer_format(std::u16string_view format);

}  // namespace unheap::transform::strings
