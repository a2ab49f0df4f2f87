#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace unheap {

// The read-only contents of a file: mapped from disk, or held in memory when they came out of an archive.
class MappedFile {
public:
    static constexpr size_t max_size = size_t{1} << 31;

    // Fails with the path and the cause.
    static std::unique_ptr<MappedFile> open(std::string path);
    static std::unique_ptr<MappedFile> adopt(std::string path, std::vector<uint8_t> contents);

    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    const std::string& path() const { return path_; }
    Bytes bytes() const { return {data_, path_.c_str()}; }
    bool on_disk() const { return mapped_; }

private:
    explicit MappedFile(std::string path) : path_(std::move(path)) {}

    std::string path_;
    std::vector<uint8_t> owned_;
    std::span<const uint8_t> data_;
    bool mapped_ = false;
};

}  // namespace unheap
