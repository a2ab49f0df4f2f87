#include "rules/policy/baseline.h"

#include <utf8.h>

#include <algorithm>

#include "analysis/generated_code.h"
#include "rules/policy/toml_file.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/csharp_names.h"

namespace unheap {
namespace {

// Drops the serial numbers from names such as <>f__AnonymousType3 and <Run>d__7.
std::string stable_text(std::string_view text) {
    std::string stable;
    bool generated = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const bool starts_serial = text[at] == '@' || (text[at] == '>' && text.substr(at + 1).find("__") == 1);
        generated = starts_serial || (generated && std::string_view(" ,.<").find(text[at]) == std::string_view::npos);
        if (!generated || text[at] < '0' || text[at] > '9') stable += text[at];
    }
    return utf8::replace_invalid(stable);
}

std::string baseline_place(const Place& place) {
    const TypeDef& type = user_type_of(*place.type);
    if (place.method == nullptr) return csharp_name(type, true);
    if (&type == place.type && !place.method->name.starts_with('<')) return csharp_signature(*place.method, true);
    // "lambda in Player.Update" becomes "Game.Player: lambda in Player.Update".
    return fmt::format("{}: {}", csharp_name(type, true), user_name(*place.method));
}

std::optional<uint64_t> tracked_bytes(const Finding& finding) {
    return finding.rule == Rule::NoAlloc ? finding.bytes : std::nullopt;
}

}  // namespace

BaselineKey baseline_key(const Finding& finding) {
    return {utf8::replace_invalid(std::string(finding.place.type->assembly->name())),
            stable_text(baseline_place(finding.place)), std::string(info_of(finding.rule).name),
            stable_text(finding.subject)};
}

Baseline read_baseline(const std::string& path) {
    const TomlValue document = read_toml_file(path);
    document.members({"version", "findings"});
    document.member("version");
    Baseline baseline;
    for (const TomlValue& line : document.member("findings").elements()) {
        BaselineEntry read{.count = 1};
        for (const TomlValue& field : line.members({"assembly", "in", "rule", "subject", "count", "bytes"})) {
            if (field.key == "count") read.count = field.count();
            if (field.key == "bytes") read.bytes = field.count();
        }
        const Rule rule = rule_named(line.member("rule").text(), line.where);
        BaselineEntry& entry = baseline[{line.member("assembly").text(), line.member("in").text(),
                                         std::string(info_of(rule).name), line.member("subject").text()}];
        // A merge may leave a line twice, which accepts no more than it did once.
        entry = {std::max(entry.count, read.count), std::max(entry.bytes, read.bytes)};
    }
    return baseline;
}

std::string baseline_text(const Baseline& baseline) {
    std::string text =
        "# Findings that `unheap check` accepts. `--update-baseline` writes this file.\nversion = 1\nfindings = [\n";
    for (const auto& [key, entry] : baseline) {
        text += fmt::format("  {{ assembly = {}, in = {}, rule = {}, subject = {}", toml_string(key.assembly),
                            toml_string(key.place), toml_string(key.rule), toml_string(key.subject));
        if (entry.count != 1) text += fmt::format(", count = {}", entry.count);
        if (entry.bytes) text += fmt::format(", bytes = {}", *entry.bytes);
        text += " },\n";
    }
    return text + "]\n";
}

void update_baseline(Baseline& baseline, const std::set<std::string>& assemblies, std::span<const Finding> findings) {
    Baseline current;
    for (const Finding& finding : findings) {
        BaselineEntry& entry = current[baseline_key(finding)];
        entry = {entry.count + 1, std::max(entry.bytes, tracked_bytes(finding))};
    }
    std::erase_if(baseline, [&](const auto& entry) { return assemblies.contains(entry.first.assembly); });
    current.merge(baseline);
    baseline = std::move(current);
}

BaselineMatch remove_known_findings(Baseline baseline, const std::set<std::string>& assemblies,
                                    std::vector<Finding>& findings) {
    std::vector<Finding> fresh;
    std::vector<Finding> grown;
    std::set<const MethodDef*> with_new_place;
    BaselineMatch match;
    for (Finding& finding : findings) {
        const auto known = baseline.find(baseline_key(finding));
        if (known == baseline.end() || known->second.count == 0) {
            if (finding.rule == Rule::NoAlloc) with_new_place.insert(finding.place.method);
            fresh.push_back(std::move(finding));
            continue;
        }
        --known->second.count;
        ++match.known;
        const std::optional<uint64_t> accepted = known->second.bytes;
        if (accepted && tracked_bytes(finding).value_or(UINT64_MAX) > *accepted) {
            finding.message += fmt::format(" The baseline accepts {} bytes a call, and it now takes more.", *accepted);
            grown.push_back(std::move(finding));
        }
    }
    // A new place explains the growth better than the old ones do.
    for (Finding& finding : grown) {
        if (with_new_place.contains(finding.place.method)) continue;
        fresh.push_back(std::move(finding));
        --match.known;
    }
    for (const auto& [key, entry] : baseline) match.fixed += assemblies.contains(key.assembly) ? entry.count : 0;
    findings = std::move(fresh);
    return match;
}

}  // namespace unheap
