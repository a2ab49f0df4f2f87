// A streaming JSON writer. Its output is valid whatever bytes the strings hold.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace unheap {

class Output;

class JsonWriter {
public:
    // The document reaches `output` in pieces, and ends with a line break when its outermost value is closed.
    explicit JsonWriter(Output& output);
    // Appends to `text`.
    explicit JsonWriter(std::string& text);
    ~JsonWriter();

    JsonWriter& key(std::string_view name);
    void begin_object();
    void end_object();
    void begin_array();
    void end_array();

    void null();
    void value(std::string_view text);
    void value(const char* text) { value(std::string_view(text)); }
    void value(bool truth);
    void value(double) = delete;  // It would pass as a truth.
    void value(std::signed_integral auto number) { signed_value(number); }
    void value(std::unsigned_integral auto number) { unsigned_value(number); }
    template <typename T>
    void value(const std::optional<T>& known) {
        known ? value(*known) : null();
    }

    template <typename T>
    void field(std::string_view name, const T& content) {
        key(name).value(content);
    }
    // Null where the text is empty.
    void field_or_null(std::string_view name, std::string_view text);

    // Inside an array: renders items 0 to `count - 1` on all cores and joins them in order. Each item writes any number
    // of whole values to the writer that it is given.
    void elements(size_t count, const std::function<void(JsonWriter&, size_t)>& render);

private:
    struct State;
    void signed_value(int64_t number);
    void unsigned_value(uint64_t number);
    void after_container();

    std::unique_ptr<State> state_;
};

}  // namespace unheap
