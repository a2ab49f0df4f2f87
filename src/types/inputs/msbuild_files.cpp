#include "types/inputs/msbuild_files.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <set>

#include "support/error.h"
#include "support/folders.h"
#include "support/mapped_file.h"
#include "types/inputs/input_files.h"

namespace unheap {
namespace {

constexpr size_t max_property_length = 4096;

// Where builds land unless a project says otherwise: the SDK's folder, Godot's and Unity's.
constexpr std::string_view usual_output_folders[] = {"bin", ".godot/mono/temp/bin", "Library/ScriptAssemblies"};

void load_xml(pugi::xml_document& document, const std::string& path) {
    const auto file = MappedFile::open(path);
    const pugi::xml_parse_result result =
        document.load_buffer(file->bytes().data(), file->bytes().size(), pugi::parse_default | pugi::parse_trim_pcdata);
    if (!result) fail("{}: is not valid XML: {} at byte {}", path, result.description(), result.offset);
}

// Project files write backslashes on every system.
std::string project_relative_path(std::string_view folder, std::string path) {
    std::ranges::replace(path, '\\', '/');
    return short_path(join_path(folder, path));
}

std::vector<std::string> split_lines(std::string_view text) {
    std::vector<std::string> lines;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        if (end > start) lines.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return lines;
}

// Conditions are not evaluated: every value that a property is given counts as one that it may have.
class ProjectProperties {
public:
    explicit ProjectProperties(const std::string& project) {
        values_["msbuildprojectname"] = {std::string(without_extension(file_name_of(project)))};
        values_["msbuildprojectdirectory"] = {std::string(folder_of(project))};
        values_["assemblyname"] = values_["msbuildprojectname"];
    }

    void read(const pugi::xml_document& document, const std::string& path) {
        values_["msbuildthisfiledirectory"] = {std::string(folder_of(path)) + '/'};
        for (const pugi::xml_node group : document.child("Project").children("PropertyGroup")) {
            for (const pugi::xml_node property : group.children()) {
                std::string value = expand(property.text().get());
                values_[lower_case(property.name())].push_back(std::move(value));
            }
        }
    }

    // Leaves what it does not know, such as $(Configuration), as it is.
    std::string expand(std::string text) const {
        for (size_t start = 0;
             (start = text.find("$(", start)) != std::string::npos && text.size() < max_property_length;) {
            const size_t end = text.find(')', start);
            if (end == std::string::npos) break;
            const std::string name = lower_case(text.substr(start + 2, end - start - 2));
            const auto found = values_.find(name);
            if (found == values_.end() || name == "configuration" || name == "platform") {
                start = end;
                continue;
            }
            text.replace(start, end + 1 - start, found->second.back());
            start += found->second.back().size();
        }
        return text;
    }

