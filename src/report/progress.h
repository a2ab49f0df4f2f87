#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace unheap {

// One line on standard error that is redrawn as work advances, and erased at the end. It shows only on a terminal, and
// only once the work has taken long enough to wonder about.
class Progress {
public:
    Progress(std::string activity, size_t total);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    // May be called from any thread.
    void advance(size_t steps = 1);

private:
    std::string activity_;
    size_t total_;
    bool visible_;
    std::atomic<size_t> done_ = 0;
    std::atomic<int64_t> next_draw_;  // In milliseconds of the steady clock.
};

// Makes room for other text; the line returns with the next advance.
void erase_progress_line();

}  // namespace unheap
