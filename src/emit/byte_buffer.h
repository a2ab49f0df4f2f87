// Bytes being written, in the encodings of ECMA-335.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/error.h"

namespace unheap::emit {

using ByteSpan = std::span<const uint8_t>;

constexpr size_t align_up(size_t value, size_t alignment) { return (value + alignment - 1) / alignment * alignment; }

inline ByteSpan bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view text_of(ByteSpan bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

class ByteBuffer {
public:
    uint32_t size() const { return static_cast<uint32_t>(bytes_.size()); }
    ByteSpan span() const { return bytes_; }
    std::vector<uint8_t> release() { return std::move(bytes_); }
    void reserve(size_t count) { bytes_.reserve(count); }

    void u8(uint32_t value) { bytes_.push_back(static_cast<uint8_t>(value)); }
    void u16(uint32_t value) { put(static_cast<uint16_t>(value)); }
    void u32(uint32_t value) { put(value); }
    void append(ByteSpan bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
    void c_string(std::string_view text) {
        append(bytes_of(text));
        u8(0);
    }
    // Adds zeros, which stay writable until the buffer grows again.
    uint8_t* extend(size_t count) {
        bytes_.resize(bytes_.size() + count);
        return bytes_.data() + bytes_.size() - count;
    }
    void truncate(size_t count) { bytes_.resize(count); }
    void align(size_t alignment) { bytes_.resize(align_up(bytes_.size(), alignment)); }

    template <typename T>
    void put(const T& value) {
        extend(sizeof(T));
        patch(size() - sizeof(T), value);
    }
    template <typename T>
    void patch(size_t offset, const T& value) {
        static_assert(std::is_trivially_copyable_v<T>);
        std::memcpy(bytes_.data() + offset, &value, sizeof(T));
    }

    void overwrite(size_t offset, ByteSpan bytes) { std::memcpy(bytes_.data() + offset, bytes.data(), bytes.size()); }

    // II.23.2
    void compressed(uint32_t value) { big_endian(value, value < 0x80 ? 1 : value < 0x4000 ? 2 : 4); }
    void compressed_signed(int32_t value) {
        const int width = value >= -0x40 && value < 0x40 ? 1 : value >= -0x2000 && value < 0x2000 ? 2 : 4;
        const uint32_t mask = width == 1 ? 0x3F : width == 2 ? 0x1FFF : 0xFFFFFFF;
        big_endian((static_cast<uint32_t>(value) & mask) << 1 | (value < 0 ? 1 : 0), width);
    }

private:
    void big_endian(uint32_t value, int width) {
        if (value >= 0x20000000) fail("{} is too large for a compressed integer", value);
        value |= width == 1 ? 0 : width == 2 ? 0x8000 : 0xC0000000;
        for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) u8(value >> shift);
    }

    std::vector<uint8_t> bytes_;
};

}  // namespace unheap::emit
