// Paths and folders. Paths are UTF-8 text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace unheap {

enum class PathKind : uint8_t { Absent, File, Folder, Other };

// Follows links.
PathKind path_kind(const std::string& path);
inline bool is_file(const std::string& path) { return path_kind(path) == PathKind::File; }
inline bool is_folder(const std::string& path) { return path_kind(path) == PathKind::Folder; }

struct FolderEntry {
    std::string name;
    PathKind kind = PathKind::Absent;
    bool is_link = false;
};

// Sorted by name; empty for what is not a folder. Fails for a folder that cannot be read.
std::vector<FolderEntry> list_folder(const std::string& path);
// The paths of the files at any depth, sorted. Links to folders are not followed, and folders that `skip` accepts are
// not entered.
std::vector<std::string> files_below(const std::string& folder, bool (*skip)(const std::string& folder) = nullptr);

// The real path of `folder`, or of the nearest folder above it, that holds one of `names`; empty where none does.
std::string nearest_folder_with(const std::string& folder, std::initializer_list<std::string_view> names);

// Later files give larger numbers; an absent one gives the smallest.
int64_t modified_time(const std::string& path);
// Absolute, with links resolved.
std::string real_path(const std::string& path);
// Relative to the current folder where it lies inside it, and otherwise absolute.
std::string short_path(const std::string& path);

// An absolute `name` stands by itself.
std::string join_path(std::string_view folder, std::string_view name);
// "." for a bare name.
std::string_view folder_of(std::string_view path);
std::string_view file_name_of(std::string_view path);
std::string_view without_extension(std::string_view path);
// Ignores case. `extension` includes its dot.
bool has_extension(std::string_view path, std::string_view extension);

// File and assembly names ignore the case of ASCII letters.
std::string lower_case(std::string_view name);

std::string home_folder();
// The real path of a program on PATH; empty where there is none.
std::string find_on_path(std::string_view program);

}  // namespace unheap
