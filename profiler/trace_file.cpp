#include "trace_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace unheap::profiler {
namespace {

constexpr size_t max_size = size_t{1} << 30;
constexpr size_t growth = size_t{1} << 18;

// Going past the limit would raise SIGXFSZ in the program.
bool is_within_file_limit(size_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

}  // namespace

TraceFile::TraceFile(const std::string& folder) : path_(folder + "/trace-XXXXXX") {
    const int file = mkostemp(path_.data(), O_CLOEXEC);
    if (file < 0) throw std::bad_alloc();
    // Mapped once at its largest size, so that records never move.
    void* base = mmap(nullptr, max_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    close(file);
    if (base == MAP_FAILED) throw std::bad_alloc();
    base_ = static_cast<std::byte*>(base);
    grow(sizeof(trace::Header));
    header() = {.magic = trace::magic,
                .version = trace::version,
                .used = sizeof(trace::Header),
                .state = trace::State::Refused,
                .process_id = static_cast<uint32_t>(getpid())};
}

// The blocks are reserved before they are touched: a full disk would otherwise end the program with SIGBUS. The file is
// opened anew each time because the program may close descriptors that it does not know.
void TraceFile::grow(size_t size) {
    const size_t wanted = (size + growth - 1) / growth * growth;
    const bool may_grow = !is_full_ && wanted <= max_size && is_within_file_limit(wanted);
    const int file = may_grow ? open(path_.c_str(), O_RDWR | O_CLOEXEC) : -1;
    int error = EINTR;
    while (file >= 0 && error == EINTR) {
        error = posix_fallocate(file, static_cast<off_t>(size_), static_cast<off_t>(wanted - size_));
    }
    if (file >= 0) close(file);
    is_full_ = error != 0;
    if (is_full_) throw std::bad_alloc();
    size_ = wanted;
}

trace::Id TraceFile::append_bytes(std::span<const std::byte> fixed, std::span<const std::byte> tail, size_t size) {
    const std::scoped_lock guard(lock_);
    const uint32_t start = header().used;
    if (start + size > size_) grow(start + size);
    std::ranges::copy(tail, std::ranges::copy(fixed, base_ + start).out);
    std::atomic_ref(header().used).store(static_cast<uint32_t>(start + size), std::memory_order_release);
    return trace::Id{start};
}

}  // namespace unheap::profiler
