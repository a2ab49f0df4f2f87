// The lexical side of ILAsm (ECMA-335 II.5). All text that comes out is printable.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "metadata/flags.h"
#include "support/bytes.h"

namespace unheap::il {

// In quotes where the name is a keyword or has other characters than an identifier's.
void append_identifier(std::string& text, std::string_view name);
void append_dotted_name(std::string& text, std::string_view name);
void append_quoted(std::string& text, std::string_view content, char quote);

void append_integer(std::string& text, int64_t number);
// IL_002a
void append_label(std::string& text, int64_t offset);
// (01 00 2A)
void append_bytes(std::string& text, Bytes bytes);
// In decimal where that keeps every bit, and otherwise as bytes.
void append_float(std::string& text, uint64_t bits, bool is_double);
// A literal; for what ILAsm cannot quote, a byte array followed by the text in a comment.
void append_string_literal(std::string& text, Bytes utf16);
// int32(5), "text", nullref
void append_constant(std::string& text, ElementType type, Bytes value);

// `int32` and the like; empty for a code that is not a whole type.
std::string_view keyword_of(ElementType type);

struct FlagWord {
    uint32_t mask, value;
    std::string_view word;
};

constexpr FlagWord flag_word(uint32_t bit, std::string_view word) { return {bit, bit, word}; }

// Each word that applies, followed by a space.
void append_flags(std::string& text, uint32_t flags, std::span<const FlagWord> words);

}  // namespace unheap::il
