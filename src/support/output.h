// Where a command's result goes: standard output, or a file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace unheap {

class Output {
public:
    // An empty path or "-" means standard output. Missing folders are made. Until `commit`, a file that is already at
    // `path` stays as it was; devices and pipes are written directly.
    explicit Output(std::string path = {});
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // These fail with the file's name and the cause: a full disk, a closed pipe.
    void write(std::string_view text);
    void write_contents_of(const std::string& source);
    // Ends the writing, so that `commit` has only to put the file in its place. For files that belong together.
    void finish();
    void commit();

    // Gives the new file the permissions of another.
    void copy_permissions(const std::string& source);

    bool is_standard_output() const { return stream_ == stdout; }
    bool replaces(const std::string& path) const;

private:
    void close_under_hidden_name();
    [[noreturn]] void fail_to_write(int cause) const;

    std::string name_;
    std::string destination_;
    std::string temporary_;  // Empty where the stream is written directly.
    std::FILE* stream_ = stdout;
};

// Replaces the file in one step.
void write_file(const std::string& path, std::string_view contents);
void write_file(const std::string& path, std::span<const uint8_t> contents);
// With the folders above it.
void make_folder(const std::string& path);

// Makes writes to a closed pipe or past a size limit fail as errors, where they would end the process by a signal.
void report_write_faults_as_errors();

}  // namespace unheap
