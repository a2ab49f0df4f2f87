#include "report/profile_text.h"

#include <algorithm>

#include "analysis/profile/comparison.h"
#include "report/removal.h"
#include "report/text.h"
#include "support/folders.h"
#include "support/output.h"
#include "support/source_files.h"

namespace unheap {
namespace {

double percent_of(uint64_t part, uint64_t whole) {
    return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string bytes_with_margin(const Allocated& allocated) {
    std::string bytes = describe_bytes(allocated.bytes);
    if (allocated.variance == 0) return bytes;
    return fmt::format("{} ±{:.0f}%", bytes, std::max(percent_of(allocated.margin(), allocated.bytes), 1.0));
}

std::string describe_profile_place(const ProfilePlace& place) {
    if (place.line != 0) return fmt::format("{}:{}", short_path(place.file), place.line);
    if (place.token == 0) return "outside managed code";
    const std::string_view assembly = place.assembly.empty() ? "(in memory)" : std::string_view(place.assembly);
    return place.offset ? fmt::format("{} IL_{:04x}", assembly, *place.offset) : std::string(assembly);
}

std::string describe_profiled_object(const ProfileEntry& entry) {
    if (entry.kind == SiteKind::Closure) return "closure";
    const std::string_view type = entry.type_name.empty() ? "an unknown type" : std::string_view(entry.type_name);
    return fmt::format("{}{}{}{}", entry.is_boxed ? "box of " : "", type, entry.via.empty() ? "" : " in ", entry.via);
}

std::string describe_profile_verdict(const ProfileEntry& entry) {
    constexpr std::array<std::string_view, escape_names.size()> escapes = {"local", "escapes", "escape unknown"};
    std::string text;
    if (entry.escape) append(text, ": {}", escapes[static_cast<size_t>(*entry.escape)]);
    if (!entry.escape_reason.empty()) append(text, " ({})", entry.escape_reason);
    if (const std::string words = describe_removal(entry.removal); !words.empty())
        append(text, "{} {}", entry.escape ? ';' : ':', words);
    return text;
}

// The place and the object; then, indented, the method with its verdict and the source line.
void append_profile_line(std::string& text, const ProfileEntry& entry, const SourceFiles* sources,
                         const TextStyle& style) {
    constexpr size_t max_quoted_bytes = 160;
    constexpr std::string_view indent = "        ";
    const ProfilePlace& place = entry.place;
    append(text, "  {} {}\n", style.paint(Style::Bold, describe_profile_place(place) + ":"),
           style.paint(entry.removal && entry.removal->removable ? Style::Green : Style::Yellow,
                       describe_profiled_object(entry)));
    if (place.token == 0) return;
    append(text, "{}{}{}\n", indent,
           style.paint(Style::Cyan, place.name.empty() ? fmt::format("method {:#010x}", place.token) : place.name),
           printable(describe_profile_verdict(entry)));
    const std::string_view source = sources != nullptr ? sources->trimmed_line(place.file, place.line) : "";
    if (source.empty()) return;
    append(text, "{}{} {}{}\n", indent, style.paint(Style::Dim, "|"), printable(source.substr(0, max_quoted_bytes)),
           source.size() > max_quoted_bytes ? "..." : "");
}

// A profile does not tell which types, sizes or paths a line met, so only the first share is certain.
void append_removable_share(std::string& text, const Profile& profile) {
    constexpr std::array<std::string_view, extent_names.size()> limits = {"always", "for some types or sizes",
                                                                          "but for rare paths"};
    const ExtentTotals bytes = profile.removable_bytes();
    if (bytes.sum() == 0) return;
    const auto rounds_to_zero = [&](uint64_t part) { return percent_of(part, profile.total.bytes) <= 0.5; };
    const bool is_certain = rounds_to_zero(bytes.sum() - bytes[Extent::Always]);
    append(text, "{}{:.0f}% of this run's bytes are removable by `unheap optimize`", is_certain ? "" : "Up to ",
           percent_of(bytes.sum(), profile.total.bytes));
    std::string_view separator = ": ";
    for (size_t extent = 0; extent < limits.size() && !is_certain; ++extent) {
        if (rounds_to_zero(bytes.amounts[extent])) continue;
        append(text, "{}{:.0f}% {}", separator, percent_of(bytes.amounts[extent], profile.total.bytes), limits[extent]);
        separator = ", ";
    }
    text += ".\n";
}

void append_profile_heading(std::string& text, const Profile& profile, const TextStyle& style) {
    const std::string bytes = style.paint(Style::Bold, counted(profile.total.bytes, "byte"));
    if (profile.is_sampled) {
        append(text, "Allocated about {} (±{:.1f}%, sampled)", bytes,
               percent_of(profile.total.margin(), profile.total.bytes));
    } else {
        append(text, "Allocated {}", bytes);
    }
    append(text, " in {}", counted(profile.total.count, "object"));
    if (profile.process_count > 1) append(text, ", in {}", counted(profile.process_count, "process", "processes"));
    text += ".\n";
    if (profile.is_sampled && profile.lines.empty())
        text += "One sample stands for about 100 kB: run without --sampled.\n";
    append_removable_share(text, profile);
}

std::string signed_bytes(int64_t growth) {
    return (growth < 0 ? "-" : "+") + describe_bytes(static_cast<uint64_t>(std::abs(growth)));
}

}  // namespace

std::string describe_bytes(uint64_t bytes) {
    constexpr std::array<std::string_view, 6> units = {"kB", "MB", "GB", "TB", "PB", "EB"};
    if (bytes < 1000) return fmt::format("{} B", bytes);
    double amount = static_cast<double>(bytes) / 1000;
    size_t unit = 0;
    for (; amount >= 999.5; ++unit) amount /= 1000;
    return fmt::format("{:.{}f} {}", amount, amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0, units[unit]);
}

void write_profile_text(Output& output, const Profile& profile, size_t top) {
    const TextStyle style = text_style_for(output);
    const SourceFiles sources;
    std::string text;
    append_profile_heading(text, profile, style);
    const std::span<const ProfileEntry> lines = profile.lines;
    const size_t listed = std::min(top, lines.size());
    for (const ProfileEntry& line : lines.first(listed)) {
        append(text, "\n{:5.1f}%  {}, {}", percent_of(line.allocated.bytes, profile.total.bytes),
               bytes_with_margin(line.allocated), counted(line.allocated.count, "object"));
        append_profile_line(text, line, &sources, style);
    }
    Allocated rest;
    for (const ProfileEntry& line : lines.subspan(listed)) rest += line.allocated;
    if (listed < lines.size()) {
        append(text, "\n{:5.1f}%  {} at {}: add --top N or --format json.\n",
               percent_of(rest.bytes, profile.total.bytes), describe_bytes(rest.bytes),
               counted(lines.size() - listed, "more site"));
    }
    output.write(text);
}

void write_comparison_text(Output& output, const Profile& before, const Profile& after, size_t top) {
    const TextStyle style = text_style_for(output);
    const SourceFiles sources;
    const std::vector<LineChange> changes = compare_profiles(before, after);
    const auto growth = static_cast<int64_t>(after.total.bytes - before.total.bytes);
    std::string text =
        fmt::format("Allocated {} before and {} now: {} ({}{:.1f}%).\n", bytes_with_margin(before.total),
                    bytes_with_margin(after.total), style.paint(Style::Bold, signed_bytes(growth)),
                    growth < 0 ? "-" : "+", percent_of(static_cast<uint64_t>(std::abs(growth)), before.total.bytes));
    for (const LineChange& change : std::span(changes).first(std::min(top, changes.size()))) {
        append(text, "\n{}, {} to {}{}",
               style.paint(change.growth() > 0 ? Style::Red : Style::Green, signed_bytes(change.growth())),
               with_commas(change.allocated_before().count), counted(change.allocated_after().count, "object"),
               change.is_within_margin() ? " (within the margin of error)" : "");
        // The source on disk may no longer be that of the earlier run.
        append_profile_line(text, change.latest(), change.after != nullptr ? &sources : nullptr, style);
    }
    if (changes.empty()) text += "No site changed.\n";
    if (changes.size() > top)
        append(text, "\n{} changed too: add --top N.\n", counted(changes.size() - top, "more site"));
    output.write(text);
}

}  // namespace unheap
