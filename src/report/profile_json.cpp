#include "report/profile_json.h"

#include <map>

#include "report/json.h"
#include "report/removal.h"
#include "support/error.h"

namespace unheap {
namespace {

void write_profile_place(JsonWriter& json, const ProfilePlace& place) {
    json.field_or_null("assembly", place.assembly);
    json.field_or_null("method", place.method);
    json.field_or_null("token", place.token == 0 ? "" : fmt::format("{:#010x}", place.token));
    json.field("offset", place.offset);
    json.field_or_null("file", place.file);
    json.field("line", place.line == 0 ? std::nullopt : std::optional(place.line));
    json.field_or_null("name", place.name);
    json.field_or_null("build", place.build);
    json.field("framework", place.is_framework);
}

void write_allocated(JsonWriter& json, const Allocated& allocated, std::string_view prefix = "") {
    json.field(fmt::format("{}count", prefix), allocated.count);
    json.field(fmt::format("{}bytes", prefix), allocated.bytes);
    json.field(fmt::format("{}margin", prefix), allocated.margin());
}

void write_entry_subject(JsonWriter& json, const ProfileEntry& entry) {
    write_profile_place(json, entry.place);
    json.field_or_null("type", entry.type);
    json.field_or_null("type_name", entry.type_name);
    json.field("boxed", entry.is_boxed);
    json.field_or_null("via", entry.via);
}

void write_profile_entries(JsonWriter& list, std::span<const ProfileEntry> entries) {
    list.begin_array();
    list.elements(entries.size(), [&](JsonWriter& json, size_t index) {
        const ProfileEntry& entry = entries[index];
        json.begin_object();
        write_entry_subject(json, entry);
        write_allocated(json, entry.allocated);
        json.field_or_null("kind", entry.kind ? name_of(*entry.kind) : "");
        json.field_or_null("escape", entry.escape ? name_of(*entry.escape) : "");
        json.field_or_null("escape_reason", entry.escape_reason);
        write_removal(json, entry.removal);
        json.end_object();
    });
    list.end_array();
}

void write_profile_stacks(JsonWriter& json, const Profile& profile) {
    json.key("frames").begin_array();
    for (const ProfilePlace& frame : profile.frames) {
        json.begin_object();
        write_profile_place(json, frame);
        json.end_object();
    }
    json.end_array();
    json.key("stacks").begin_array();
    for (const ProfileStack& stack : profile.stacks) {
        json.begin_object();
        json.key("frames").begin_array();
        for (const uint32_t frame : stack.frames) json.value(frame);
        json.end_array();
        json.field_or_null("type", stack.type);
        json.field_or_null("type_name", stack.type_name);
        write_allocated(json, stack.allocated);
        json.end_object();
    }
    json.end_array();
}

// The profile's own frames, and after them one for each type, which ends the stacks that allocate it.
std::map<std::string_view, size_t> write_speedscope_frames(JsonWriter& json, const Profile& profile) {
    json.begin_array();
    for (const ProfilePlace& frame : profile.frames) {
        json.begin_object();
        const std::string_view name = frame.name.empty() ? "(runtime)" : std::string_view(frame.name);
        json.field("name", frame.line == 0 ? std::string(name) : fmt::format("{}:{}", name, frame.line));
        if (frame.line != 0) {
            json.field("file", frame.file);
            json.field("line", frame.line);
        }
        json.end_object();
    }
    std::map<std::string_view, size_t> type_frames;
    for (const ProfileStack& stack : profile.stacks) {
        if (!type_frames.try_emplace(stack.type_name, profile.frames.size() + type_frames.size()).second) continue;
        json.begin_object();
        json.field("name", fmt::format("new {}", stack.type_name));
        json.end_object();
    }
    json.end_array();
    return type_frames;
}

}  // namespace

void write_profile_json(JsonWriter& json, const Profile& profile) {
    json.begin_object();
    json.field("format", profile_format_name);
    json.field("version", profile_format_version);
    json.key("command").begin_array();
    for (const std::string& word : profile.command) json.value(word);
    json.end_array();
    json.field("status", profile.status);
    json.field("sampled", profile.is_sampled);
    json.field("processes", profile.process_count);
    write_allocated(json, profile.total, "total_");
    json.field("removable_bytes", profile.removable_bytes().sum());
    write_extent_totals(json.key("removable_bytes_by_extent"), profile.removable_bytes());
    write_profile_entries(json.key("sites"), profile.sites);
    write_profile_entries(json.key("lines"), profile.lines);
    write_profile_stacks(json, profile);
    json.end_object();
}

void write_comparison_json(Output& output, const Profile& before, const Profile& after) {
    JsonWriter json(output);
    json.begin_object();
    write_allocated(json, before.total, "before_");
    write_allocated(json, after.total, "after_");
    json.key("changes").begin_array();
    for (const LineChange& change : compare_profiles(before, after)) {
        json.begin_object();
        write_entry_subject(json, change.latest());
        write_allocated(json, change.allocated_before(), "before_");
        write_allocated(json, change.allocated_after(), "after_");
        json.field("within_margin", change.is_within_margin());
        json.end_object();
    }
    json.end_array();
    json.end_object();
}

void write_speedscope(Output& output, const Profile& profile) {
    JsonWriter json(output);
    json.begin_object();
    json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
    json.field("exporter", "unheap");
    json.key("shared").begin_object();
    const std::map<std::string_view, size_t> type_frames = write_speedscope_frames(json.key("frames"), profile);
    json.end_object();

    json.key("profiles").begin_array();
    json.begin_object();
    json.field("type", "sampled");
    json.field("name", "Allocated bytes");
    json.field("unit", "bytes");
    json.field("startValue", 0);
    json.field("endValue", profile.total.bytes);
    json.key("samples").begin_array();
    for (const ProfileStack& stack : profile.stacks) {
        json.begin_array();
        for (const uint32_t frame : stack.frames) json.value(frame);
        json.value(type_frames.at(stack.type_name));
        json.end_array();
    }
    json.end_array();
    json.key("weights").begin_array();
    for (const ProfileStack& stack : profile.stacks) json.value(stack.allocated.bytes);
    json.end_array();
    json.end_object();
    json.end_array();
    json.end_object();
}

}  // namespace unheap
