#include "analysis/source_map.h"

#include <algorithm>

#include "analysis/generated_code.h"
#include "types/assembly.h"

namespace unheap {
namespace {

// Gives each hidden point the position that stands for it. Empty where all are hidden.
std::vector<SequencePoint> visible_points(const Pdb& pdb, Token method) {
    std::vector<SequencePoint> points = pdb.sequence_points(method);
    while (!points.empty() && points.back().hidden()) points.pop_back();
    for (size_t next = points.size(); next > 1; --next) {
        SequencePoint& point = points[next - 2];
        if (!point.hidden()) continue;
        const uint32_t offset = point.offset;
        point = points[next - 1];
        point.offset = offset;
    }
    return points;
}

std::vector<SequencePoint> points_standing_for(const Pdb& pdb, const MethodDef& method) {
    std::vector<SequencePoint> points = visible_points(pdb, method.token);
    if (!points.empty()) return points;
    if (const MethodDef* move_next = move_next_of(method)) points = visible_points(pdb, move_next->token);
    if (points.size() > 1) points.resize(1);
    return points;
}

}  // namespace

SourcePosition SourceMap::at(uint32_t offset) const {
    if (method_->missing || !method_->token) return {};
    const Pdb* pdb = method_->assembly().pdb();
    if (pdb == nullptr) return {};
    if (!read_) points_ = points_standing_for(*pdb, *method_);
    read_ = true;
    if (points_.empty()) return {};
    auto point = std::ranges::upper_bound(points_, offset, {}, &SequencePoint::offset);
    if (point != points_.begin()) --point;
    return {pdb->document_path(point->document), point->line, point->column};
}

}  // namespace unheap
