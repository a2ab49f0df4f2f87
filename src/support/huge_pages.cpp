#include "support/huge_pages.h"

#include <cstdlib>

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <utility>

void unheap::prefer_huge_pages() {
    constexpr int huge_page = 2 << 20, advised_bytes = 12 * huge_page;
    thread_local bool asked = false;
    if (std::exchange(asked, true)) return;
    // With these, the block below is part of the thread's heap, and stays so when it is freed.
    mallopt(M_MMAP_THRESHOLD, advised_bytes + 2 * huge_page);  // NOLINT(concurrency-mt-unsafe)
    mallopt(M_TRIM_THRESHOLD, 2 * advised_bytes);              // NOLINT(concurrency-mt-unsafe)
    mallopt(M_TOP_PAD, advised_bytes);                         // NOLINT(concurrency-mt-unsafe)
    constexpr size_t page = 4096;
    void* block = std::aligned_alloc(page, advised_bytes);
    if (block == nullptr) return;
    madvise(block, advised_bytes, MADV_HUGEPAGE);
    // What lies before the first huge page is kept, and never touched.
    const size_t head = (0 - reinterpret_cast<uintptr_t>(block)) % huge_page;
    [[maybe_unused]] thread_local void* const kept = std::realloc(block, std::max(head, page));
}
#else
void unheap::prefer_huge_pages() {}
#endif
