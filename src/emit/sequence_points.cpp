#include "emit/sequence_points.h"

#include <algorithm>

namespace unheap::emit {
namespace {

int32_t signed_step(uint32_t from, uint32_t to) { return static_cast<int32_t>(to - from); }

// The Sequence Points Blob of the portable PDB format. `document` is 0 where the points lie in several.
ByteBuffer encode_points(std::span<const SequencePoint> points, uint32_t document, Token locals) {
    ByteBuffer out;
    out.compressed(locals.row());
    if (document == 0) out.compressed(document = points[0].document);
    const SequencePoint* visible = nullptr;
    uint32_t offset = 0;
    for (const SequencePoint& point : points) {
        if (point.document != document) {
            out.compressed(0);
            out.compressed(document = point.document);
        }
        out.compressed(point.offset - offset);
        offset = point.offset;
        if (point.hidden()) {
            out.u16(0);
            continue;
        }
        out.compressed(point.end_line - point.line);
        if (point.end_line == point.line) {
            out.compressed(point.end_column - point.column);
        } else {
            out.compressed_signed(signed_step(point.column, point.end_column));
        }
        if (visible == nullptr) {
            out.compressed(point.line);
            out.compressed(point.column);
        } else {
            out.compressed_signed(signed_step(visible->line, point.line));
            out.compressed_signed(signed_step(visible->column, point.column));
        }
        visible = &point;
    }
    return out;
}

}  // namespace

uint32_t SequencePointWriter::import_document(const Pdb& source, uint32_t document) {
    if (&source == &pdb_) return document;
    if (documents_.empty()) {
        for (const uint32_t own : pdb_.metadata().rows(Table::Document))
            documents_.emplace(pdb_.document_path(own), own);
    }
    const std::string_view path = source.document_path(document);
    if (const auto known = documents_.find(path); known != documents_.end()) return known->second;

    ByteBuffer name;
    name.u8(0);  // No separator, and one part.
    name.compressed(static_cast<uint32_t>(builder_.add_blob(bytes_of(path))));
    const Metadata& metadata = source.metadata();
    const auto copy_guid = [&](GuidIndex index) {
        return index == GuidIndex{} ? index : builder_.add_guid(metadata.guid(index));
    };
    const auto row = metadata.row<DocumentRow>(document);
    const DocumentRow copy{builder_.add_blob(name.span()), copy_guid(row.hash_algorithm),
                           builder_.add_blob(metadata.blob(row.hash).span()), copy_guid(row.language)};
    return documents_[path] = builder_.add_row(copy).row();
}

const std::vector<SequencePoint>& SequencePointWriter::points_of(const MethodDef* method) {
    const auto [entry, is_new] = points_.try_emplace(method);
    if (is_new && method != nullptr && method->token && method->assembly().pdb() != nullptr) {
        const Pdb& source = *method->assembly().pdb();
        entry->second = source.sequence_points(method->token);
        for (SequencePoint& point : entry->second) point.document = import_document(source, point.document);
    }
    return entry->second;
}

// Hidden code that was inlined would show in a stack trace under whatever line came before it, so it too takes the
// call's.
const SequencePoint* SequencePointWriter::point_of(const ir::Body& body, Origin origin) {
    for (;;) {
        const ir::Frame& frame = body.frames[origin.frame];
        const std::vector<SequencePoint>& points = points_of(frame.method);
        const auto after = std::ranges::upper_bound(points, origin.offset, {}, &SequencePoint::offset);
        const SequencePoint* point = after == points.begin() ? nullptr : &*(after - 1);
        if (origin.frame == 0 || (point != nullptr && !point->hidden())) return point;
        origin = {origin.position, frame.parent, frame.call_offset};
    }
}

MethodDebugInformationRow SequencePointWriter::lines_of(const WrittenMethod& method) {
    std::vector<SequencePoint> points;
    const SequencePoint* current = nullptr;
    for (const Origin& origin : method.code.origins) {
        const SequencePoint* point = point_of(*method.body, origin);
        if (point == current) continue;
        current = point;
        points.push_back(point != nullptr ? *point : SequencePoint{.document = points.back().document});
        points.back().offset = origin.position;
    }
    if (points.empty()) return {};
    const auto in_first_document = [&](const SequencePoint& point) { return point.document == points[0].document; };
    const uint32_t document = std::ranges::all_of(points, in_first_document) ? points[0].document : 0;
    return {document, builder_.add_blob(encode_points(points, document, method.locals).span())};
}

}  // namespace unheap::emit
