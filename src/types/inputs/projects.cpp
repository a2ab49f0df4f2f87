#include "types/inputs/projects.h"

#include <rapidjson/document.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "support/error.h"
#include "support/folders.h"
#include "types/inputs/framework_target.h"
#include "types/inputs/input_files.h"
#include "types/inputs/installed_frameworks.h"
#include "types/inputs/msbuild_files.h"

namespace unheap {
namespace {

struct NewestFile {
    std::string path;
    int64_t time = INT64_MIN;
};

NewestFile newest_of(const std::vector<std::string>& paths) {
    NewestFile newest;
    for (const std::string& path : paths) {
        if (const int64_t time = modified_time(path); time > newest.time) newest = {path, time};
    }
    return newest;
}

std::vector<std::string> files_in(const std::string& folder, bool (*wanted)(std::string_view)) {
    std::vector<std::string> paths;
    for (const FolderEntry& entry : list_folder(folder)) {
        if (entry.kind == PathKind::File && wanted(entry.name)) paths.push_back(join_path(folder, entry.name));
    }
    return paths;
}

// The solutions directly in a folder, or else its projects. A folder of assemblies is taken as just that.
std::vector<std::string> build_files_in(const std::string& folder) {
    if (!files_in(folder, is_assembly_name).empty()) return {};
    std::vector<std::string> solutions = files_in(folder, is_solution_file);
    return solutions.empty() ? files_in(folder, is_project_file) : solutions;
}

// Larger is better: up to date, then optimized, then for the newest .NET.
auto merit_of_build(const std::string& path, const std::string& project, int64_t source_time) {
    const int64_t time = modified_time(path);
    const std::string folder = real_path(std::string(folder_of(path)));
    const std::string own_part =
        folder.substr(static_cast<size_t>(std::ranges::mismatch(folder, real_path(project)).in1 - folder.begin()));
    const bool is_debug = lower_case(own_part).find("debug") != std::string::npos;
    const uint32_t major = framework_target_of(Module(MappedFile::open(path))).major;
    return std::tuple(std::min(time, source_time), !is_debug, major, time);
}

class ProjectResolver {
public:
    explicit ProjectResolver(std::vector<std::string>& notes) : notes_(notes) {}

    std::vector<std::string> assemblies;

    // False where the path is no kind of project.
    bool add(const std::string& path) {
        const bool folder = is_folder(path);
        if (!folder && !is_project_file(path) && !is_solution_file(path)) return false;
        const std::string root = folder ? path : std::string(folder_of(path));
        if ((folder || is_solution_file(path)) && is_unity_project(root)) {
            add_unity_project(root);
            return true;
        }
        const std::vector<std::string> build_files = folder ? build_files_in(path) : std::vector{path};
        if (!build_files.empty()) add_build_files(build_files);
        return !build_files.empty();
    }

    void add_build_files(const std::vector<std::string>& build_files) {
        std::vector<std::string> projects;
        for (const std::string& path : build_files) {
            if (!is_solution_file(path)) {
                projects.push_back(path);
                continue;
            }
            for (std::string& project : projects_of_solution(path)) {
                if (is_file(project)) {
                    projects.push_back(std::move(project));
                } else {
                    notes_.push_back(fmt::format("{} lists {}, which is not there", path, project));
                }
            }
        }
        if (projects.empty()) fail("{}: lists no C#, F# or Visual Basic project", build_files.front());
        std::set<std::string> seen;
        const size_t before = assemblies.size();
        for (size_t index = 0; index < projects.size(); ++index) {
            if (!seen.insert(real_path(projects[index])).second) continue;
            const ProjectFiles files = read_project(projects[index]);
            add_best_build(projects[index], files);
            projects.insert(projects.end(), files.references.begin(), files.references.end());
        }
        if (assemblies.size() == before)
            fail("{}: nothing is built yet: run `dotnet build -c Release`", build_files.front());
    }

private:
    void add_best_build(const std::string& project, const ProjectFiles& files) {
        if (files.builds.empty()) {
            notes_.push_back(project + " is not built, and is left out");
            return;
        }
        const NewestFile source = newest_of(files.sources);
        const std::string best = std::ranges::max(
            files.builds, {}, [&](const std::string& build) { return merit_of_build(build, project, source.time); });
        if (files.builds.size() > 1)
            notes_.push_back(fmt::format("{} has {} builds: using {}", project, files.builds.size(), best));
        if (modified_time(best) < source.time) {
            notes_.push_back(
                fmt::format("{} is older than {}: build again for current results", best, short_path(source.path)));
        }
        assemblies.push_back(best);
    }

