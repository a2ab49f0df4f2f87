#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <mutex>
#include <system_error>

#include "support/error.h"
#include "support/file_changes.h"

namespace unheap {
namespace {

struct OpenDescriptor {
    int number;
    ~OpenDescriptor() {
        if (number >= 0) close(number);
    }
};

[[noreturn]] void fail_to_read(const std::string& path) {
    fail("{}: cannot be read: {}", path, std::generic_category().message(errno));
}

// The files that are mapped now, by their paths, each as it was then.
struct Mappings {
    std::mutex lock;
    std::map<std::pair<std::string_view, const MappedFile*>, struct stat> files;
};

// Never destroyed, as static objects may hold files.
Mappings& mappings() {
    static auto* all = new Mappings;
    return *all;
}

std::string changed_file_error(std::string_view path) {
    return fmt::format("{}: changed while it was being read: run unheap again when it is complete", path);
}

void (*end_for_lost_data)(std::string_view) = nullptr;

// The signal comes from a plain read of the file, so this thread holds neither our lock nor the allocator's.
void handle_bus_error(int signal, siginfo_t* cause, void* /*context*/) {
    const std::scoped_lock guard(mappings().lock);
    for (const auto& [key, status] : mappings().files) {
        const Bytes bytes = key.second->bytes();
        if (reinterpret_cast<uintptr_t>(cause->si_addr) - reinterpret_cast<uintptr_t>(bytes.data()) < bytes.size()) {
            end_for_lost_data(changed_file_error(key.first));
        }
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

void require_unchanged_files() {
    const std::scoped_lock guard(mappings().lock);
    for (const auto& [key, then] : mappings().files) {
        struct stat now{};
        if (stat(key.second->path().c_str(), &now) != 0 || now.st_dev != then.st_dev || now.st_ino != then.st_ino)
            continue;
        if (now.st_size != then.st_size || now.st_mtim.tv_sec != then.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then.st_mtim.tv_nsec) {
            throw Error(changed_file_error(key.first));
        }
    }
}

void on_reading_lost_data(void (*end)(std::string_view error)) {
    end_for_lost_data = end;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = handle_bus_error;
    sigaction(SIGBUS, &action, nullptr);
}

std::unique_ptr<MappedFile> MappedFile::open(std::string path) {
    // Without O_NONBLOCK, opening a named pipe would wait for its writer.
    const OpenDescriptor descriptor{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status{};
    if (descriptor.number < 0 || fstat(descriptor.number, &status) != 0) fail_to_read(path);
    if (!S_ISREG(status.st_mode)) fail("{}: is not a regular file", path);
    const auto size = static_cast<size_t>(status.st_size);
    if (size > max_size) fail("{}: is larger than the limit of 2 GiB", path);

    std::unique_ptr<MappedFile> file(new MappedFile(std::move(path)));
    if (size == 0) return file;
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.number, 0);
    if (start == MAP_FAILED) fail_to_read(file->path_);
    file->data_ = {static_cast<const uint8_t*>(start), size};
    file->mapped_ = true;
    const std::scoped_lock guard(mappings().lock);
    mappings().files[{file->path_, file.get()}] = status;
    return file;
}

std::unique_ptr<MappedFile> MappedFile::adopt(std::string path, std::vector<uint8_t> contents) {
    std::unique_ptr<MappedFile> file(new MappedFile(std::move(path)));
    file->owned_ = std::move(contents);
    file->data_ = file->owned_;
    return file;
}

MappedFile::~MappedFile() {
    if (!mapped_) return;
    {
        const std::scoped_lock guard(mappings().lock);
        mappings().files.erase({path_, this});
    }
    munmap(const_cast<uint8_t*>(data_.data()), data_.size());
}

}  // namespace unheap
