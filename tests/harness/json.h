#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace unheap::test {

// A parsed JSON value. Asking for what is not there fails the test, with the value in the message.
class Json {
public:
    const Json& operator[](std::string_view key) const;
    const Json& operator[](size_t index) const;
    bool has(std::string_view key) const;
    const std::vector<std::string>& keys() const { return keys_; }

    // The elements of an array, or the values of an object.
    size_t size() const { return items_.size(); }
    auto begin() const { return items_.begin(); }
    auto end() const { return items_.end(); }
    // The elements whose member `key` has this `text()`; and the only one that has.
    Json where(std::string_view key, std::string_view wanted) const;
    Json only(std::string_view key, std::string_view wanted) const;

    bool is_null() const { return kind_ == Kind::Literal && text_ == "null"; }
    // A string's contents; any other value as JSON: "24", "null", "true".
    std::string text() const;
    int64_t integer() const;
    double number() const;
    bool truth() const;

private:
    friend struct JsonBuilder;
    enum class Kind : uint8_t { Literal, String, Array, Object };

    Kind kind_ = Kind::Array;
    std::string text_;
    std::vector<std::string> keys_;
    std::vector<Json> items_;
};

// Fails for invalid JSON, invalid UTF-8 included.
Json parse_json(const std::string& text);

}  // namespace unheap::test
