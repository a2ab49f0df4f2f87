// Reads project and solution files as far as finding their output needs. MSBuild itself would take a second for each.
#pragma once

#include <string>
#include <vector>

namespace unheap {

bool is_project_file(std::string_view path);
bool is_solution_file(std::string_view path);

// The project files that a .sln or .slnx lists.
std::vector<std::string> projects_of_solution(const std::string& path);

struct ProjectFiles {
    std::vector<std::string> builds;      // Its assembly in each configuration and target that is built, sorted.
    std::vector<std::string> sources;     // The project file too.
    std::vector<std::string> references;  // The projects whose assemblies it uses.
};

// Fails with the file's name where it is not XML.
ProjectFiles read_project(const std::string& path);

}  // namespace unheap
