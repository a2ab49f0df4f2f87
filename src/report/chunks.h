#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace unheap {

// Splits `count` items into runs, has `render(text, begin, end)` write each on any core, and hands the texts to `take`
// in order. Only a few runs are held at once, so memory does not grow with the report.
void render_chunks(size_t count, const std::function<void(std::string&, size_t, size_t)>& render,
                   const std::function<void(std::string_view)>& take);

}  // namespace unheap
