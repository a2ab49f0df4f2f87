#include "report/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/source/generated_code.h"
#include "report/json.h"
#include "report/profile_text.h"
#include "report/sites.h"
#include "report/text.h"
#include "support/output.h"
#include "support/source_files.h"
#include "types/assembly.h"
#include "types/csharp_names.h"
#include "types/names.h"

namespace unheap {
namespace {

constexpr size_t max_other_lines = 3;

std::string where_is(const Place& place) {
    const SourcePosition& position = place.position;
    if (position) return fmt::format("{}:{}:{}", shown_source_path(position.file), position.line, position.column);
    const std::string offset = place.offset ? fmt::format(" IL_{:04x}", *place.offset) : "";
    return fmt::format("{}.dll{}", place.type->assembly->name(), offset);
}

void write_place_fields(JsonWriter& json, const Place& place) {
    const MethodDef* method = place.method;
    json.field("assembly", place.type->assembly->name());
    json.field("type", full_name(*place.type));
    json.field_or_null("method", method != nullptr ? full_name(*method) : "");
    json.field("name", describe_place(place));
    json.field("token", fmt::format("0x{:08x}", (method != nullptr ? method->token : place.type->token).value));
    json.field("offset", place.offset);
    write_source_position(json, place.position);
}

void write_chain(JsonWriter& json, std::span<const ChainStep> chain) {
    json.begin_array();
    for (const ChainStep& step : chain) {
        json.begin_object();
        write_place_fields(json, step.place);
        json.field("step", step.note);
        json.end_object();
    }
    json.end_array();
}

void write_finding(JsonWriter& json, const Finding& finding) {
    json.begin_object();
    json.field("rule", info_of(finding.rule).name);
    json.field("code", info_of(finding.rule).code);
    json.field("severity", name_of(finding.severity));
    write_place_fields(json, finding.place);
    json.field("message", finding.message);
    json.field("bytes", finding.bytes);
    json.field("rank", finding.rank);
    json.field("entry", finding.entry_rank);
    write_standing(json, finding.standing);
    if (finding.standing.measured_bytes != 0) json.field("measured_bytes", finding.standing.measured_bytes);
    if (!finding.guard.empty()) {
        json.field("guard", finding.guard_kind);
        json.field("when", finding.guard);
    }
    write_chain(json.key("chain"), finding.chain);
    json.end_object();
}

// "A -> B -> C"; empty where the chain stays in one method. A long one keeps its two ends.
std::string describe_route(const Finding& finding) {
    constexpr ptrdiff_t kept_first = 2, kept_last = 4;
    std::vector<std::string> names;
    for (const ChainStep& step : finding.chain) {
        if (std::string name = describe_place(step.place); names.empty() || name != names.back())
            names.push_back(std::move(name));
    }
    if (names.size() < 2) return {};
    if (const ptrdiff_t left_out = std::ssize(names) - kept_first - kept_last; left_out > 1) {
        names.erase(names.begin() + kept_first + 1, names.end() - kept_last);
        names[kept_first] = fmt::format("({} more)", left_out);
    }
    return fmt::format("{}", fmt::join(names, " -> "));
}

void append_msbuild_line(std::string& text, const Finding& finding, std::string_view message) {
    const SourcePosition& position = finding.place.position;
    const std::string origin = position ? fmt::format("{}({},{})", position.file, position.line, position.column)
                                        : finding.place.type->assembly->path();
    // MSBuild takes any category but `error` and `warning` for a plain message.
    const std::string_view category = finding.severity == Severity::Note ? "info" : name_of(finding.severity);
    std::string line = fmt::format("{}: {} {}: ", origin, category, info_of(finding.rule).code);
    if (!position) append(line, "In {}: ", describe_place(finding.place));
    append(text, "{} [{}]\n", printable(line.append(message)), info_of(finding.rule).name);
}

void append_msbuild_entry(std::string& text, const FindingEntry& entry, const FindingListing& listing) {
    // A build can silence a rule or make it an error, so each rule of the entry keeps a line.
    std::array<bool, rule_count> has_line{};
    for (const Finding* finding : entry.findings) {
        const bool is_complete = listing.is_complete(finding->severity);
        if (std::exchange(has_line[static_cast<size_t>(finding->rule)], true) && !is_complete) continue;
        std::string message = finding->message;
        if (!is_complete && entry.findings.size() > 1) append(message, " It is one of {}.", describe_entry(entry));
        if (const std::string route = describe_route(*finding); !route.empty())
            append(message, " Call chain: {}.", route);
        append_msbuild_line(text, *finding, message);
    }
}

// The findings on one source line: the costliest of them, their number and their bytes.
struct LineOfEntry {
    const Finding* first;
    size_t count = 0;
    Standing total;
};

// Of all findings but the entry's first, costliest first. One query or expression tree can make hundreds of findings.
std::vector<LineOfEntry> other_lines_of(const FindingEntry& entry) {
    std::vector<LineOfEntry> lines;
    std::map<std::string, size_t> numbers;
    for (const Finding* finding : std::span(entry.findings).subspan(1)) {
        const SourcePosition& position = finding->place.position;
        const std::string key =
            position ? fmt::format("{}:{}", position.file, position.line) : where_is(finding->place);
        const auto [known, added] = numbers.try_emplace(key, lines.size());
        if (added) lines.push_back({finding});
        LineOfEntry& line = lines[known->second];
        ++line.count;
        line.total.expected.bytes += finding->standing.expected.bytes;
        line.total.measured_bytes += finding->standing.measured_bytes;
    }
    std::ranges::stable_sort(lines, ranks_before, &LineOfEntry::total);
    return lines;
}

void append_other_findings(std::string& text, const FindingEntry& entry, const FindingListing& listing,
                           const TextStyle& style) {
    const auto append_line = [&](const Finding& finding, std::string_view words) {
        append(text, "      {} {}\n", style.paint(Style::Dim, where_is(finding.place) + ":"), printable(words));
    };
    append(text, "    {}", style.paint(Style::Bold, describe_entry(entry)));
    if (listing.is_complete(entry.findings.front()->severity) && !listing.is_summary) {
        text += ":\n";
        // A finding that fails a check needs its whole message, which says what the baseline had accepted.
        for (const Finding* finding : std::span(entry.findings).subspan(1)) append_line(*finding, finding->message);
        return;
    }
    const std::vector<LineOfEntry> lines = other_lines_of(entry);
    text += lines.size() > max_other_lines ? "; the next costliest:\n" : ":\n";
    for (const LineOfEntry& line : std::span(lines).first(std::min(lines.size(), max_other_lines))) {
        const std::string more = line.count > 1 ? fmt::format(", and {} more", with_commas(line.count - 1)) : "";
        append_line(*line.first, line.first->chain.back().note + more);
    }
}

}  // namespace

std::string describe_place(const Place& place) {
    if (place.method != nullptr) return user_name(*place.method);
    return place.field != nullptr ? user_name(*place.field) : csharp_name(*place.type);
}

std::string describe_entry_cost(const FindingEntry& entry) {
    if (entry.total.measured_bytes != 0) return describe_bytes(entry.total.measured_bytes) + " measured";
    return describe_expected(entry.total.expected);
}

std::string describe_entry(const FindingEntry& entry) {
    const MethodDef& head = *entry.findings.front()->entry;
    const std::string name = user_name(head);
    const MethodDef* move_next = move_next_of(head);
    const bool reaches_further = std::ranges::any_of(entry.findings, [&](const Finding* finding) {
        return finding->place.method != move_next && !describe_place(finding->place).ends_with(name);
    });
    return fmt::format("{} in {}{}, {}", counted(entry.findings.size(), "finding"), name,
                       reaches_further ? " and what it calls" : "", describe_entry_cost(entry));
}

void append_entry(std::string& text, const FindingEntry& entry, const FindingListing& listing,
                  const SourceFiles& sources, const TextStyle& style) {
    const Finding& finding = *entry.findings.front();
    constexpr std::array<Style, severity_names.size()> colours = {Style::Dim, Style::Blue, Style::Yellow, Style::Red};
    const RuleInfo& rule = info_of(finding.rule);
    const SourcePosition& position = finding.place.position;
    append(text, "\n{} {} {}\n", style.paint(Style::Bold, where_is(finding.place) + ":"),
           style.paint(colours[static_cast<size_t>(finding.severity)],
                       fmt::format("{} {} {}", name_of(finding.severity), rule.code, rule.name)),
           style.paint(Style::Cyan, "in " + describe_place(finding.place)));
    append(text, "    {}\n", printable(finding.message));
    const std::string_view source = finding.place.offset ? sources.trimmed_line(position.file, position.line) : "";
    if (source.size() > 1) append_quoted_source(text, source, style);
    if (finding.entry != nullptr && !listing.is_complete(finding.severity)) {
        if (const std::string route = describe_route(finding); !route.empty())
            append(text, "      {}\n", style.paint(Style::Dim, route));
    } else if (finding.chain.size() > 1) {
        for (const ChainStep& step : finding.chain) {
            append(text, "      {} {}: {}\n", style.paint(Style::Dim, where_is(step.place) + ":"),
                   printable(describe_place(step.place)), printable(step.note));
        }
    }
    if (entry.findings.size() > 1) {
        append_other_findings(text, entry, listing, style);
    } else if (const std::string cost = describe_entry_cost(entry); !cost.empty()) {
        append(text, "    {}\n", style.paint(Style::Bold, cost));
    }
}

std::string count_by_severity(std::span<const Finding> findings) {
    std::string text;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        const auto count = static_cast<uint64_t>(std::ranges::count(findings, severity, &Finding::severity));
        if (count != 0) append(text, "{}{}", text.empty() ? "" : ", ", counted(count, name_of(severity)));
    }
    return text.empty() ? "no findings" : text;
}

