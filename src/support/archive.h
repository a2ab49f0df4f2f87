// Unpacks zip archives and deflate streams, within limits on what they may grow to.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/mapped_file.h"

namespace unheap {

constexpr size_t max_unpacked_size = size_t{1} << 30;

using EntryFilter = std::function<bool(std::string_view name)>;

// The entries of an archive whose names are `wanted`, each unpacked only when it is read. Threads may share it.
class ZipEntries {
public:
    // Fails with the archive's name where it is damaged, where two entries of one name differ, or where they come to
    // more than `max_unpacked_size`.
    ZipEntries(const std::string& path, const EntryFilter& wanted);
    ~ZipEntries();

    // Sorted, each once.
    std::vector<std::string> names() const;
    // Fails where the entry is damaged.
    std::vector<uint8_t> read(const std::string& name) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

// All of those entries, sorted by name. Each one's path is the archive's, a slash, and its name.
std::vector<std::unique_ptr<MappedFile>> unpack_zip(const std::string& path, const EntryFilter& wanted);

// A raw deflate stream that must give exactly `size` bytes.
std::vector<uint8_t> inflate_exactly(Bytes compressed, size_t size);
std::vector<uint8_t> deflate_raw(std::span<const uint8_t> contents);

}  // namespace unheap
