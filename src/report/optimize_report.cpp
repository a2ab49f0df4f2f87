#include "report/optimize_report.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "analysis/sites/find_sites.h"
#include "analysis/sites/ranking.h"
#include "analysis/source/generated_code.h"
#include "ir/import.h"
#include "report/json.h"
#include "report/removal.h"
#include "report/sites.h"
#include "report/text.h"
#include "support/output.h"
#include "support/parallel.h"
#include "types/assembly.h"
#include "types/names.h"

namespace unheap {
namespace {

using OptimizedEntry = OptimizeReport::Entry;
using OptimizedPart = OptimizeReport::Part;

std::pair<Token, uint32_t> place_of_entry(const OptimizedEntry& entry) {
    return {entry.site.method->token, entry.site.offset};
}

// A model stands for the framework method that the user called, and has no name that the user would know.
const MethodDef* maker_of(const transform::Outcome& outcome, const ir::Body& original) {
    // An added helper holds the user's own code.
    if (outcome.made_in == nullptr || !outcome.made_in->token) return nullptr;
    if (!outcome.made_in->assembly().is_support_library()) return outcome.made_in;
    for (const ir::Instruction& call : original.instructions) {
        if (call.offset == outcome.offset && call.is_call()) return call.method->def;
    }
    return outcome.made_in;
}

// `entries` are of one method.
void describe_outcomes(std::span<const transform::Outcome> outcomes, std::span<OptimizedEntry> entries) {
    const MethodDef& method = *outcomes.front().method;
    std::vector<Site> sites;
    const ir::Body body = ir::import_body(method.self);
    find_sites(body, sites);
    std::ranges::stable_sort(sites, {}, &Site::offset);
    const SourceMap lines(method);
    for (size_t at = 0; at < outcomes.size(); ++at) {
        const transform::Outcome& outcome = outcomes[at];
        const auto own = std::ranges::equal_range(sites, outcome.offset, {}, &Site::offset);
        Site site{.method = &method,
                  .offset = outcome.offset,
                  .kind = SiteKind::Call,
                  .allocated_in = maker_of(outcome, body)};
        if (outcome.made_in == nullptr && !own.empty()) site = own.front();
        if (outcome.type != nullptr) site.type = outcome.type;
        if (outcome.bytes) site.bytes = outcome.bytes;
        site.position = lines.at(outcome.offset);
        entries[at] = {site, outcome.pass, outcome.reason, {outcome.removed(), outcome.extent, outcome.condition}};
    }
}

std::string_view why_no_pass_applied(const Site& site) {
    if (site.kind == SiteKind::Call) return "it happens in code that is not among the inputs";
    if (site.escape == Escape::Escapes) return "it can outlive the call";
    return site.escape == Escape::Unknown ? "it reaches code that cannot be seen" : "no pass handles this use of it";
}

void add_untouched_sites(const Scanner& scanner, std::span<const OptimizedEntry> told, OptimizedPart& part) {
    const Assembly& assembly = *part.result->assembly;
    const ScanHooks hooks{.wanted = [&](const MethodDef& method) { return &method.assembly() == &assembly; }};
    for (const Site& site : scanner.scan(hooks).sites) {
        // A call that allocates only now and then, as when a list grows.
        if (site.kind == SiteKind::Call && !site.detail.empty()) continue;
        const OptimizedEntry entry{site, {}, why_no_pass_applied(site)};
        if (is_recurring(site) && !std::ranges::binary_search(told, place_of_entry(entry), {}, place_of_entry)) {
            part.left.push_back(entry);
        }
    }
    std::ranges::stable_sort(part.left, {}, place_of_entry);
}

void append_optimized_entry(std::string& text, const OptimizedEntry& entry, const TextStyle& style) {
    const Site& site = entry.site;
    const bool removed = entry.reason.empty(), moved = removed && entry.removal.extent == Extent::Moved;
    append(text, "{}: {} {}", style.paint(Style::Bold, describe_position(*site.method, site.offset, site.position)),
           style.paint(removed ? Style::Green : Style::Yellow, moved     ? "moved"
                                                               : removed ? "removed"
                                                                         : "left"),
           printable(describe_allocation(site)));
    if (site.bytes) append(text, " ({})", counted(*site.bytes, "byte"));
    append(text, " in {}", printable(user_name(*site.method)));
    if (moved) text += " to a rare path";
    if (removed && !entry.removal.condition.empty()) append(text, ", only for {}", printable(entry.removal.condition));
    if (!removed) append(text, ": {}", printable(entry.reason));
    if (!entry.pass.empty()) append(text, " {}", style.paint(Style::Dim, fmt::format("[{}]", entry.pass)));
    text += '\n';
}

void append_commonest_reasons(std::string& text, const OptimizeReport& report) {
    std::map<std::string_view, size_t> counts;
    for (const OptimizedPart& part : report.assemblies) {
        for (const OptimizedEntry& entry : part.left) ++counts[entry.reason];
    }
    if (counts.empty()) return;
    std::vector<std::pair<std::string_view, size_t>> reasons(counts.begin(), counts.end());
    std::ranges::stable_sort(reasons, std::greater{}, [](const auto& reason) { return reason.second; });
    text += "Left, by reason:\n";
    for (const auto& [reason, count] : reasons) append(text, "{:>9}  {}\n", with_commas(count), printable(reason));
    text += '\n';
}

ExtentTotals count_removed(const OptimizeReport& report) {
    ExtentTotals totals;
    for (const OptimizedPart& part : report.assemblies) {
        for (const OptimizedEntry& entry : part.removed) ++totals[entry.removal.extent];
    }
    return totals;
}

void append_optimize_summary(std::string& text, const OptimizeReport& report) {
    const ExtentTotals sites = count_removed(report);
    size_t methods = 0, assemblies = 0;
    for (const OptimizedPart& part : report.assemblies) {
        methods += part.result->rewritten.size();
        assemblies += part.result->rewritten.empty() ? 0 : 1;
    }
    if (sites.sum() == 0) {
        text += "Found nothing to remove.";
    } else {
        const RemovalVerbs verbs =
            report.is_dry_run ? RemovalVerbs{"remove", "move"} : RemovalVerbs{"removed", "moved"};
        std::string what = (report.is_dry_run ? "would " : "") + describe_extent_totals(sites, verbs, "allocation");
        what.front() = static_cast<char>(std::toupper(what.front()));
        append(text, "{}{} {} in {}.", what, sites[Extent::Always] == sites.sum() ? " from" : ", changing",
               counted(methods, "method"), counted(assemblies, "assembly", "assemblies"));
    }
    text += report.is_dry_run ? " Wrote nothing." : fmt::format(" Wrote {}.", printable(report.folder));
    text += report.says_why_not ? "\n" : " --why-not lists what is left.\n";
}

void write_optimized_entry(JsonWriter& json, const OptimizedEntry& entry) {
    json.begin_object();
    write_site_identity(json, entry.site);
    json.field_or_null("pass", entry.pass);
    entry.reason.empty() ? write_extent(json, entry.removal) : json.field("reason", entry.reason);
    json.end_object();
}

void write_optimized_entries(JsonWriter& json, const OptimizeReport& report,
                             std::vector<OptimizedEntry> OptimizedPart::* list) {
    json.begin_array();
    for (const OptimizedPart& part : report.assemblies) {
        const std::vector<OptimizedEntry>& entries = part.*list;
        json.elements(entries.size(), [&](JsonWriter& item, size_t at) { write_optimized_entry(item, entries[at]); });
    }
    json.end_array();
}

void write_optimized_assembly(JsonWriter& json, const OptimizedPart& part) {
    const transform::OptimizedAssembly& result = *part.result;
    json.begin_object();
    json.field("assembly", result.assembly->name());
    json.field("path", result.assembly->path());
    json.field_or_null("output", part.destination);
    json.field("rewritten_methods", result.rewritten.size());
    json.field("added_types", result.edits.types.size());
    json.field_or_null("left_alone", result.left_alone);
    json.key("faults").begin_array();
    for (const transform::Fault& fault : result.faults) {
        json.begin_object();
        json.field("method", full_name(*fault.method));
        json.field("message", fault.message);
        json.end_object();
    }
    json.end_array();
    json.end_object();
}

}  // namespace

OptimizeReport::Part describe_optimized(const transform::OptimizedAssembly& result, const Scanner& scanner,
                                        bool why_not) {
    std::vector<transform::Outcome> outcomes = result.outcomes;
    if (!why_not) std::erase_if(outcomes, [](const transform::Outcome& outcome) { return !outcome.removed(); });
    std::vector<size_t> starts;
    for (size_t at = 0; at < outcomes.size(); ++at) {
        if (at == 0 || outcomes[at].method != outcomes[at - 1].method) starts.push_back(at);
    }
    starts.push_back(outcomes.size());
    std::vector<OptimizedEntry> entries(outcomes.size());
    parallel_for(starts.size() - 1, [&](size_t run) {
        const size_t first = starts[run], count = starts[run + 1] - first;
        describe_outcomes(std::span(outcomes).subspan(first, count), std::span(entries).subspan(first, count));
    });

    OptimizedPart part{&result};
    for (const OptimizedEntry& entry : entries) (entry.reason.empty() ? part.removed : part.left).push_back(entry);
    if (why_not && result.left_alone.empty()) add_untouched_sites(scanner, entries, part);
    return part;
}

void write_optimize_text(Output& output, const OptimizeReport& report) {
    const TextStyle style = text_style_for(output);
    for (const auto list : {&OptimizedPart::removed, &OptimizedPart::left}) {
        bool listed_any = false;
        for (const OptimizedPart& part : report.assemblies) {
            const std::vector<OptimizedEntry>& entries = part.*list;
            write_in_order(output, entries.size(),
                           [&](std::string& text, size_t at) { append_optimized_entry(text, entries[at], style); });
            listed_any |= !entries.empty();
        }
        if (listed_any) output.write("\n");
    }
    std::string text;
    append_commonest_reasons(text, report);
    append_optimize_summary(text, report);
    output.write(text);
}

void write_optimize_json(Output& output, const OptimizeReport& report) {
    JsonWriter json(output);
    json.begin_object();
    json.key("assemblies").begin_array();
    for (const OptimizedPart& part : report.assemblies) write_optimized_assembly(json, part);
    json.end_array();
    write_extent_totals(json.key("totals"), count_removed(report));
    write_optimized_entries(json.key("removed"), report, &OptimizedPart::removed);
    if (report.says_why_not) write_optimized_entries(json.key("left"), report, &OptimizedPart::left);
    json.end_object();
}

}  // namespace unheap
