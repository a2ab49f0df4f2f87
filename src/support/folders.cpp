#include "support/folders.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "support/error.h"
#include "support/process.h"

namespace unheap {
namespace {

#ifdef _WIN32
constexpr std::string_view folder_separators = "/\\", program_suffix = ".exe";
constexpr char path_list_separator = ';';
constexpr const char* home_variable = "USERPROFILE";
#else
constexpr std::string_view folder_separators = "/", program_suffix;
constexpr char path_list_separator = ':';
constexpr const char* home_variable = "HOME";
#endif

PathKind kind_of_entry(const std::filesystem::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_regular_file(ignored)) return PathKind::File;
    if (entry.is_directory(ignored)) return PathKind::Folder;
    return entry.exists(ignored) ? PathKind::Other : PathKind::Absent;
}

}  // namespace

PathKind path_kind(const std::string& path) {
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(path, ignored);
    if (is_regular_file(status)) return PathKind::File;
    if (is_directory(status)) return PathKind::Folder;
    return exists(status) ? PathKind::Other : PathKind::Absent;
}

std::vector<FolderEntry> list_folder(const std::string& path) {
    std::vector<FolderEntry> entries;
    std::error_code problem, ignored;
    for (std::filesystem::directory_iterator entry(path, problem), end; !problem && entry != end;
         entry.increment(problem)) {
        entries.push_back({entry->path().filename().string(), kind_of_entry(*entry), entry->is_symlink(ignored)});
    }
    if (problem && is_folder(path)) fail("{}: cannot be read: {}", path, problem.message());
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
}

std::vector<std::string> files_below(const std::string& folder, bool (*skip)(const std::string&)) {
    std::vector<std::string> files, pending{folder};
    while (!pending.empty()) {
        const std::string current = std::move(pending.back());
        pending.pop_back();
        for (const FolderEntry& entry : list_folder(current)) {
            std::string path = join_path(current, entry.name);
            if (entry.kind == PathKind::File) {
                files.push_back(std::move(path));
            } else if (entry.kind == PathKind::Folder && !entry.is_link && (skip == nullptr || !skip(path))) {
                pending.push_back(std::move(path));
            }
        }
    }
    std::ranges::sort(files);
    return files;
}

std::string nearest_folder_with(const std::string& folder, std::initializer_list<std::string_view> names) {
    if (!is_folder(folder)) return {};
    for (std::string at = real_path(folder);; at = std::string(folder_of(at))) {
        for (const std::string_view name : names) {
            if (path_kind(join_path(at, name)) != PathKind::Absent) return at;
        }
        if (folder_of(at).size() >= at.size()) return {};
    }
}

int64_t modified_time(const std::string& path) {
    std::error_code problem;
    const auto time = std::filesystem::last_write_time(path, problem);
    return problem ? std::numeric_limits<int64_t>::min() : time.time_since_epoch().count();
}

std::string real_path(const std::string& path) {
    std::error_code problem;
    const std::filesystem::path real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, problem), problem);
    return problem ? path : real.string();
}

std::string short_path(const std::string& path) {
    const std::filesystem::path real = real_path(path);
    const std::filesystem::path relative = real.lexically_relative(real_path("."));
    return relative.empty() || *relative.begin() == ".." ? real.string() : relative.string();
}

std::string join_path(std::string_view folder, std::string_view name) {
    return (std::filesystem::path(folder) / name).string();
}

std::string_view folder_of(std::string_view path) {
    const size_t separator = path.find_last_of(folder_separators);
    return separator == std::string_view::npos ? "." : path.substr(0, std::max<size_t>(separator, 1));
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of(folder_separators) + 1); }

std::string_view without_extension(std::string_view path) {
    const std::string_view name = file_name_of(path);
    const size_t dot = name.rfind('.');
    return dot == std::string_view::npos ? path : path.substr(0, path.size() - name.size() + dot);
}

bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() && lower_case(path.substr(path.size() - extension.size())) == extension;
}

std::string lower_case(std::string_view name) {
    std::string lowered(name);
    for (char& letter : lowered) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lowered;
}

std::string home_folder() { return environment_variable(home_variable); }

std::string find_on_path(std::string_view program) {
    const std::string folders = environment_variable("PATH");
    for (size_t start = 0; start < folders.size();) {
        const size_t end = std::min(folders.find(path_list_separator, start), folders.size());
        const std::string candidate = join_path(folders.substr(start, end - start), program).append(program_suffix);
        if (is_file(candidate)) return real_path(candidate);
        start = end + 1;
    }
    return {};
}

}  // namespace unheap
