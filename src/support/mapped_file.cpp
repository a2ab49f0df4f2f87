#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/error.h"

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

}  // namespace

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
    return file;
}

std::unique_ptr<MappedFile> MappedFile::adopt(std::string path, std::vector<uint8_t> contents) {
    std::unique_ptr<MappedFile> file(new MappedFile(std::move(path)));
    file->owned_ = std::move(contents);
    file->data_ = file->owned_;
    return file;
}

MappedFile::~MappedFile() {
    if (mapped_) munmap(const_cast<uint8_t*>(data_.data()), data_.size());
}

}  // namespace unheap
