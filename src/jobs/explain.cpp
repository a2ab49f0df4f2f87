#include "jobs/explain.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/sites/site_filter.h"
#include "report/explain_report.h"
#include "report/json.h"
#include "report/text.h"
#include "support/error.h"

namespace unheap {
namespace {

constexpr size_t suggested_method_count = 5;
constexpr size_t max_callee_depth = 100;
// A group shares what is known about callees, which is most of the work and of the memory. Its size is fixed, so that
// the answers do not depend on the cores.
constexpr size_t methods_per_group = 8192;

// Where a method lies, in any workspace that is opened on the same PATHs.
struct MethodPlace {
    size_t assembly;
    uint32_t row;

    auto operator<=>(const MethodPlace&) const = default;
    const MethodDef& in(const Workspace& workspace) const { return workspace.assemblies()[assembly]->method_def(row); }
};

[[noreturn]] void fail_without_match(const std::string& pattern, bool matches_without_code,
                                     const Workspace& workspace) {
    if (matches_without_code) {
        throw Error(about_current_inputs(fmt::format(
            "'{}' matches only methods without code: abstract, external or in a reference assembly", pattern)));
    }
    std::string message = fmt::format("no method matches '{}'", pattern);
    const std::vector<std::string> names =
        nearest_method_names(pattern, workspace.assemblies(), suggested_method_count);
    if (!names.empty()) message += "; the nearest names are:";
    for (const std::string& name : names) append(message, "\n{}", printable(name));
    throw Error(about_current_inputs(message));
}

std::vector<MethodPlace> find_explained_methods(const ExplainSettings& settings, const Workspace& workspace) {
    std::vector<MethodPlace> places;
    for (const std::string& pattern : settings.patterns) {
        const SiteFilter filter{.methods = {pattern}};
        const size_t earlier = places.size();
        bool matches = false;
        for (size_t index = 0; index < workspace.assemblies().size(); ++index) {
            const Assembly* assembly = workspace.assemblies()[index];
            for (const MethodDef* method : methods_passing(filter, {&assembly, 1})) {
                matches = true;
                if (method->has_body() && !assembly->is_reference_assembly())
                    places.push_back({index, method->token.row()});
            }
        }
        if (places.size() == earlier) fail_without_match(pattern, matches, workspace);
    }
    std::ranges::sort(places);
    places.erase(std::ranges::unique(places).begin(), places.end());
    // An async method is explained as one, so its state machine is not listed beside it.
    std::set<const TypeDef*> machines;
    for (const MethodPlace& place : places) {
        if (const MethodDef* code = async_code_of(place.in(workspace))) machines.insert(code->owner);
    }
    std::erase_if(places, [&](const MethodPlace& place) { return machines.contains(place.in(workspace).owner); });
    return places;
}

// The same inputs, as each runtime would load them.
using ComparedWorkspaces = std::map<Runtime, Workspace>;

ComparedWorkspaces open_for_each_runtime(WorkspaceOptions inputs) {
    ComparedWorkspaces workspaces;
    for (size_t number = 0; number < runtime_names.size(); ++number) {
        inputs.runtime = static_cast<Runtime>(number);
        workspaces.try_emplace(*inputs.runtime, inputs);
    }
    return workspaces;
}

void compare_runtimes(const ComparedWorkspaces& workspaces, std::span<const MethodPlace> places,
                      ExplainedGroup& group) {
    for (const auto& [runtime, workspace] : workspaces) {
        for (const Tier tier : {Tier::First, Tier::Optimized}) {
            if (runtime == Runtime::Mono && tier == Tier::First) continue;
            CostModels& costs = group.owners.emplace_back(tier);
            ExplainedModel& model = group.compared.emplace_back(ExplainedModel{runtime, tier});
            for (const MethodPlace& place : places) {
                model.costs.push_back(&costs.cost_of(place.in(workspace)));
            }
        }
    }
}

// Such as that a runtime is not installed. The notes of the user's own workspace are printed at the end.
void print_notes_of_others(const ComparedWorkspaces& compared, const Workspace& own) {
    std::vector<std::string> known = own.notes();
    for (const auto& [runtime, workspace] : compared) {
        for (const std::string& note : workspace.notes()) {
            if (std::ranges::find(known, note) == known.end()) print_note(known.emplace_back(note));
        }
    }
}

}  // namespace

int run_explain(const ExplainSettings& settings, const Workspace& workspace, Output& output) {
    if (settings.depth > max_callee_depth) fail("--depth: {} is more than {}", settings.depth, max_callee_depth);
    const std::vector<MethodPlace> places = find_explained_methods(settings, workspace);
    std::map<const Universe*, Scanner> scanners;
    for (const auto& universe : workspace.universes()) scanners.try_emplace(universe.get(), *universe, settings.tier);
    const ComparedWorkspaces compared =
        settings.compare ? open_for_each_runtime(settings.inputs) : ComparedWorkspaces();

    const auto explain_group = [&](size_t number) {
        const size_t first = number * methods_per_group;
        const auto members = std::span(places).subspan(first, std::min(methods_per_group, places.size() - first));
        ExplainedGroup group;
        CostModels& costs = group.owners.emplace_back(settings.tier);
        for (const MethodPlace& place : members) {
            const MethodDef& method = place.in(workspace);
            group.methods.push_back(explain(method, scanners.at(&method.assembly().universe()), costs));
        }
        if (settings.compare) compare_runtimes(compared, members, group);
        return group;
    };
    const size_t group_count = (places.size() + methods_per_group - 1) / methods_per_group;
    const ExplainReport report{settings.tier, settings.depth, settings.as_il, group_count, explain_group};
    if (settings.report.format == Format::Json) {
        JsonWriter json(output);
        write_explain_json(json, report);
    } else {
        write_explain_text(output, report);
    }
    print_notes_of_others(compared, workspace);
    return status_done;
}

}  // namespace unheap
