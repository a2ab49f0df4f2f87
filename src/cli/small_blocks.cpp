// The program's `new` and `delete`. The analyses make and drop many small vectors, more at a time than the C library
// keeps at hand, so each thread keeps the blocks that it frees in lists by size. Every block comes from `malloc`.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)

#include <array>
#include <cstdlib>
#include <new>

namespace {

// The sizes that `malloc` gives anyway: 8 more than a multiple of 16.
constexpr size_t block_class_of(size_t size) { return (size + 7) / 16; }
constexpr size_t size_of_block_class(size_t block_class) { return block_class * 16 + 8; }
constexpr size_t largest_kept_block = size_of_block_class(127);
constexpr size_t max_kept_blocks_of_class = 256;

struct FreeBlock {
    FreeBlock* next;
};

struct FreeBlocks {
    FreeBlock* first;
    size_t count;
};

constinit thread_local std::array<FreeBlocks, block_class_of(largest_kept_block) + 1> free_blocks{};

}  // namespace

void* operator new(size_t size) {
    if (size <= largest_kept_block) {
        FreeBlocks& list = free_blocks[block_class_of(size)];
        if (FreeBlock* block = list.first) {
            list = {block->next, list.count - 1};
            return block;
        }
        size = size_of_block_class(block_class_of(size));
    }
    if (void* block = std::malloc(size)) return block;
    throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }

[[gnu::noinline]] void operator delete(void* block, size_t size) noexcept {
    if (size <= largest_kept_block && block != nullptr) {
        FreeBlocks& list = free_blocks[block_class_of(size)];
        if (list.count < max_kept_blocks_of_class) {
            list = {new (block) FreeBlock{list.first}, list.count + 1};
            return;
        }
    }
    std::free(block);
}

#endif
