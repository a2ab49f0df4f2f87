#include "rules/policy/toml_file.h"

#define TOML_ENABLE_FORMATTERS 0
// The parser asserts on some malformed input, which it goes on to report properly.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text_file.h"

namespace unheap {
namespace {

constexpr size_t max_toml_line_dots = 2000;
constexpr unsigned max_toml_depth = 16;

TomlValue plain_value(const toml::node& node, std::string_view key, const std::string& path, unsigned depth) {
    TomlValue value{.key = std::string(key), .where = fmt::format("{}:{}", path, node.source().begin.line)};
    if (depth > max_toml_depth) value.refuse("nested too deeply");
    if (const toml::table* table = node.as_table()) {
        value.kind = TomlValue::Kind::Table;
        std::vector<std::pair<std::string_view, const toml::node*>> members;
        for (const auto& [name, member] : *table) members.emplace_back(name.str(), &member);
        std::ranges::stable_sort(members, {}, [](const auto& member) { return member.second->source().begin.line; });
        for (const auto& [name, member] : members)
            value.children.push_back(plain_value(*member, name, path, depth + 1));
    } else if (const toml::array* array = node.as_array()) {
        value.kind = TomlValue::Kind::Array;
        for (const toml::node& element : *array) value.children.push_back(plain_value(element, key, path, depth + 1));
    } else if (const auto* string = node.as_string()) {
        value.kind = TomlValue::Kind::String;
        value.string = string->get();
    } else if (const auto* integer = node.as_integer()) {
        value.kind = TomlValue::Kind::Integer;
        value.integer = integer->get();
    }
    return value;
}

// Each dot of a key nests a table, and the parser frees those recursively.
void refuse_endless_keys(std::string_view text, const std::string& path) {
    size_t line = 1;
    size_t dots = 0;
    for (const char letter : text) {
        if (letter == '\n') ++line;
        if (letter == '\n' || letter == ',') dots = 0;
        if (letter == '.' && ++dots > max_toml_line_dots) fail("{}:{}: nested too deeply", path, line);
    }
}

}  // namespace

void TomlValue::refuse(std::string_view cause) const { fail("{}: {}", where, cause); }

std::span<const TomlValue> TomlValue::members() const {
    if (kind != Kind::Table) refuse(fmt::format("'{}' must be a table", key));
    return children;
}

std::span<const TomlValue> TomlValue::members(std::initializer_list<std::string_view> known) const {
    for (const TomlValue& child : members()) {
        if (std::ranges::find(known, child.key) != known.end()) continue;
        child.refuse(fmt::format("unknown key '{}'{}", child.key, spelling_hint(child.key, known)));
    }
    return children;
}

std::span<const TomlValue> TomlValue::elements() const { return kind == Kind::Array ? children : std::span(this, 1); }

const TomlValue& TomlValue::member(std::string_view name) const {
    const auto found = std::ranges::find(members(), name, &TomlValue::key);
    if (found == members().end()) refuse(fmt::format("'{}' is missing", name));
    return *found;
}

const std::string& TomlValue::text() const {
    if (kind != Kind::String) refuse(fmt::format("'{}' takes text in quotes", key));
    return string;
}

uint64_t TomlValue::count() const {
    if (kind != Kind::Integer || integer < 0) refuse(fmt::format("'{}' takes a whole number of 0 or more", key));
    return static_cast<uint64_t>(integer);
}

size_t TomlValue::choice(std::span<const std::string_view> words) const {
    const auto found = std::ranges::find(words, text());
    if (found == words.end()) refuse(fmt::format("'{}' cannot be '{}'{}", key, string, spelling_hint(string, words)));
    return static_cast<size_t>(found - words.begin());
}

TomlValue read_toml_file(const std::string& path, uint64_t newest_version) {
    const std::string text = read_text_file(path);
    refuse_endless_keys(text, path);
    TomlValue document;
    try {
        document = plain_value(toml::parse(text), "", path, 0);
    } catch (const toml::parse_error& error) {
        fail("{}:{}: not valid TOML: {}", path, error.source().begin.line, error.description());
    }
    for (const TomlValue& member : document.children) {
        if (member.key != "version" || (member.count() >= 1 && member.count() <= newest_version)) continue;
        member.refuse(fmt::format("this unheap reads the format up to version {}, and not version {}", newest_version,
                                  member.integer));
    }
    return document;
}

std::string toml_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\') quoted += '\\';
        quoted += code < 0x20 || code == 0x7F ? fmt::format("\\u{:04X}", code) : std::string(1, letter);
    }
    return quoted + '"';
}

}  // namespace unheap
