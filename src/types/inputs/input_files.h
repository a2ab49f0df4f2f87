// Turns PATHs into open modules.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metadata/module.h"

namespace unheap {

struct InputFile {
    std::unique_ptr<Module> module;
    std::unique_ptr<MappedFile> packaged_pdb;
};

// In the order of the PATHs, and by path within a folder or package. Adds to `notes` what it skipped.
std::vector<InputFile> open_input_files(const std::vector<std::string>& paths, std::vector<std::string>& notes);

// Ends in .dll or .exe.
bool is_assembly_name(std::string_view path);

}  // namespace unheap
