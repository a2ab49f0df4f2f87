// unheap il: what did the compiler emit?
#include "analysis/site_filter.h"
#include "cli/options.h"
#include "report/il/listing.h"
#include "support/error.h"

namespace unheap {
namespace {

struct IlSettings {
    WorkspaceOptions inputs;
    ReportOptions report;
    SiteFilter filter;
};

int run_il(const SiteFilter& filter, const Workspace& workspace, Output& output) {
    if (filter.methods.empty()) {
        for (const Assembly* assembly : workspace.assemblies()) il::write_assembly(output, *assembly);
        return status_done;
    }
    const std::vector<const MethodDef*> methods = methods_passing(filter, workspace.assemblies());
    if (methods.empty())
        throw Error(about_current_inputs(fmt::format("no method matches '{}'", filter.methods.front())));
    const il::MethodListings listings(text_style_for(output));
    write_in_order(output, methods.size(), [&](std::string& text, size_t at) { listings.append(text, *methods[at]); });
    return status_done;
}

}  // namespace

void declare_il(Command& command) {
    auto& settings = command.settings<IlSettings>();
    add_input_options(command, settings.inputs);
    command.option("--method", "GLOB", settings.filter.methods,
                   "Only such methods, with their lambdas and state machines");
    add_output_option(command, settings.report.output);
    command.examples = {"unheap il Game.dll --method Player.Update", "unheap il Game.dll --output Game.il"};
    command.run = [&settings] {
        return with_report(settings.inputs, settings.report, [&](Workspace& workspace, Output& output) {
            return run_il(settings.filter, workspace, output);
        });
    };
}

}  // namespace unheap
