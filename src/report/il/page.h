#pragma once

#include <algorithm>
#include <string>

#include "report/il/spelling.h"
#include "report/text.h"

namespace unheap::il {

// The part of a listing that one thread is writing.
struct Page {
    std::string& text;
    const Spelling& spelling;
    const Metadata& metadata;
    TextStyle style;
    size_t depth = 0;

    // Indents a new line; the caller ends it.
    std::string& start(std::string_view first_words = {}) const {
        constexpr size_t deepest_shown = 24;
        return text.append(2 * std::min(depth, deepest_shown), ' ').append(first_words);
    }
    void line(std::string_view words) const { start(words) += '\n'; }
    void comment(Style colour, std::string_view untrusted) const {
        style.paint(start(), colour, fmt::format("// {}", untrusted));
        text += '\n';
    }
    void open() {
        line("{");
        ++depth;
    }
    void close() {
        --depth;
        line("}");
    }
};

}  // namespace unheap::il
