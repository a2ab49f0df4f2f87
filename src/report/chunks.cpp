#include "report/chunks.h"

#include <algorithm>
#include <array>

#include "support/parallel.h"

namespace unheap {

void render_chunks(size_t count, const std::function<void(std::string&, size_t, size_t)>& render,
                   const std::function<void(std::string_view)>& take) {
    // The strings are reused from one batch to the next, which spares most page faults.
    std::array<std::string, 64> texts;
    const size_t chunk_size = std::clamp<size_t>(count / (texts.size() * 2), 1, 128);
    for (size_t first = 0; first < count; first += chunk_size * texts.size()) {
        const size_t chunks = std::min(texts.size(), (count - first + chunk_size - 1) / chunk_size);
        parallel_for(chunks, [&](size_t chunk) {
            // Written on this thread's stack, because neighbours in the array share a cache line.
            std::string text = std::move(texts[chunk]);
            text.clear();
            const size_t begin = first + (chunk * chunk_size);
            render(text, begin, std::min(count, begin + chunk_size));
            texts[chunk] = std::move(text);
        });
        for (size_t chunk = 0; chunk < chunks; ++chunk) take(texts[chunk]);
    }
}

}  // namespace unheap
