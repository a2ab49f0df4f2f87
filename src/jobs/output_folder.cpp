#include "jobs/output_folder.h"

#include <algorithm>
#include <optional>

#include "metadata/pdb.h"
#include "support/error.h"
#include "support/file_changes.h"
#include "support/folders.h"
#include "support/output.h"
#include "support/parallel.h"
#include "support/platform.h"
#include "types/inputs/input_files.h"
#include "types/inputs/package_dependencies.h"

namespace unheap {
namespace {

// The same for every path to one entry of a folder. A link is not the file that it names.
std::string entry_identity(std::string_view path) {
    return path_key(join_path(real_path(std::string(folder_of(path))), file_name_of(path)));
}

bool is_at_or_below(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) &&
           (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

// By the rules of Windows too, where the output may be used.
bool leads_outside(std::string_view entry) {
    std::string path = fmt::format("/{}/", entry);
    std::ranges::replace(path, '\\', '/');
    const bool has_drive = entry.size() >= 2 && entry[1] == ':';
    return has_drive || path.starts_with("//") || path.find("/../") != std::string::npos;
}

[[noreturn]] void fail_for_collision(std::string_view first, std::string_view second, std::string_view destination) {
    fail("{} and {} would both be written to {}: optimize them into different folders", first, second, destination);
}

}  // namespace

OutputFolder::OutputFolder(const Workspace& workspace, std::string folder) : folder_(std::move(folder)) {
    if (const PathKind kind = path_kind(folder_); kind != PathKind::Absent && kind != PathKind::Folder) {
        fail("{}: is not a folder, and --output needs one", folder_);
    }
    for (const Assembly* assembly : workspace.assemblies()) {
        if (const std::string refusal = why_only_readable(assembly->module()); !refusal.empty()) throw Error(refusal);
    }
    // Folders come first, so that a file that is also named keeps its place in them.
    for (const std::string& path : workspace.paths()) {
        if (is_folder(path)) add_folder(path);
    }
    std::set<std::string> packages;
    for (const Assembly* assembly : workspace.assemblies()) {
        if (!assembly->module().file().on_disk()) {
            packages.insert(package_around(assembly->path()));
        } else if (!destinations_.contains(entry_identity(assembly->path()))) {
            add_assembly(assembly->path());
            if (const Pdb* pdb = assembly->pdb(); pdb != nullptr && !pdb->embedded()) {
                add_file(join_path(folder_, file_name_of(pdb->file().path())), {pdb->file().path()});
            }
        }
    }
    for (const std::string& package : packages) {
        const auto copy = destinations_.find(entry_identity(package));
        add_package(package, copy != destinations_.end() ? std::string(folder_of(copy->second)) : folder_);
    }
    // An assembly is copied as it was read, whatever has taken its place since.
    for (const Assembly* assembly : workspace.assemblies()) {
        files_.at(destination_of(*assembly)).contents = assembly->module().file().bytes().span();
    }
    protect_inputs();
}

void OutputFolder::add_file(const std::string& destination, File file) {
    const std::string identity = entry_identity(file.source);
    const auto [entry, is_new] = files_.try_emplace(destination, file);
    if (!is_new && entry_identity(entry->second.source) != identity) {
        fail_for_collision(entry->second.source, file.source, destination);
    }
    destinations_.try_emplace(identity, destination);
}

// Links are followed, so that the copy runs wherever it is moved.
void OutputFolder::add_folder(const std::string& source) {
    struct Visit {
        std::string source, destination;
        std::vector<std::string> way;  // The real paths of the folders above.
    };
    for (std::vector<Visit> pending{{source, folder_}}; !pending.empty();) {
        Visit visit = std::move(pending.back());
        pending.pop_back();
        const std::string real = real_path(visit.source);
        if (std::ranges::any_of(visit.way, [&](const std::string& above) { return is_at_or_below(above, real); }))
            continue;
        visit.way.push_back(real);
        input_folders_.insert(real);
        subfolders_.push_back(visit.destination);
        for (const FolderEntry& entry : list_folder(visit.source)) {
            const std::string from = join_path(visit.source, entry.name), to = join_path(visit.destination, entry.name);
            if (entry.kind == PathKind::File) add_file(to, {from});
            if (entry.kind == PathKind::Folder && !entry.is_link) pending.push_back({from, to, visit.way});
            // Last, so that an assembly's own place is the one without links.
            if (entry.kind == PathKind::Folder && entry.is_link) pending.insert(pending.begin(), {from, to, visit.way});
        }
    }
}

void OutputFolder::add_assembly(const std::string& source) {
    add_file(join_path(folder_, file_name_of(source)), {source});
    for (const std::string_view extension : {".runtimeconfig.json", ".deps.json"}) {
        const std::string settings = std::string(without_extension(source)).append(extension);
        if (is_file(settings)) add_file(join_path(folder_, file_name_of(settings)), {settings});
    }
}

void OutputFolder::add_package(const std::string& source, const std::string& beside) {
    const std::string_view stem = without_extension(file_name_of(source));
    if (leads_outside(stem)) fail("{}: its name leaves no folder to unpack it into", source);
    const std::string folder = join_path(beside, stem);
    std::set<std::string> places;
    const ZipEntries& package =
        packages_.emplace_back(source, [](std::string_view name) { return !name.ends_with('/'); });
    for (const std::string& name : package.names()) {
        if (leads_outside(name)) fail("{}: the entry {} would lie outside the package", source, name);
        if (!places.insert(path_key(real_path(join_path(folder, name)))).second) {
            fail("{}: the entry {} would be written over another", source, name);
        }
        add_file(join_path(folder, name), {fmt::format("{}/{}", source, name), false, {}, &package, name});
    }
}

// Goes by real paths, as writing follows links.
void OutputFolder::protect_inputs() const {
    std::map<std::string, std::string_view> inputs;
    for (const auto& [destination, file] : files_) inputs.emplace(real_path(file.source), file.source);
    std::map<std::string, std::string_view> sources;
    for (const auto& [destination, file] : files_) {
        // Where names ignore case, two that differ can still be one file.
        if (const auto [other, is_new] = sources.try_emplace(path_key(destination), file.source); !is_new) {
            fail_for_collision(other->second, file.source, destination);
        }
        const std::string real = real_path(destination);
        if (const auto input = inputs.find(real); input != inputs.end()) {
            fail("{}: would be overwritten: give --output a folder apart from the inputs", input->second);
        }
        for (std::string_view above = real; above != folder_of(above);) {
            above = folder_of(above);
            if (!input_folders_.contains(std::string(above))) continue;
            fail("{}: lies inside the input {}: give --output a folder apart from the inputs", destination, above);
        }
    }
}

const std::string& OutputFolder::destination_of(const Assembly& assembly) const {
    return destinations_.at(entry_identity(assembly.path()));
}

void OutputFolder::replace(const Assembly& assembly, emit::WrittenAssembly written) {
    const std::string& destination = destination_of(assembly);
    const emit::WrittenAssembly& kept = written_.emplace_back(std::move(written));
    files_.at(destination).contents = kept.image;

    // Symbols that could not be rewritten would give wrong lines.
    files_.erase(destination + ".mdb");
    if (kept.pdb.empty()) {
        files_.erase(std::string(without_extension(destination)) + ".pdb");
        return;
    }
    const MappedFile& pdb = assembly.pdb()->file();
    files_[join_path(folder_of(destination), file_name_of(pdb.path()))] = {pdb.path(), pdb.on_disk(), kept.pdb};
}

void OutputFolder::write() const {
    for (const std::string& folder : subfolders_) make_folder(folder);
    std::vector<const std::pair<const std::string, File>*> files;
    files.reserve(files_.size());
    for (const auto& entry : files_) files.push_back(&entry);
    // A rewritten assembly may hold copies of the others' code, so none is replaced before all are written.
    std::vector<std::optional<Output>> outputs(files.size());
    parallel_for(files.size(), [&](size_t index) {
        const auto& [destination, file] = *files[index];
        Output& output = outputs[index].emplace(destination);
        if (file.on_disk && file.contents.empty()) output.write_contents_of(file.source);
        if (file.on_disk) output.copy_permissions(file.source);
        if (file.package != nullptr && file.contents.empty()) {
            const std::vector<uint8_t> unpacked = file.package->read(file.entry);
            output.write(Bytes(unpacked, "").text());
        }
        output.write(Bytes(file.contents, "").text());
        output.finish();
    });
    require_unchanged_files();
    for (std::optional<Output>& output : outputs) output->commit();
}

}  // namespace unheap
