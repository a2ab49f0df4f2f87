// Unpacks zip archives and deflate streams, within limits on what they may grow to.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/mapped_file.h"

namespace unheap {

constexpr size_t max_unpacked_size = size_t{1} << 30;

// The entries whose names are `wanted`, sorted by name. Each one's path is the archive's, a slash, and its name. Fails
// with the archive's name where it is damaged, or where they come to more than `max_unpacked_size`.
std::vector<std::unique_ptr<MappedFile>> unpack_zip(const std::string& path,
                                                    const std::function<bool(std::string_view name)>& wanted);

// A raw deflate stream that must give exactly `size` bytes.
std::vector<uint8_t> inflate_exactly(Bytes compressed, size_t size);
std::vector<uint8_t> deflate_raw(std::span<const uint8_t> contents);

}  // namespace unheap
