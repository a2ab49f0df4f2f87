// This process, and the programs that it starts.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace unheap {

struct ProcessRequest {
    std::vector<std::string> arguments;                            // The first is the program, looked up on PATH.
    std::vector<std::pair<std::string, std::string>> environment;  // Set on top of ours.
    std::string folder;                                            // Empty for ours.
    // When captured, the program reads an empty input. Otherwise it shares our streams, and Ctrl+C ends only it.
    bool capture = true;
    double timeout_seconds = 0;  // For a captured program; 0 waits for ever.
};

struct ProcessResult {
    int status = 0;  // As a shell gives it: 128 plus the number of a fatal signal.
    bool timed_out = false;
    std::string output;
    std::string errors;
    double seconds = 0;
    size_t peak_bytes = 0;  // Resident memory.
};

// Waits for the program to end. Fails, with its name, only where it cannot be started.
ProcessResult run_process(const ProcessRequest& request);

// Empty where it is not set.
std::string environment_variable(const char* name);

// The folder of the running executable, with links resolved.
std::string executable_folder();

// Ends the process without running destructors: freeing a large analysis takes longer than printing it.
[[noreturn]] void exit_at_once(int status);

}  // namespace unheap