void write_findings(JsonWriter& json, std::span<const Finding> findings) {
    json.begin_array();
    json.elements(findings.size(), [&](JsonWriter& part, size_t number) { write_finding(part, findings[number]); });
    json.end_array();
}

void write_findings_text(Output& output, std::span<const Finding> findings, std::string_view summary,
                         const FindingListing& listing, std::span<const Finding> assumptions) {
    const TextStyle style = text_style_for(output);
    const SourceFiles sources;
    const ListedFindings listed = list_findings(findings, listing);
    write_in_order(output, listed.entries.size(), [&](std::string& text, size_t number) {
        const size_t start = text.size();
        append_entry(text, listed.entries[number], listing, sources, style);
        if (number == 0) text.erase(start, 1);
    });
    if (const std::string rest = describe_unlisted(listed); !rest.empty())
        output.write(fmt::format("\nNot listed: {}. Add --all.\n", rest));
    std::string text = findings.empty() ? "" : "\n";
    if (!assumptions.empty()) text += style.paint(Style::Bold, "The contracts that hold assume that:") + "\n";
    for (const AssumptionGroup& group : group_assumptions(assumptions)) {
        append(text, "  {} {}\n", style.paint(Style::Dim, where_is(place_of_assumption(group)) + ":"),
               printable(describe_assumption(group)));
    }
    output.write(fmt::format("{}{}{}\n", text, assumptions.empty() ? "" : "\n", printable(summary)));
}

