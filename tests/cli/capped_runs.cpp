#include "cli/capped_runs.h"

#include <fmt/core.h>

namespace unheap::test {
namespace {

// Sanitizers reserve terabytes of address space, so only the cap on time holds for them.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr const char* caps = R"(ulimit -t 120; exec "$0" "$@")";
#else
constexpr const char* caps = R"(ulimit -t 20 -d 500000; exec "$0" "$@")";
#endif

}  // namespace

ProcessResult run_capped(const Words& arguments) {
    Words words{"bash", "-c", caps, binary_path("unheap")};
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.insert(words.end(), {"--threads", "2"});
    const ProcessResult result = run_process({.arguments = words});
    EXPECT_LE(result.status, 2) << arguments.front() << ": " << result.errors;
    EXPECT_FALSE(contains(result.errors, "out of memory") || contains(result.errors, "Sanitizer")) << result.errors;
    return result;
}

std::string run_capped_commands(const std::string& path) {
    const std::vector<Words> commands{{"scan", "--all", "--paths"},
                                      {"layout", "--all"},
                                      {"il"},
                                      {"verify"},
                                      {"check"},
                                      {"explain", "--method", "User.*"},
                                      {"optimize", "--output", scratch_folder()}};
    std::string printed;
    for (Words command : commands) {
        command.push_back(path);
        const ProcessResult result = run_capped(command);
        EXPECT_TRUE(result.status != 2 || contains(result.errors, path)) << command.front() << ": " << result.errors;
        printed += result.errors + result.output;
    }
    return printed;
}

void expect_printed(const std::string& path, std::string_view text) {
    const std::string printed = run_capped_commands(path);
    EXPECT_TRUE(contains(printed, text)) << printed.substr(0, 2000);
}

std::string repeated(std::string_view text, int count) {
    std::string all;
    for (int number = 0; number < count; ++number) all += fmt::format(fmt::runtime(text), number, number + 1);
    return all;
}

std::string assembly_with(const std::string& declarations, const std::string& code) {
    std::string image = read_file(assemble_text("Cases", fmt::format(R"(
        .assembly extern mscorlib {{}}
        .assembly extern Other {{}}
        .assembly Cases {{}}
        {}
        .class public User {{ .method public static void Run() {{ .maxstack 65535 {} ret }} }})",
                                                                     declarations, code)));
    if (const size_t name = image.find("Other"); name != std::string::npos) image.replace(name, 5, "Cases");
    const std::string path = scratch_folder() + "/Cases.dll";
    write_file(path, image);
    return path;
}

}  // namespace unheap::test
