#include "report/measure_report.h"

#include "report/json.h"
#include "report/text.h"
#include "support/output.h"
#include "types/assembly.h"
#include "types/csharp_names.h"
#include "types/names.h"

namespace unheap {
namespace {

constexpr std::array<std::string_view, 4> measured_tier_keys = {"first", "optimized", "steady", "mono"};
constexpr std::array<std::string_view, 4> measured_tier_labels = {"first tier", "optimized", "steady, with PGO",
                                                                  "Mono"};

std::string describe_byte_range(uint64_t least, std::optional<uint64_t> most) {
    if (!most) return fmt::format("{} or more", with_commas(least));
    return least == *most ? with_commas(least) : fmt::format("{} to {}", with_commas(least), with_commas(*most));
}

std::string describe_reading(const Reading& reading) {
    return reading.problem.empty() ? describe_byte_range(reading.least, reading.most) : "failed";
}

void append_measured_method(std::string& text, const MeasuredMethod& measured, const TextStyle& style) {
    append(text, "{} on {}\n", style.paint(Style::Bold, csharp_signature(*measured.method)),
           printable(measured.runtime));
    if (const Reading* failure = measured.failure()) {
        append(text, "  {}\n", style.paint(Style::Red, failure->problem));
        return;
    }
    constexpr const char* row = "  {:18}{:>16}{:>18}";
    std::string heading = fmt::format(row, "bytes per call", "measured", "predicted");
    if (measured.tiers.front().after_optimize) append(heading, "{:>18}", "after optimize");
    append(text, "{}\n", style.paint(Style::Dim, heading));
    std::string remarks;
    for (const TierReading& tier : measured.tiers) {
        append(text, row, measured_tier_labels[static_cast<size_t>(tier.tier)], describe_reading(tier.reading),
               tier.predicted ? describe_byte_range(tier.predicted->min, tier.predicted->max) : "-");
        if (tier.after_optimize) append(text, "{:>18}", describe_reading(*tier.after_optimize));
        text += '\n';
        if (!tier.reading.is_settled) remarks += "  Its calls are too slow to reach the steady state here.\n";
        if (tier.after_optimize && !tier.after_optimize->problem.empty()) {
            append(remarks, "  After optimize it {}\n", printable(tier.after_optimize->problem));
        }
    }
    text += remarks;
}

void write_reading_fields(JsonWriter& json, const Reading& reading) {
    const auto known = [&](uint64_t bytes) { return reading.problem.empty() ? std::optional(bytes) : std::nullopt; };
    json.field("bytes", known(reading.least));
    json.field("most_bytes", known(reading.most));
    json.field("settled", reading.is_settled);
    json.field_or_null("error", reading.problem);
}

void write_tier_reading(JsonWriter& json, const TierReading& tier) {
    json.key(measured_tier_keys[static_cast<size_t>(tier.tier)]).begin_object();
    write_reading_fields(json, tier.reading);
    json.field("min_bytes", tier.predicted ? std::optional(tier.predicted->min) : std::nullopt);
    json.field("max_bytes", tier.predicted ? tier.predicted->max : std::nullopt);
    if (tier.after_optimize) {
        json.key("after_optimize").begin_object();
        write_reading_fields(json, *tier.after_optimize);
        json.end_object();
    }
    json.end_object();
}

}  // namespace

const Reading* MeasuredMethod::failure() const {
    for (const TierReading& tier : tiers) {
        if (!tier.reading.problem.empty()) return &tier.reading;
    }
    return nullptr;
}

void write_measure_text(Output& output, std::span<const MeasuredMethod> methods) {
    const TextStyle style = text_style_for(output);
    std::string text;
    for (const MeasuredMethod& method : methods) {
        if (!text.empty()) text += '\n';
        append_measured_method(text, method, style);
    }
    output.write(text);
}

void write_measure_json(Output& output, std::span<const MeasuredMethod> methods) {
    JsonWriter json(output);
    json.begin_object();
    json.key("methods").begin_array();
    for (const MeasuredMethod& measured : methods) {
        const MethodDef& method = *measured.method;
        json.begin_object();
        json.field("assembly", method.assembly().name());
        json.field("method", full_name(method));
        json.key("parameters").begin_array();
        for (const Type* type : signature_of(method.self).parameters) json.value(full_name(type, &method));
        json.end_array();
        json.field("token", fmt::format("{:#010x}", method.token.value));
        json.field("runtime", measured.runtime);
        json.field_or_null("error", measured.failure() != nullptr ? measured.failure()->problem : "");
        json.key("tiers").begin_object();
        for (const TierReading& tier : measured.tiers) write_tier_reading(json, tier);
        json.end_object();
        json.end_object();
    }
    json.end_array();
    json.end_object();
}

}  // namespace unheap