void write_findings_json(Output& output, std::span<const Finding> findings, std::span<const Finding> assumptions) {
    JsonWriter json(output);
    json.begin_object();
    write_findings(json.key("findings"), findings);
    if (!assumptions.empty()) {
        json.key("assumptions").begin_array();
        for (const Finding& assumption : assumptions) {
            json.begin_object();
            write_place_fields(json, assumption.place);
            json.field("assumption", assumption.subject);
            write_chain(json.key("chain"), assumption.chain);
            json.end_object();
        }
        json.end_array();
    }
    json.end_object();
}

void write_findings_msbuild(Output& output, std::span<const Finding> findings, const FindingListing& listing,
                            std::span<const Finding> assumptions) {
    const ListedFindings listed = list_findings(findings, listing);
    write_in_order(output, listed.entries.size(), [&](std::string& text, size_t number) {
        append_msbuild_entry(text, listed.entries[number], listing);
    });
    std::string text;
    for (const auto& [kind, rest] : listed.unlisted) {
        append_msbuild_line(
            text, *rest.first,
            fmt::format(
                "This is the first of {} that cost less and are not listed. `unheap scan --rule {}` lists them.",
                counted(rest.second, fmt::format("more {}", name_of(kind.first))), info_of(kind.second).name));
    }
    for (const AssumptionGroup& group : group_assumptions(assumptions)) {
        append_msbuild_line(text,
                            {.rule = Rule::NoAlloc, .place = place_of_assumption(group), .severity = Severity::Note},
                            fmt::format("It is assumed that {}.", describe_assumption(group)));
    }
    output.write(text);
}

}  // namespace unheap
