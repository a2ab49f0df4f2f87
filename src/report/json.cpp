#include "report/json.h"

#include <rapidjson/writer.h>

#include <cmath>

#include "report/chunks.h"
#include "report/text.h"
#include "support/output.h"

namespace unheap {
namespace {

bool is_ascii(std::string_view text) {
    unsigned char all_bits = 0;
    for (const char byte : text) all_bits |= static_cast<unsigned char>(byte);
    return all_bits < 0x80;
}

}  // namespace

struct JsonWriter::State {
    Output* output = nullptr;
    std::string* text = nullptr;
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};

    void send(std::string_view piece) const {
        if (output != nullptr) {
            output->write(piece);
        } else {
            *text += piece;
        }
    }
    void flush() {
        send({buffer.GetString(), buffer.GetSize()});
        buffer.Clear();
    }
    void string(std::string_view valid) {
        writer.String(valid.empty() ? "" : valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
    }
};

JsonWriter::JsonWriter(Output& output) : state_(std::make_unique<State>()) { state_->output = &output; }
JsonWriter::JsonWriter(std::string& text) : state_(std::make_unique<State>()) { state_->text = &text; }
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    return *this;
}

void JsonWriter::begin_object() { state_->writer.StartObject(); }
void JsonWriter::begin_array() { state_->writer.StartArray(); }

void JsonWriter::end_object() {
    state_->writer.EndObject();
    after_container();
}

void JsonWriter::end_array() {
    state_->writer.EndArray();
    after_container();
}

void JsonWriter::after_container() {
    constexpr size_t flush_size = size_t{64} * 1024;
    const bool complete = state_->writer.IsComplete();
    if (complete && state_->output != nullptr) state_->buffer.Put('\n');
    if (complete || state_->buffer.GetSize() >= flush_size) state_->flush();
}

void JsonWriter::null() { state_->writer.Null(); }
void JsonWriter::value(bool truth) { state_->writer.Bool(truth); }
void JsonWriter::signed_value(int64_t number) { state_->writer.Int64(number); }
void JsonWriter::unsigned_value(uint64_t number) { state_->writer.Uint64(number); }
void JsonWriter::value(double number) { std::isfinite(number) ? state_->writer.Double(number) : state_->writer.Null(); }
void JsonWriter::value(std::string_view text) {
    is_ascii(text) ? state_->string(text) : state_->string(valid_utf8(text));
}

void JsonWriter::field_or_null(std::string_view name, std::string_view text) {
    key(name);
    text.empty() ? null() : value(text);
}

void JsonWriter::elements(size_t count, const std::function<void(JsonWriter&, size_t)>& render) {
    const auto render_as_array = [&](std::string& text, size_t begin, size_t end) {
        JsonWriter chunk(text);
        chunk.begin_array();
        for (size_t index = begin; index < end; ++index) render(chunk, index);
        chunk.end_array();
    };
    render_chunks(count, render_as_array, [&](std::string_view array) {
        if (array == "[]") return;
        // An empty raw value makes the writer put the comma that is due; the elements then bypass its buffer.
        state_->writer.RawValue("", 0, rapidjson::kObjectType);
        state_->flush();
        state_->send(array.substr(1, array.size() - 2));
    });
}

}  // namespace unheap
