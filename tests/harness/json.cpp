#include "harness/json.h"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/writer.h>

#include <algorithm>

#include "support/error.h"

namespace unheap::test {

struct JsonBuilder {
    static Json build(const rapidjson::Value& value) {
        Json json;
        if (value.IsObject()) {
            json.kind_ = Json::Kind::Object;
            for (const auto& member : value.GetObject()) {
                json.keys_.emplace_back(member.name.GetString());
                json.items_.push_back(build(member.value));
            }
        } else if (value.IsArray()) {
            for (const auto& element : value.GetArray()) json.items_.push_back(build(element));
        } else if (value.IsString()) {
            json.kind_ = Json::Kind::String;
            json.text_.assign(value.GetString(), value.GetStringLength());
        } else {
            rapidjson::StringBuffer literal;
            rapidjson::Writer<rapidjson::StringBuffer> writer(literal);
            value.Accept(writer);
            json.kind_ = Json::Kind::Literal;
            json.text_ = literal.GetString();
        }
        return json;
    }
};

Json parse_json(const std::string& text) {
    rapidjson::Document document;
    if (document.Parse<rapidjson::kParseValidateEncodingFlag>(text.c_str()).HasParseError()) {
        fail("invalid JSON: {} At: {}", rapidjson::GetParseError_En(document.GetParseError()),
             text.substr(document.GetErrorOffset(), 200));
    }
    return JsonBuilder::build(document);
}

const Json& Json::operator[](std::string_view key) const {
    const auto found = std::ranges::find(keys_, key);
    if (found == keys_.end()) fail("no member '{}' in {:.600}", key, text());
    return items_[static_cast<size_t>(found - keys_.begin())];
}

const Json& Json::operator[](size_t index) const {
    if (index >= size()) fail("no element {} in {:.600}", index, text());
    return items_[index];
}

bool Json::has(std::string_view key) const { return std::ranges::find(keys_, key) != keys_.end(); }

Json Json::where(std::string_view key, std::string_view wanted) const {
    Json matches;
    for (const Json& item : items_) {
        if (item[key].text() == wanted) matches.items_.push_back(item);
    }
    return matches;
}

Json Json::only(std::string_view key, std::string_view wanted) const {
    const Json matches = where(key, wanted);
    if (matches.size() != 1) fail("{} elements have {} '{}': {:.2000}", matches.size(), key, wanted, matches.text());
    return matches[0];
}

std::string Json::text() const {
    if (kind_ == Kind::Literal || kind_ == Kind::String) return text_;
    std::string listed;
    for (size_t i = 0; i < size(); ++i) {
        if (i != 0) listed += ',';
        if (kind_ == Kind::Object) listed += '"' + keys_[i] + "\":";
        listed += items_[i].kind_ == Kind::String ? '"' + items_[i].text_ + '"' : items_[i].text();
    }
    return kind_ == Kind::Object ? '{' + listed + '}' : '[' + listed + ']';
}

int64_t Json::integer() const {
    if (kind_ != Kind::Literal || text_.find_first_not_of("-0123456789") != std::string::npos) {
        fail("{:.600} is not an integer", text());
    }
    return std::stoll(text_);
}

double Json::number() const {
    if (kind_ != Kind::Literal || text_.find_first_of("0123456789") == std::string::npos) {
        fail("{:.600} is not a number", text());
    }
    return std::stod(text_);
}

bool Json::truth() const {
    if (kind_ != Kind::Literal || (text_ != "true" && text_ != "false")) fail("{:.600} is not a Boolean", text());
    return text_ == "true";
}

}  // namespace unheap::test
