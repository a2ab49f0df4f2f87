#include "support/bytes.h"

#include "support/error.h"

namespace unheap {

std::string_view Bytes::c_string(size_t offset) const {
    const std::string_view rest = from(offset).text();
    const size_t end = rest.find('\0');
    if (end == std::string_view::npos) damaged("a name has no end");
    return rest.substr(0, end);
}

void Bytes::damaged(std::string_view cause) const { fail("{}: damaged file: {}", file_, cause); }

uint32_t ByteReader::compressed_tail(uint8_t first) {
    if ((first & 0xC0) == 0x80) return (first & 0x3FU) << 8 | read<uint8_t>();
    if ((first & 0xE0) != 0xC0) bytes_.damaged("a compressed integer is invalid");
    uint32_t value = first & 0x1FU;
    for (int i = 0; i < 3; ++i) value = value << 8 | read<uint8_t>();
    return value;
}

int32_t ByteReader::compressed_signed() {
    const size_t start = position_;
    const uint32_t rotated = compressed();
    const auto magnitude = static_cast<int32_t>(rotated >> 1);
    if ((rotated & 1) == 0) return magnitude;
    const size_t length = position_ - start;
    if (length == 1) return magnitude - 0x40;
    return magnitude - (length == 2 ? 0x2000 : 0x10000000);
}

}  // namespace unheap
