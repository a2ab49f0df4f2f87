#include "packaging/packages.h"

#include <filesystem>

#include "support/error.h"

namespace unheap::test {

const std::string& packages_folder() {
    static const std::string folder = [] {
        std::string made = scratch_folder();
        output_of({project_path("packaging/make-packages"), binary_path(""), made});
        return made;
    }();
    return folder;
}

std::string package_file(std::string_view ending) {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(packages_folder())) {
        if (file.string().ends_with(ending)) return file;
    }
    fail("no package ends with {}", ending);
}

std::string users_folder() {
    std::string folder = scratch_folder() + "/mes déjà vus (2)";
    write_file(folder + "/nuget.config",
               fmt::format(R"(<configuration><packageSources><clear /><add key="ours" value="{}" /></packageSources>)"
                           "</configuration>",
                           packages_folder()));
    return folder;
}

ProcessResult run_dotnet(const std::string& folder, Words arguments) {
    static const std::string cache = scratch_folder() + "/cache à part";
    arguments.insert(arguments.begin(), "dotnet");
    return run_process({.arguments = arguments,
                        .environment = {{"NUGET_PACKAGES", cache},
                                        {"DOTNET_CLI_UI_LANGUAGE", "en"},
                                        {"DOTNET_CLI_TELEMETRY_OPTOUT", "1"},
                                        {"DOTNET_TieredPGO", "0"}},
                        .folder = folder,
                        .timeout_seconds = 600});
}

}  // namespace unheap::test
