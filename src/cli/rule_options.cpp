#include "cli/rule_options.h"

#include <algorithm>

#include "report/findings.h"
#include "report/text.h"
#include "rules/common/patterns.h"
#include "support/folders.h"

namespace unheap {
namespace {

bool selects_any_method(const std::string& pattern, const Assembly& assembly) {
    for (const uint32_t row : assembly.metadata().rows(Table::MethodDef)) {
        if (pattern_selects(pattern, assembly.method_def(row))) return true;
    }
    return false;
}

}  // namespace

void add_rule_options(Command& command, RuleOptions& options) {
    command.option("--config", "FILE", options.configuration, "The settings; by default the nearest unheap.toml");
    command.option("--source-root", "DIR", options.source_root,
                   "What SARIF's paths are relative to; by default each file's repository");
}

void add_hot_option(Command& command, RuleOptions& options) {
    command.option("--hot", "GLOB", options.hot_roots, "Treat such methods, and all that they call, as hot");
}

Configuration load_configuration(const RuleOptions& options, const Workspace& workspace) {
    std::string path = options.configuration;
    if (path.empty()) path = find_configuration(std::string(folder_of(workspace.assemblies().front()->path())));
    if (path.empty()) path = find_configuration(".");
    Configuration configuration = path.empty() ? Configuration() : read_configuration(path);
    configuration.hot_roots.insert(configuration.hot_roots.end(), options.hot_roots.begin(), options.hot_roots.end());
    return configuration;
}

void note_unmatched_patterns(std::span<const std::string> patterns, std::string_view what, const Workspace& workspace) {
    for (const std::string& pattern : patterns) {
        const auto matches = [&](const Assembly* assembly) { return selects_any_method(pattern, *assembly); };
        if (std::ranges::none_of(workspace.assemblies(), matches)) {
            print_note(fmt::format("the {} '{}' matches no method of the inputs", what, pattern));
        }
    }
}

void write_findings_report(Output& output, Format format, const RuleOptions& options, std::span<const Finding> findings,
                           std::string_view summary) {
    switch (format) {
        case Format::Json: return write_findings_json(output, findings);
        case Format::Sarif: return write_findings_sarif(output, findings, options.source_root);
        case Format::MsBuild: return write_findings_msbuild(output, findings);
        default: return write_findings_text(output, findings, summary);
    }
}

}  // namespace unheap
