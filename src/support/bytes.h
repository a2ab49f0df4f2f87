// Bounds-checked views of a file's bytes. Each view knows its file, so every error can name it.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace unheap {

static_assert(std::endian::native == std::endian::little, "PE files are read in place");

class Bytes {
public:
    Bytes() = default;
    // `file` must outlive the view.
    Bytes(std::span<const uint8_t> data, const char* file) : data_(data.data()), size_(data.size()), file_(file) {}

    const uint8_t* data() const { return data_; }
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const char* file() const { return file_; }
    std::span<const uint8_t> span() const { return {data_, size_}; }
    std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }

    Bytes slice(size_t offset, size_t count) const {
        require(offset, count);
        return {{data_ + offset, count}, file_};
    }
    Bytes from(size_t offset) const {
        require(offset, 0);
        return {{data_ + offset, size_ - offset}, file_};
    }

    template <typename T>
    T read(size_t offset) const {
        require(offset, sizeof(T));
        T value;
        std::memcpy(&value, data_ + offset, sizeof(T));
        return value;
    }

    // The text from `offset` up to a zero byte.
    std::string_view c_string(size_t offset) const;

    // Throws "FILE: damaged file: CAUSE".
    [[noreturn]] void damaged(std::string_view cause) const;

private:
    void require(size_t offset, size_t count) const {
        if (offset > size_ || count > size_ - offset) [[unlikely]] {
            damaged("a structure runs past the end of its data");
        }
    }

    const uint8_t* data_ = nullptr;
    size_t size_ = 0;
    const char* file_ = "";
};

class ByteReader {
public:
    explicit ByteReader(Bytes bytes, size_t position = 0) : bytes_(bytes), position_(position) {}

    const Bytes& bytes() const { return bytes_; }
    size_t position() const { return position_; }
    bool at_end() const { return position_ >= bytes_.size(); }
    size_t remaining() const { return at_end() ? 0 : bytes_.size() - position_; }
    void skip(size_t count) { position_ += count; }
    void align(size_t alignment) { position_ = (position_ + alignment - 1) & ~(alignment - 1); }
    uint8_t peek() const { return bytes_.read<uint8_t>(position_); }

    template <typename T>
    T read() {
        const T value = bytes_.read<T>(position_);
        position_ += sizeof(T);
        return value;
    }
    Bytes take(size_t count) {
        const Bytes part = bytes_.slice(position_, count);
        position_ += count;
        return part;
    }

    // The compressed integers of ECMA-335 II.23.2.
    uint32_t compressed() {
        const auto first = read<uint8_t>();
        return first < 0x80 ? first : compressed_tail(first);
    }
    int32_t compressed_signed();

private:
    uint32_t compressed_tail(uint8_t first);

    Bytes bytes_;
    size_t position_;
};

}  // namespace unheap
