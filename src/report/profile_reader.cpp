#include <rapidjson/document.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <charconv>

#include "report/profile_json.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace unheap {
namespace {

// An object of a saved profile. A member of the wrong kind fails with the file's name.
class SavedObject {
public:
    SavedObject(const rapidjson::Value& value, const std::string& path) : value_(value), path_(path) {
        if (!value.IsObject()) fail("{}: damaged profile: an entry is not an object", path);
    }

    [[noreturn]] void damaged(std::string_view key) const {
        fail("{}: damaged profile: \"{}\" is missing or has a wrong value", path_, key);
    }

    const rapidjson::Value& member(const char* key, bool (rapidjson::Value::*is_right)() const) const {
        const auto found = value_.FindMember(key);
        if (found == value_.MemberEnd() || !(found->value.*is_right)()) damaged(key);
        return found->value;
    }
    bool is_null(const char* key) const { return !value_.HasMember(key) || value_[key].IsNull(); }

    std::string text(const char* key) const {
        if (is_null(key)) return {};
        const rapidjson::Value& value = member(key, &rapidjson::Value::IsString);
        return {value.GetString(), value.GetStringLength()};
    }
    uint64_t number(const char* key) const {
        const int64_t value = member(key, &rapidjson::Value::IsInt64).GetInt64();
        if (value < 0) damaged(key);
        return static_cast<uint64_t>(value);
    }
    std::optional<uint32_t> small_number(const char* key) const {
        return is_null(key) ? std::nullopt : std::optional(member(key, &rapidjson::Value::IsUint).GetUint());
    }
    bool truth(const char* key) const { return member(key, &rapidjson::Value::IsBool).GetBool(); }
    rapidjson::Value::ConstArray array(const char* key) const {
        return member(key, &rapidjson::Value::IsArray).GetArray();
    }

    template <typename Choice>
    std::optional<Choice> choice(const char* key, std::span<const std::string_view> names) const {
        if (is_null(key)) return std::nullopt;
        const auto found = std::ranges::find(names, text(key));
        if (found == names.end()) damaged(key);
        return static_cast<Choice>(found - names.begin());
    }

    template <typename Read>
    auto list(const char* key, Read read) const {
        std::vector<decltype(read(*this))> items;
        for (const rapidjson::Value& item : array(key)) items.push_back(read(SavedObject(item, path_)));
        return items;
    }

private:
    const rapidjson::Value& value_;
    const std::string& path_;
};

uint32_t read_saved_token(const SavedObject& object) {
    const std::string text = object.text("token");
    if (text.empty()) return 0;
    uint32_t token = 0;
    const char* end = text.data() + text.size();
    if (!text.starts_with("0x") || std::from_chars(text.data() + 2, end, token, 16).ptr != end) object.damaged("token");
    return token;
}

ProfilePlace read_saved_place(const SavedObject& object) {
    return {.assembly = object.text("assembly"),
            .method = object.text("method"),
            .token = read_saved_token(object),
            .offset = object.small_number("offset"),
            .build = object.text("build"),
            .name = object.text("name"),
            .file = object.text("file"),
            .line = object.small_number("line").value_or(0),
            .is_framework = object.truth("framework")};
}

Allocated read_saved_amount(const SavedObject& object, const std::string& prefix = "") {
    return Allocated::with_margin(object.number((prefix + "count").c_str()), object.number((prefix + "bytes").c_str()),
                                  object.number((prefix + "margin").c_str()));
}

// A profile that an earlier release saved has no `extent`.
std::optional<Removal> read_saved_removal(const SavedObject& object) {
    if (object.is_null("removable")) return std::nullopt;
    return Removal{object.truth("removable"), object.choice<Extent>("extent", extent_names).value_or(Extent::Always),
                   object.text("condition")};
}

ProfileEntry read_saved_entry(const SavedObject& object) {
    return {.place = read_saved_place(object),
            .type = object.text("type"),
            .type_name = object.text("type_name"),
            .via = object.text("via"),
            .is_boxed = object.truth("boxed"),
            .allocated = read_saved_amount(object),
            .kind = object.choice<SiteKind>("kind", site_kind_names),
            .escape = object.choice<Escape>("escape", escape_names),
            .escape_reason = object.text("escape_reason"),
            .removal = read_saved_removal(object)};
}

ProfileStack read_saved_stack(const SavedObject& object, size_t frame_count) {
    ProfileStack stack{{}, object.text("type"), object.text("type_name"), read_saved_amount(object)};
    for (const rapidjson::Value& frame : object.array("frames")) {
        if (!frame.IsUint() || frame.GetUint() >= frame_count) object.damaged("frames");
        stack.frames.push_back(frame.GetUint());
    }
    return stack;
}

Profile read_saved_profile(const SavedObject& root) {
    Profile profile{.status = root.member("status", &rapidjson::Value::IsInt).GetInt(),
                    .is_sampled = root.truth("sampled"),
                    .process_count = root.number("processes"),
                    .total = read_saved_amount(root, "total_"),
                    .sites = root.list("sites", read_saved_entry),
                    .lines = root.list("lines", read_saved_entry),
                    .frames = root.list("frames", read_saved_place)};
    for (const rapidjson::Value& word : root.array("command")) {
        if (!word.IsString()) root.damaged("command");
        profile.command.emplace_back(word.GetString(), word.GetStringLength());
    }
    profile.stacks =
        root.list("stacks", [&](const SavedObject& stack) { return read_saved_stack(stack, profile.frames.size()); });
    return profile;
}

}  // namespace

Profile read_profile_json(const std::string& path) {
    const auto file = MappedFile::open(path);
    const std::string_view text = file->bytes().text();
    rapidjson::MemoryStream bytes(text.data(), text.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> stream(bytes);
    rapidjson::Document document;
    document.ParseStream<rapidjson::kParseIterativeFlag, rapidjson::AutoUTF<unsigned>>(stream);
    if (document.HasParseError()) {
        fail("{}: is not a saved profile, or is cut off: at byte {}: {}", path, document.GetErrorOffset(),
             rapidjson::GetParseError_En(document.GetParseError()));
    }
    if (!document.IsObject() || SavedObject(document, path).text("format") != profile_format_name) {
        fail("{}: is not a profile that `unheap profile --save` wrote", path);
    }
    const SavedObject root(document, path);
    if (root.number("version") != profile_format_version) {
        fail("{}: is a profile of version {}, and this unheap reads version {}", path, root.number("version"),
             profile_format_version);
    }
    return read_saved_profile(root);
}

}  // namespace unheap
