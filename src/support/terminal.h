#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace unheap {

enum class Stream : uint8_t { Out, Error };

struct Terminal {
    bool interactive = false;  // A terminal that can redraw a line.
    bool colour = false;       // Interactive, and NO_COLOR is not set.
    size_t width = 120;
};

Terminal terminal_of(Stream stream);

// Unbuffered. A failure is ignored, as there is nowhere left to report it.
void write_standard_error(std::string_view text);

}  // namespace unheap
