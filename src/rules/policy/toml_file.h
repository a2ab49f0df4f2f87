// A TOML document as plain data, whose every mismatch is an error with the file's name and the line.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace unheap {

struct TomlValue {
    enum class Kind : uint8_t { Table, Array, String, Integer, Other };

    Kind kind = Kind::Other;
    std::string key;    // In its table; an element of an array has the array's.
    std::string where;  // "unheap.toml:12"
    std::string string;
    int64_t integer = 0;
    std::vector<TomlValue> children;  // In the order of the file.

    [[noreturn]] void refuse(std::string_view cause) const;

    std::span<const TomlValue> members() const;
    // The same, where each key must be one of `known`.
    std::span<const TomlValue> members(std::initializer_list<std::string_view> known) const;
    // Any other value stands for an array of itself.
    std::span<const TomlValue> elements() const;
    // Fails where a table lacks it.
    const TomlValue& member(std::string_view name) const;
    const std::string& text() const;
    uint64_t count() const;
    // The place of its text among `words`.
    size_t choice(std::span<const std::string_view> words) const;
};

// Fails for a top-level `version` that is not from 1 to `newest_version`.
TomlValue read_toml_file(const std::string& path, uint64_t newest_version);

// As a basic string, with its quotes. `text` must be valid UTF-8.
std::string toml_string(std::string_view text);

}  // namespace unheap
