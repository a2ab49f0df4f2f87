// The folder that `optimize` writes: a copy of its inputs, in which some assemblies are replaced.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "emit/writer.h"
#include "support/archive.h"
#include "types/workspace.h"

namespace unheap {

class OutputFolder {
public:
    // Writes nothing. Fails where two inputs would land on one file, or where an input would be overwritten.
    OutputFolder(const Workspace& workspace, std::string folder);

    const std::string& destination_of(const Assembly& assembly) const;
    void replace(const Assembly& assembly, emit::WrittenAssembly written);

    // After a failure to write, no file is replaced. Files that are in the folder already, and have no counterpart,
    // stay.
    void write() const;

private:
    struct File {
        std::string source;
        bool on_disk = true;
        std::span<const uint8_t> contents;  // Where it is not simply a copy of a file on disk.
        // Or else of this entry of a package, which is unpacked only while it is written.
        const ZipEntries* package = nullptr;
        std::string entry;
    };

    void add_file(const std::string& destination, File file);
    void add_folder(const std::string& source);
    void add_assembly(const std::string& source);
    void add_package(const std::string& source, const std::string& beside);
    void protect_inputs() const;

    std::string folder_;
    std::map<std::string, File> files_;                // By destination.
    std::map<std::string, std::string> destinations_;  // By the source's identity.
    std::vector<std::string> subfolders_;
    std::set<std::string> input_folders_;  // Real paths.
    std::deque<ZipEntries> packages_;
    std::vector<emit::WrittenAssembly> written_;
};

}  // namespace unheap
