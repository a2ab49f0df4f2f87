#include "emit/offset_map.h"

#include <algorithm>

namespace unheap::emit {

OffsetMap::OffsetMap(const WrittenMethod& method) : size_(method.code.il.size()) {
    const std::vector<Origin>& origins = method.code.origins;
    for (size_t at = 0; at < origins.size(); ++at) {
        uint32_t old = origins[at].offset;
        for (uint16_t frame = origins[at].frame; frame != 0; frame = method.body->frames[frame].parent) {
            old = method.body->frames[frame].call_offset;
        }
        pieces_.push_back({old, {origins[at].position, at + 1 < origins.size() ? origins[at + 1].position : size_}});
    }
    std::ranges::stable_sort(pieces_, {}, &Piece::old);
}

uint32_t OffsetMap::position(uint32_t old) const {
    const auto piece = std::ranges::lower_bound(pieces_, old, {}, &Piece::old);
    return piece != pieces_.end() ? piece->now.start : size_ - 1;
}

OffsetMap::Range OffsetMap::range(Range old) const {
    Range now{size_, 0};
    auto piece = std::ranges::lower_bound(pieces_, old.start, {}, &Piece::old);
    for (; piece != pieces_.end() && piece->old < old.end; ++piece) {
        now = {std::min(now.start, piece->now.start), std::max(now.end, piece->now.end)};
    }
    return now.start < now.end ? now : Range{};
}

}  // namespace unheap::emit
