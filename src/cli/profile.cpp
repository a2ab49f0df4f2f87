// unheap profile: which lines allocate most while my program runs?
#include "cli/options.h"
#include "cli/profiled_run.h"
#include "report/profile_json.h"
#include "report/profile_text.h"
#include "support/error.h"

namespace unheap {
namespace {

struct ProfileSettings {
    ProfiledRun run;
    ReportOptions report;
    std::string load, compare, save, speedscope;
    size_t top = 20;
};

// Opened before the program runs, so that a path that cannot be written does not cost a long run.
class ProfileOutputs {
public:
    explicit ProfileOutputs(const ProfileSettings& settings) : settings_(settings), report_(settings.report.output) {
        if (!settings.save.empty()) saved_.emplace(settings.save);
        if (!settings.speedscope.empty()) speedscope_.emplace(settings.speedscope);
        for (const std::string& input : {settings.load, settings.compare, settings.save}) {
            if (input.empty() || !(report_.replaces(input) || (speedscope_ && speedscope_->replaces(input)))) continue;
            fail("{}: holds a profile, and the report would overwrite it", input);
        }
    }

    void write(const Profile& profile, const std::optional<Profile>& earlier) {
        const auto write_json = [&](JsonWriter& json) { write_profile_json(json, profile); };
        if (saved_) {
            write_data_report(*saved_, Format::Json, "profile", write_json);
            saved_->commit();
        }
        if (speedscope_) {
            write_speedscope(*speedscope_, profile);
            speedscope_->commit();
        }
        if (settings_.report.format == Format::Json && earlier) {
            write_comparison_json(report_, *earlier, profile);
        } else if (settings_.report.format != Format::Text) {
            write_data_report(report_, settings_.report.format, "profile", write_json);
        } else if (earlier) {
            write_comparison_text(report_, *earlier, profile, settings_.top);
        } else {
            write_profile_text(report_, profile, settings_.top);
        }
        report_.commit();
    }

private:
    const ProfileSettings& settings_;
    Output report_;
    std::optional<Output> saved_, speedscope_;
};

Profile load_profile(const ProfileSettings& settings) {
    Profile profile = read_profile_json(settings.load);
    if (settings.run.stacks && profile.stacks.empty() && profile.total.count != 0) {
        fail("{}: has no call stacks; record it with --stacks", settings.load);
    }
    return profile;
}

int run_profile(ProfileSettings& settings) {
    const bool runs = settings.load.empty();
    if (runs == settings.run.command.empty()) {
        fail("give either a command to run, as in `unheap profile -- dotnet App.dll`, or --load FILE");
    }
    const bool as_page = settings.report.format == Format::Html;
    if (as_page && !settings.compare.empty()) fail("--compare writes text or JSON, not HTML");
    if (as_page && runs && settings.report.output.empty()) {
        fail("--format html needs --output FILE here, as the program's own output would end up in the page");
    }
    settings.run.stacks |= !settings.speedscope.empty() || (as_page && runs);
    std::optional<Profile> earlier;
    if (!settings.compare.empty()) earlier = read_profile_json(settings.compare);
    ProfileOutputs outputs(settings);
    const Profile profile = runs ? run_profiled(settings.run) : load_profile(settings);
    outputs.write(profile, earlier);
    return runs ? profile.status : status_done;
}

}  // namespace

void declare_profile(Command& command) {
    auto& settings = command.settings<ProfileSettings>();
    command.positional("COMMAND", settings.run.command, "The program and its arguments, after --. unheap runs it")
        .required = false;
    command.flag("--sampled", settings.run.sampled, "Estimate from one sample in about 100 kB, for long runs");
    command.flag("--stacks", settings.run.stacks, "Record whole call stacks");
    add_report_options(command, settings.report, {Format::Text, Format::Json, Format::Html});
    command.option("--top", "N", settings.top, "List the N heaviest sites; 20 by default");
    command.option("--save", "FILE", settings.save, "Also save the profile, for --load, --compare, scan and optimize");
    command.option("--speedscope", "FILE", settings.speedscope, "Also export the call stacks for speedscope");
    command.option("--load", "FILE", settings.load, "Show a saved profile instead of running a program");
    command.option("--compare", "FILE", settings.compare, "Report what changed since this saved profile");
    command.examples = {"unheap profile -- dotnet bin/Release/net10.0/Server.dll",
                        "unheap profile --sampled --speedscope stacks.json -- ./Server --port 8080",
                        "unheap profile --save before.json -- dotnet test -c Release --no-build",
                        "unheap profile --load after.json --compare before.json"};
    command.run = [&settings] { return run_profile(settings); };
}

}  // namespace unheap