    // The name that an assembly definition gives; empty for one that only the editor loads.
    static std::string read_assembly_definition(const std::string& path) {
        const auto file = MappedFile::open(path);
        const std::string_view text = file->bytes().text();
        rapidjson::Document root;
        if (!text.empty()) root.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size());
        if (!root.IsObject() || !root.HasMember("name") || !root["name"].IsString()) {
            fail("{}: is not an assembly definition", path);
        }
        const auto platforms = root.FindMember("includePlatforms");
        const bool editor_only = platforms != root.MemberEnd() && platforms->value.IsArray() &&
                                 platforms->value.Size() == 1 && platforms->value[0] == "Editor";
        return editor_only ? "" : root["name"].GetString();
    }

    // Unity compiles its own packages into the same folder; the user's code lies in Assets and embedded packages.
    void add_unity_project(const std::string& root) {
        const auto is_ignored = [](const std::string& folder) {
            return file_name_of(folder).starts_with('.') || folder.ends_with('~');
        };
        std::set<std::string, std::less<>> names{"Assembly-CSharp", "Assembly-CSharp-firstpass"};
        std::vector<std::string> sources;
        for (const char* place : {"Assets", "Packages"}) {
            for (std::string& path : files_below(join_path(root, place), is_ignored)) {
                if (file_name_of(path).starts_with('.')) continue;
                if (has_extension(path, ".asmdef")) names.insert(read_assembly_definition(path));
                if (has_extension(path, ".cs")) sources.push_back(std::move(path));
            }
        }
        const NewestFile source = newest_of(sources);
        std::vector<std::string> built =
            files_in(join_path(root, "Library/Bee/PlayerScriptAssemblies"), is_assembly_name);
        std::vector<std::string> in_editor = files_in(join_path(root, "Library/ScriptAssemblies"), is_assembly_name);
        if (!in_editor.empty() && (built.empty() || newest_of(built).time < source.time)) built = std::move(in_editor);
        const bool is_stale = newest_of(built).time < source.time;
        std::erase_if(built,
                      [&](const std::string& path) { return !names.contains(without_extension(file_name_of(path))); });
        if (built.empty())
            fail("{}: nothing is built yet: open the project in Unity, which compiles its scripts", root);
        if (is_stale) {
            notes_.push_back(fmt::format("{} is older than {}: let Unity compile again for current results",
                                         short_path(std::string(folder_of(built.front()))), short_path(source.path)));
        }
        for (const std::string& path : built) assemblies.push_back(short_path(path));
    }

    std::vector<std::string>& notes_;
};

}  // namespace

std::string default_input_path() {
    if (!files_in(".", is_assembly_name).empty()) return ".";
    for (std::string folder = real_path(".");; folder = std::string(folder_of(folder))) {
        try {
            if (is_unity_project(folder) || !build_files_in(folder).empty()) return short_path(folder);
        } catch (const Error&) {
            return {};  // A folder above that may not be read is none of the user's projects.
        }
        if (folder_of(folder) == folder) return {};
    }
}

std::vector<std::string> resolve_projects(const std::vector<std::string>& paths, std::vector<std::string>& notes) {
    ProjectResolver resolver(notes);
    for (const std::string& path : paths) {
        if (!resolver.add(path)) resolver.assemblies.push_back(path);
    }
    if (!paths.empty()) return std::move(resolver.assemblies);
    if (const std::string path = default_input_path(); !path.empty()) return resolve_projects({path}, notes);

    // The root of a repository without a solution.
    std::vector<std::string> below =
        files_below(".", [](const std::string& folder) { return file_name_of(folder).starts_with('.'); });
    std::erase_if(below, [](const std::string& path) { return !is_project_file(path); });
    if (below.empty()) return {"."};
    resolver.add_build_files(below);
    return std::move(resolver.assemblies);
}

}  // namespace unheap
