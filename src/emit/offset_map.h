// Where the IL offsets of a method went when it was rewritten.
#pragma once

#include "emit/method_bodies.h"

namespace unheap::emit {

// Inlined code counts as the call that it replaced.
class OffsetMap {
public:
    struct Range {
        uint32_t start = 0, end = 0;
    };

    explicit OffsetMap(const WrittenMethod& method);

    // Of the first instruction at or after `old` that is left.
    uint32_t position(uint32_t old) const;
    // The shortest range that holds all that is left of `old`; empty if nothing is.
    Range range(Range old) const;

private:
    struct Piece {
        uint32_t old;
        Range now;
    };
    std::vector<Piece> pieces_;  // By old offset.
    uint32_t size_;
};

}  // namespace unheap::emit