    std::span<const std::string> values_of(const char* lower_case_name) const {
        const auto found = values_.find(lower_case_name);
        return found != values_.end() ? found->second : std::span<const std::string>();
    }

private:
    std::map<std::string, std::vector<std::string>> values_;
};

std::string nearest_build_props(const std::string& project) {
    for (std::string folder(folder_of(project));; folder = std::string(folder_of(folder))) {
        std::string path = join_path(folder, "Directory.Build.props");
        if (is_file(path)) return path;
        if (folder_of(folder) == folder) return {};
    }
}

bool holds_no_runnable_build(const std::string& folder) {
    const std::string_view name = file_name_of(folder);
    return name == "ref" || name == "refint" || name == "obj" || name == "publish";
}

std::set<std::string> output_folders(const std::string& project, const std::string& props,
                                     const ProjectProperties& properties) {
    const std::string_view folder = folder_of(project);
    const std::string name(without_extension(file_name_of(project)));
    std::set<std::string> folders;
    for (const std::string_view usual : usual_output_folders)
        folders.insert(project_relative_path(folder, std::string(usual)));
    for (const char* property : {"outputpath", "outdir", "baseoutputpath"}) {
        for (const std::string& value : properties.values_of(property)) {
            const std::string known = value.substr(0, value.find("$("));
            if (!known.empty()) folders.insert(project_relative_path(folder, known));
        }
    }
    if (!props.empty()) folders.insert(project_relative_path(folder_of(props), "artifacts/bin/" + name));
    for (const std::string& value : properties.values_of("artifactspath")) {
        folders.insert(project_relative_path(folder, value + "/bin/" + name));
    }
    return folders;
}

// MSBuild lists what each build wrote, which also covers names and folders that were given on its command line. The
// assembly lies beside that list, and under the same name in the output.
void add_recorded_builds(const std::string& project, std::set<std::string>& builds) {
    const std::string list_name = std::string(file_name_of(project)) + ".FileListAbsolute.txt";
    for (const std::string& list : files_below(join_path(folder_of(project), "obj"))) {
        if (file_name_of(list) != list_name) continue;
        const std::string intermediate(folder_of(list));
        const std::vector<std::string> written = split_lines(MappedFile::open(list)->bytes().text());
        for (const std::string& path : written) {
            if (!is_assembly_name(path) || folder_of(path) == intermediate) continue;
            if (holds_no_runnable_build(std::string(folder_of(path)))) continue;
            const std::string compiled = join_path(intermediate, file_name_of(path));
            // A project that was copied still lists the original's files.
            if (std::ranges::count(written, compiled) != 0 && is_file(path)) builds.insert(short_path(path));
        }
    }
}

std::vector<std::string> find_builds(const std::string& project, const std::string& props,
                                     const ProjectProperties& properties) {
    const std::span<const std::string> names = properties.values_of("assemblyname");
    std::set<std::string> builds;
    for (const std::string& folder : output_folders(project, props, properties)) {
        for (const std::string& path : files_below(folder, holds_no_runnable_build)) {
            if (!is_assembly_name(path) || std::ranges::count(names, without_extension(file_name_of(path))) == 0)
                continue;
            // Beside a .dll, the .exe is the native launcher.
            const bool is_launcher =
                has_extension(path, ".exe") && is_file(std::string(without_extension(path)) + ".dll");
            if (!is_launcher) builds.insert(short_path(path));
        }
    }
    add_recorded_builds(project, builds);
    return {builds.begin(), builds.end()};
}

bool holds_no_own_source(const std::string& folder) {
    const std::string_view name = file_name_of(folder);
    return name.starts_with('.') || name == "bin" || name == "obj" || name == "artifacts" || name == "node_modules" ||
           name == "Library" || std::ranges::any_of(list_folder(folder), is_project_file, &FolderEntry::name);
}

void read_items(const pugi::xml_document& document, const std::string& project, const ProjectProperties& properties,
                ProjectFiles& files) {
    for (const pugi::xml_node group : document.child("Project").children("ItemGroup")) {
        for (const pugi::xml_node item : group.children()) {
            const std::string_view kind = item.name();
            if (kind != "Compile" && kind != "ProjectReference") continue;
            std::string path =
                project_relative_path(folder_of(project), properties.expand(item.attribute("Include").value()));
            if (!is_file(path)) continue;
            const char* used =
                item.attribute("ReferenceOutputAssembly").as_string(item.child_value("ReferenceOutputAssembly"));
            if (kind == "Compile") {
                files.sources.push_back(std::move(path));
            } else if (is_project_file(path) && lower_case(used) != "false") {
                files.references.push_back(std::move(path));
            }
        }
    }
}

}  // namespace

bool is_project_file(std::string_view path) {
    return has_extension(path, ".csproj") || has_extension(path, ".fsproj") || has_extension(path, ".vbproj");
}

bool is_solution_file(std::string_view path) { return has_extension(path, ".sln") || has_extension(path, ".slnx"); }

std::vector<std::string> projects_of_solution(const std::string& path) {
    std::vector<std::string> listed;
    if (has_extension(path, ".slnx")) {
        pugi::xml_document document;
        load_xml(document, path);
        for (const pugi::xpath_node& project : document.select_nodes("/Solution/Project | /Solution/Folder/Project")) {
            listed.emplace_back(project.node().attribute("Path").value());
        }
    } else {
        // Project("{kind}") = "name", "path", "{id}"
        for (const std::string& line : split_lines(MappedFile::open(path)->bytes().text())) {
            if (line.find("Project(") == std::string::npos) continue;
            size_t start = 0;
            for (int quote = 0; quote < 5; ++quote) start = std::min(line.find('"', start), line.size() - 1) + 1;
            listed.push_back(line.substr(start, line.find('"', start) - start));
        }
    }
    std::erase_if(listed, [](const std::string& entry) { return !is_project_file(entry); });
    for (std::string& entry : listed) entry = project_relative_path(folder_of(path), entry);
    return listed;
}

ProjectFiles read_project(const std::string& path) {
    const std::string project = join_path(real_path(std::string(folder_of(path))), file_name_of(path));
    const std::string props = nearest_build_props(project);
    ProjectProperties properties(project);
    pugi::xml_document document;
    if (!props.empty()) {
        load_xml(document, props);
        properties.read(document, props);
    }
    load_xml(document, path);
    properties.read(document, project);

    ProjectFiles files{find_builds(project, props, properties), {path}};
    read_items(document, project, properties, files);
    // A project of the old style, without an SDK, compiles only what it lists.
    if (document.child("Project").attribute("ToolsVersion") && !document.child("Project").attribute("Sdk"))
        return files;
    const std::string extension = lower_case(project.substr(without_extension(project).size(), 3));
    for (std::string& source : files_below(std::string(folder_of(project)), holds_no_own_source)) {
        if (has_extension(source, extension)) files.sources.push_back(std::move(source));
    }
    return files;
}

}  // namespace unheap
