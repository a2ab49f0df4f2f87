#include "types/inputs/replaceable.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/error.h"
#include "support/folders.h"
#include "types/inputs/deps_file.h"
#include "types/inputs/input_files.h"
#include "types/inputs/installed_frameworks.h"

namespace unheap {
namespace {

using AssemblyNames = std::set<std::string>;  // In lower case.

std::string assembly_name_in(std::string_view path) { return lower_case(without_extension(file_name_of(path))); }

// By name, and not by what is installed here: the machine that runs the program may have other frameworks.
bool may_be_in_a_framework(std::string_view name) {
    constexpr std::string_view families[] = {"System.",
                                             "Microsoft.AspNetCore.",
                                             "Microsoft.Extensions.",
                                             "Microsoft.Win32.",
                                             "Microsoft.VisualBasic",
                                             "Microsoft.CSharp",
                                             "Microsoft.Net.Http",
                                             "Microsoft.JSInterop",
                                             "Mono."};
    return std::ranges::any_of(families, [&](std::string_view family) { return name.starts_with(family); });
}

// For ROOT/runtimes/RID/lib/FRAMEWORK/Name.dll, the ROOT; otherwise empty.
std::string_view root_of_platform_build(std::string_view path) {
    const std::string_view lib = folder_of(folder_of(path)), runtimes = folder_of(folder_of(lib));
    return file_name_of(lib) == "lib" && file_name_of(runtimes) == "runtimes" ? folder_of(runtimes) : "";
}

// An application keeps `runtimes` beside its assemblies, and a package beside the `lib` that holds them.
std::string_view root_of_portable_build(std::string_view folder) {
    const std::string_view lib = folder_of(folder);
    return file_name_of(lib) == "lib" ? folder_of(lib) : folder;
}

// What has a platform build according to the disk, which may hold more than the inputs.
AssemblyNames platform_builds_for(const std::string& folder) {
    AssemblyNames names;
    for (const std::string_view root : {std::string_view(folder), root_of_portable_build(folder)}) {
        for (const std::string& path : files_below(join_path(root, "runtimes"))) {
            if (is_assembly_name(path)) names.insert(assembly_name_in(path));
        }
    }
    for (const FolderEntry& entry : list_folder(folder)) {
        if (!has_extension(entry.name, ".deps.json")) continue;
        DependencyPaths listed;
        try {
            read_deps_file(join_path(folder, entry.name), listed);
        } catch (const Error&) {
            continue;  // The host refuses such a file, and the search for references names it.
        }
        names.merge(listed.with_platform_builds);
    }
    return names;
}

}  // namespace

std::vector<bool> find_replaceable(std::span<const Module* const> modules, const std::vector<bool>& is_beside_core) {
    // The files inside a .nupkg are not on the disk.
    std::map<std::string, AssemblyNames> among_inputs;
    for (const Module* module : modules) {
        const std::string_view root = root_of_platform_build(module->path());
        if (!root.empty()) among_inputs[std::string(root)].insert(assembly_name_in(module->path()));
    }
    std::map<std::string, AssemblyNames> by_folder;
    std::vector<bool> answers;
    for (const Module* module : modules) {
        const std::string folder(folder_of(module->path()));
        if (is_shared_framework_folder(folder)) {
            answers.push_back(false);
            continue;
        }
        const auto [twins, is_new] =
            by_folder.try_emplace(folder, among_inputs[std::string(root_of_portable_build(folder))]);
        if (is_new && module->file().on_disk()) twins->second.merge(platform_builds_for(folder));
        answers.push_back(!root_of_platform_build(module->path()).empty() ||
                          twins->second.contains(assembly_name_in(module->path())) ||
                          (!is_beside_core[answers.size()] && may_be_in_a_framework(module->name())));
    }
    return answers;
}

}  // namespace unheap
