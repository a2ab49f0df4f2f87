#include "metadata/pdb.h"

#include <algorithm>

#include "support/archive.h"
#include "support/error.h"
#include "support/folders.h"

namespace unheap {
namespace {

// Names are joined from shared parts, so a small file could otherwise spell out gigabytes.
constexpr size_t max_document_text = size_t{64} << 20;
constexpr int64_t max_source_line = 0x20000000, max_source_column = 0x10000, hidden_source_line = 0xFEEFEE;
constexpr uint32_t debugger_hidden_local = 1;

std::string read_document_name(const Metadata& metadata, BlobIndex name, size_t& budget) {
    ByteReader reader(metadata.blob(name));
    const auto separator = reader.read<char>();
    std::string path;
    for (bool first = true; !reader.at_end(); first = false) {
        if (!first && separator != 0) path += separator;
        const std::string_view part = metadata.blob(BlobIndex{reader.compressed()}).text();
        if (part.size() >= budget) metadata.damaged("the names of its documents are too long");
        budget -= part.size() + 1;
        path += part;
    }
    return path;
}

std::vector<SequencePoint> decode_sequence_points(Bytes blob, uint32_t document, size_t document_count) {
    ByteReader reader(blob);
    reader.compressed();  // The signature of the locals.
    if (document == 0) document = reader.compressed();

    std::vector<SequencePoint> points;
    points.reserve(blob.size() / 5);
    int64_t offset = 0, line = -1, column = 0;
    while (!reader.at_end()) {
        const uint32_t advance = reader.compressed();
        if (advance == 0 && !points.empty()) {
            document = reader.compressed();
            continue;
        }
        offset += advance;
        if (document == 0 || document > document_count || offset > INT32_MAX) blob.damaged("a bad sequence point");
        SequencePoint& point = points.emplace_back(SequencePoint{static_cast<uint32_t>(offset), document});

        const int64_t lines = reader.compressed();
        const int64_t columns = lines == 0 ? int64_t{reader.compressed()} : int64_t{reader.compressed_signed()};
        if (lines == 0 && columns == 0) continue;
        const bool first_visible = line < 0;
        line = first_visible ? reader.compressed() : line + reader.compressed_signed();
        column = first_visible ? reader.compressed() : column + reader.compressed_signed();
        if (line < 0 || line + lines >= max_source_line || std::min(column, column + columns) < 0 ||
            std::max(column, column + columns) > max_source_column) {
            blob.damaged("a bad sequence point");
        }
        if (line == hidden_source_line) continue;
        point.line = static_cast<uint32_t>(line);
        point.column = static_cast<uint32_t>(column);
        point.end_line = static_cast<uint32_t>(line + lines);
        point.end_column = static_cast<uint32_t>(column + columns);
    }
    return points;
}

// A CodeView record is "RSDS", the PDB's GUID, an age, and the PDB's path.
constexpr size_t code_view_guid = 4, code_view_path = 24;

bool belongs_to(const Pdb& pdb, const DebugEntry& entry) {
    const Bytes id = pdb.metadata().stream("#Pdb");
    return entry.type == DebugEntry::code_view && entry.data.read<Guid>(code_view_guid) == id.read<Guid>(0) &&
           entry.timestamp == id.read<uint32_t>(sizeof(Guid));
}

std::unique_ptr<MappedFile> unpack_embedded_pdb(const Module& module, Bytes data) {
    if (data.slice(0, 4).text() != "MPDB") data.damaged("no signature");
    return MappedFile::adopt(module.path(), inflate_exactly(data.from(8), data.read<uint32_t>(4)));
}

// A renamed assembly still gives its PDB's first name.
std::string path_of_pdb_beside(const Module& module, const std::vector<DebugEntry>& entries) {
    std::string path = std::string(without_extension(module.path())) + ".pdb";
    if (is_file(path)) return path;
    for (const DebugEntry& entry : entries) {
        if (entry.type != DebugEntry::code_view) continue;
        const std::string_view recorded = entry.data.c_string(code_view_path);
        path = join_path(folder_of(module.path()), recorded.substr(recorded.find_last_of("/\\") + 1));
        if (has_extension(path, ".pdb") && is_file(path)) return path;
    }
    return {};
}

PdbSearch accept_separate_pdb(const Module& module, const std::vector<DebugEntry>& entries,
                              std::unique_ptr<MappedFile> file) {
    const std::string path = file->path();
    if (file->bytes().text().starts_with("Microsoft C/C++")) {
        return {nullptr, fmt::format("{} is a Windows PDB, so there are no line numbers: build with "
                                     "<DebugType>portable</DebugType>",
                                     path)};
    }
    auto pdb = std::make_unique<Pdb>(std::move(file), false);
    if (std::ranges::none_of(entries, [&](const DebugEntry& entry) { return belongs_to(*pdb, entry); })) {
        return {nullptr, fmt::format("{} is stale (it comes from another build than {}), so there are no line numbers",
                                     path, file_name_of(module.path()))};
    }
    return {std::move(pdb), {}};
}

}  // namespace

Pdb::Pdb(std::unique_ptr<MappedFile> file, bool embedded)
    : file_(std::move(file)), metadata_(file_->bytes()), embedded_(embedded) {
    if (metadata_.stream("#Pdb").size() < sizeof(Guid) + 4) metadata_.damaged("it has no #Pdb stream");
    size_t budget = max_document_text;
    documents_.reserve(metadata_.row_count(Table::Document));
    for (const uint32_t row : metadata_.rows(Table::Document)) {
        documents_.push_back(read_document_name(metadata_, metadata_.row<DocumentRow>(row).name, budget));
    }
}

std::vector<SequencePoint> Pdb::sequence_points(Token method) const {
    if (!method || method.row() > metadata_.row_count(Table::MethodDebugInformation)) return {};
    try {
        const auto row = metadata_.row<MethodDebugInformationRow>(method.row());
        const Bytes blob = metadata_.blob(row.sequence_points);
        if (blob.empty()) return {};
        return decode_sequence_points(blob, row.document, documents_.size());
    } catch (const Error&) {
        met_damage_.store(true, std::memory_order_relaxed);
        return {};
    }
}

std::string_view Pdb::local_name(Token method, uint32_t slot, uint32_t offset) const {
    try {
        for (const uint32_t scope_row : metadata_.rows_for(Table::LocalScope, method)) {
            const auto scope = metadata_.row<LocalScopeRow>(scope_row);
            if (offset < scope.start_offset || offset - scope.start_offset >= scope.length) continue;
            for (const uint32_t row : metadata_.owned_rows({Table::LocalScope, scope_row}, Table::LocalVariable)) {
                const auto local = metadata_.row<LocalVariableRow>(row);
                if (local.index == slot && (local.attributes & debugger_hidden_local) == 0) {
                    return metadata_.string(local.name);
                }
            }
        }
    } catch (const Error&) {
        met_damage_.store(true, std::memory_order_relaxed);
    }
    return {};
}

PdbSearch find_pdb(const Module& module, std::unique_ptr<MappedFile> packaged) {
    std::string subject = "the PDB of " + module.path();
    try {
        const std::vector<DebugEntry> entries = module.image().debug_entries();
        const auto embedded = std::ranges::find(entries, DebugEntry::embedded_pdb, &DebugEntry::type);
        if (embedded != entries.end()) {
            return {std::make_unique<Pdb>(unpack_embedded_pdb(module, embedded->data), true), {}};
        }
        std::unique_ptr<MappedFile> file = std::move(packaged);
        if (!file) {
            const std::string path = module.file().on_disk() ? path_of_pdb_beside(module, entries) : "";
            if (path.empty()) return {};
            file = MappedFile::open(path);
        }
        subject = file->path();
        return accept_separate_pdb(module, entries, std::move(file));
    } catch (const Error&) {
        return {nullptr, subject + " is damaged or unreadable, so there are no line numbers"};
    }
}

}  // namespace unheap
