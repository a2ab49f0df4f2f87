#include "support/archive.h"

#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "support/error.h"

namespace unheap {
namespace {

// No deflate stream grows by more than this, so a larger claim is refused before memory is taken for it.
constexpr size_t max_deflate_ratio = 1032;

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipArchive open_zip(const MappedFile& file) {
    zip_error_t problem;
    zip_error_init(&problem);
    zip_source_t* source = zip_source_buffer_create(file.bytes().data(), file.bytes().size(), 0, &problem);
    zip_t* archive = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &problem) : nullptr;
    const std::string cause = zip_error_strerror(&problem);
    zip_error_fini(&problem);
    if (archive == nullptr) {
        zip_source_free(source);
        fail("{}: is not a package, or is damaged: {}", file.path(), cause);
    }
    return {archive, &zip_discard};
}

std::vector<uint8_t> read_zip_entry(zip_t* archive, const zip_stat_t& entry, const std::string& path) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen_index(archive, entry.index, 0),
                                                                    &zip_fclose);
    if (!stream) fail("{}: cannot be unpacked: {}", path, zip_strerror(archive));
    // Asking for one byte more reaches the end of the stream, where the checksum is compared.
    std::vector<uint8_t> contents(entry.size + 1);
    const zip_int64_t count = zip_fread(stream.get(), contents.data(), contents.size());
    uint8_t extra = 0;
    if (count < 0 || zip_fread(stream.get(), &extra, 1) < 0) {
        fail("{}: cannot be unpacked: {}", path, zip_file_strerror(stream.get()));
    }
    if (static_cast<zip_uint64_t>(count) != entry.size) fail("{}: cannot be unpacked: its size is not as listed", path);
    contents.pop_back();
    return contents;
}

}  // namespace

struct ZipEntries::State {
    explicit State(const std::string& path) : file(MappedFile::open(path)), archive(open_zip(*file)) {}

    std::unique_ptr<MappedFile> file;
    ZipArchive archive;
    std::map<std::string, zip_stat_t> entries;
    std::mutex lock;  // libzip reads an archive on one thread at a time.
};

ZipEntries::ZipEntries(const std::string& path, const EntryFilter& wanted) : state_(std::make_unique<State>(path)) {
    zip_t* archive = state_->archive.get();
    size_t total = 0;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive, static_cast<zip_uint64_t>(index), 0, &entry) != 0) {
            fail("{}: damaged package: {}", path, zip_strerror(archive));
        }
        if (!wanted(entry.name)) continue;
        if (entry.size > max_unpacked_size - total) fail("{}: unpacks to more than the limit of 1 GiB", path);
        if (entry.size / max_deflate_ratio > state_->file->bytes().size()) {
            fail("{}: damaged package: {} claims an impossible size", path, entry.name);
        }
        total += entry.size;
        const bool is_new = state_->entries.try_emplace(entry.name, entry).second;
        if (!is_new && read(entry.name) != read_zip_entry(archive, entry, path + '/' + entry.name)) {
            fail("{}: holds two different entries named {}", path, entry.name);
        }
    }
}

ZipEntries::~ZipEntries() = default;

std::vector<std::string> ZipEntries::names() const {
    std::vector<std::string> all;
    all.reserve(state_->entries.size());
    for (const auto& [name, entry] : state_->entries) all.push_back(name);
    return all;
}

std::vector<uint8_t> ZipEntries::read(const std::string& name) const {
    const std::scoped_lock guard(state_->lock);
    return read_zip_entry(state_->archive.get(), state_->entries.at(name), state_->file->path() + '/' + name);
}

std::vector<std::unique_ptr<MappedFile>> unpack_zip(const std::string& path, const EntryFilter& wanted) {
    const ZipEntries entries(path, wanted);
    std::vector<std::unique_ptr<MappedFile>> files;
    for (const std::string& name : entries.names())
        files.push_back(MappedFile::adopt(fmt::format("{}/{}", path, name), entries.read(name)));
    return files;
}

std::vector<uint8_t> inflate_exactly(Bytes compressed, size_t size) {
    if (size > max_unpacked_size || size / max_deflate_ratio > compressed.size()) {
        compressed.damaged("compressed data claims an impossible size");
    }
    std::vector<uint8_t> contents(size);
    z_stream stream{};
    stream.next_in = const_cast<uint8_t*>(compressed.data());
    stream.avail_in = static_cast<uInt>(compressed.size());
    stream.next_out = contents.data();
    stream.avail_out = static_cast<uInt>(size);
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    const bool complete = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    if (!complete) compressed.damaged("compressed data does not unpack");
    return contents;
}

std::vector<uint8_t> deflate_raw(std::span<const uint8_t> contents) {
    constexpr int level = 3, memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    std::vector<uint8_t> compressed(deflateBound(&stream, contents.size()));
    stream.next_in = const_cast<uint8_t*>(contents.data());
    stream.avail_in = static_cast<uInt>(contents.size());
    stream.next_out = compressed.data();
    stream.avail_out = static_cast<uInt>(compressed.size());
    deflate(&stream, Z_FINISH);
    compressed.resize(stream.total_out);
    deflateEnd(&stream);
    return compressed;
}

}  // namespace unheap
