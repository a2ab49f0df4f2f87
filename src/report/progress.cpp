#include "report/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "support/terminal.h"

namespace unheap {
namespace {

constexpr int64_t milliseconds_before_first_draw = 400;
constexpr int64_t milliseconds_between_draws = 100;

std::atomic<bool> progress_line_drawn = false;

int64_t steady_milliseconds() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace

Progress::Progress(std::string activity, size_t total)
    : activity_(std::move(activity)),
      total_(std::max<size_t>(total, 1)),
      visible_(terminal_of(Stream::Error).interactive),
      next_draw_(steady_milliseconds() + milliseconds_before_first_draw) {}

Progress::~Progress() { erase_progress_line(); }

void Progress::advance(size_t steps) {
    if (!visible_) return;
    const size_t done = std::min(done_ += steps, total_);
    const int64_t now = steady_milliseconds();
    int64_t due = next_draw_;
    if (now < due || !next_draw_.compare_exchange_strong(due, now + milliseconds_between_draws)) return;
    progress_line_drawn = true;
    write_standard_error(fmt::format("\r\x1b[K{} {}%", activity_, done * 100 / total_));
}

void erase_progress_line() {
    if (progress_line_drawn.exchange(false)) write_standard_error("\r\x1b[K");
}

}  // namespace unheap
