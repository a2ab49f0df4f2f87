#include "harness/packs.h"

#include <cstdlib>

#include "harness/files.h"
#include "support/error.h"
#include "support/process.h"
#include "types/inputs/installed_frameworks.h"

namespace unheap::test {

std::string packs_folder() { return project_path(".tools/packs"); }

std::string trimmer_path() { return packs_folder() + "/microsoft.net.illink.tasks/10.0.12/tools/net/illink.dll"; }

std::string pack_folder(FrameworkVersion version) {
    const std::string earlier = environment_variable("NUGET_PACKAGES");
    setenv("NUGET_PACKAGES", packs_folder().c_str(), 1);
    std::string folder = find_reference_pack(version.family, dotted_number(version));
    if (earlier.empty()) {
        unsetenv("NUGET_PACKAGES");
    } else {
        setenv("NUGET_PACKAGES", earlier.c_str(), 1);
    }
    if (folder.empty()) fail("there is no pack for {}: run scripts/setup packs", display_name(version));
    return folder;
}

FrameworkVersion version_named(std::string_view name) {
    const std::optional<FrameworkVersion> version = parse_framework_version(name);
    if (!version) fail("'{}' is not the name of a target", name);
    return *version;
}

CompileOptions for_target(FrameworkVersion version, CompileOptions options) {
    const bool is_desktop = version.family == FrameworkFamily::Desktop,
               is_core = version.family == FrameworkFamily::Core;
    options.framework = pack_folder(version);
    options.target = is_core && version.major() >= 8 ? Target::Net : Target::Mono;
    if (is_desktop && version.major() == 2) options.flags.emplace_back("-define:NO_LINQ");
    // The attribute came with .NET Framework 4.0.
    if (is_desktop && version.major() < 4) return options;
    const char* family = is_desktop ? ".NETFramework" : is_core ? ".NETCoreApp" : ".NETStandard";
    options.more_sources.push_back(save_source(
        "TargetFramework.cs", fmt::format(R"([assembly: System.Runtime.Versioning.TargetFramework("{},Version=v{}")])",
                                          family, dotted_number(version))));
    return options;
}

}  // namespace unheap::test
