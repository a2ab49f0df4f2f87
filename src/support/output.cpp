#include "support/output.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "support/error.h"

namespace unheap {
namespace {

std::string unused_name_beside(const std::filesystem::path& destination) {
    static std::atomic<unsigned> names_made = 0;
    return (destination.parent_path() / fmt::format(".unheap-{}-{}", getpid(), names_made++)).string();
}

std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// A file without a name vanishes with the process, however that ends. Null where the file system has no such files.
std::FILE* open_unnamed_file(const std::filesystem::path& folder) {
    constexpr mode_t permissions = 0666;
    const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
    if (descriptor < 0) return nullptr;
    const bool can_be_named = access(path_of_descriptor(descriptor).c_str(), F_OK) == 0;
    std::FILE* stream = can_be_named ? fdopen(descriptor, "wb") : nullptr;
    if (stream == nullptr) close(descriptor);
    return stream;
}

}  // namespace

Output::Output(std::string path) : name_(std::move(path)) {
    namespace fs = std::filesystem;
    if (name_.empty() || name_ == "-") {
        name_ = "standard output";
        return;
    }
    std::error_code problem;
    const fs::file_status existing = fs::status(name_, problem);
    if (fs::exists(existing) && !fs::is_regular_file(existing)) {
        stream_ = std::fopen(name_.c_str(), "wbe");
        if (stream_ == nullptr) fail_to_write(errno);
        return;
    }

    // Renaming onto a symbolic link would replace the link, and leave the file it names as it was.
    const fs::path destination = fs::weakly_canonical(fs::current_path(problem) / name_, problem);
    if (!problem) fs::create_directories(destination.parent_path(), problem);
    if (problem) fail_to_write(problem.value());
    destination_ = destination.string();

    stream_ = open_unnamed_file(destination.parent_path());
    while (stream_ == nullptr) {
        temporary_ = unused_name_beside(destination);
        stream_ = std::fopen(temporary_.c_str(), "wbxe");
        if (stream_ == nullptr && errno != EEXIST) fail_to_write(errno);
    }
    if (fs::exists(existing)) fchmod(fileno(stream_), static_cast<mode_t>(existing.permissions()));
}

Output::~Output() {
    if (stream_ != nullptr && stream_ != stdout) std::fclose(stream_);
    if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void Output::write(std::string_view text) {
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail_to_write(errno);
}

void Output::write_contents_of(const std::string& source) {
    const auto close = [](std::FILE* stream) { std::fclose(stream); };
    const std::unique_ptr<std::FILE, decltype(close)> input(std::fopen(source.c_str(), "rbe"));
    const auto fail_to_read = [&] { fail("{}: cannot be read: {}", source, std::generic_category().message(errno)); };
    if (!input) fail_to_read();
    std::string chunk(size_t{1} << 17, '\0');
    while (std::feof(input.get()) == 0) {
        const size_t count = std::fread(chunk.data(), 1, chunk.size(), input.get());
        if (std::ferror(input.get()) != 0) fail_to_read();
        write({chunk.data(), count});
    }
}

void Output::finish() {
    if (stream_ == nullptr) return;
    if (std::fflush(stream_) != 0) fail_to_write(errno);
    // A file stays without a name only while it is open, and a process may not open many.
    rlimit open_files{};
    getrlimit(RLIMIT_NOFILE, &open_files);
    if (!temporary_.empty() || static_cast<rlim_t>(fileno(stream_)) > open_files.rlim_cur / 2)
        close_under_hidden_name();
}

// A link cannot replace a file, so the finished one gets a name of its own first.
void Output::close_under_hidden_name() {
    while (!destination_.empty() && temporary_.empty()) {
        const std::string unnamed = path_of_descriptor(fileno(stream_)), name = unused_name_beside(destination_);
        if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
            temporary_ = name;
        } else if (errno != EEXIST) {
            fail_to_write(errno);
        }
    }
    if (!is_standard_output() && std::fclose(std::exchange(stream_, nullptr)) != 0) fail_to_write(errno);
}

void Output::commit() {
    finish();
    if (stream_ != nullptr) close_under_hidden_name();
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail_to_write(errno);
    temporary_.clear();
}

void Output::copy_permissions(const std::string& source) {
    std::error_code problem;
    const std::filesystem::perms permissions = std::filesystem::status(source, problem).permissions();
    if (problem) fail_to_write(problem.value());
    const auto mode = static_cast<mode_t>(permissions & std::filesystem::perms::all);
    if (!destination_.empty() && fchmod(fileno(stream_), mode) != 0) fail_to_write(errno);
}

bool Output::replaces(const std::string& path) const {
    std::error_code absent;
    if (destination_.empty() || path.empty()) return false;
    return std::filesystem::equivalent(destination_, path, absent) ||
           std::filesystem::weakly_canonical(std::filesystem::absolute(path, absent), absent) == destination_;
}

void Output::fail_to_write(int cause) const {
    fail("{}: cannot be written: {}", name_, std::generic_category().message(cause));
}

void write_file(const std::string& path, std::string_view contents) {
    Output output(path);
    output.write(contents);
    output.commit();
}

void write_file(const std::string& path, std::span<const uint8_t> contents) {
    write_file(path, std::string_view(reinterpret_cast<const char*>(contents.data()), contents.size()));
}

void make_folder(const std::string& path) {
    std::error_code problem;
    std::filesystem::create_directories(path, problem);
    if (problem) fail("{}: cannot be made: {}", path, problem.message());
}

void report_write_faults_as_errors() {
    // A handler, unlike SIG_IGN, is not inherited by the programs that we start.
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
        struct sigaction action{};
        action.sa_handler = [](int) {};
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace unheap
