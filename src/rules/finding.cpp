#include "rules/finding.h"

#include <algorithm>
#include <tuple>

#include "analysis/source_map.h"
#include "types/assembly.h"

namespace unheap {

SourcePosition position_of(const Place& place) {
    if (place.type->missing || place.type->assembly->pdb() == nullptr) return {};
    if (place.method != nullptr && place.method->has_body())
        return position_of(*place.method, place.offset.value_or(0));
    for (const MethodDef& method : methods_of(*place.type)) {
        if (const SourcePosition position = method.has_body() ? position_of(method, 0) : SourcePosition())
            return position;
    }
    return {};
}

void sort_findings(std::vector<Finding>& findings) {
    const auto key = [](const Finding& finding) {
        const Place& place = finding.place;
        return std::tuple(finding.rule, place.type->assembly->name(), std::string_view(place.type->assembly->path()),
                          place.type->token, place.method != nullptr ? place.method->token : Token(),
                          place.field != nullptr ? place.field->token : Token(), place.offset,
                          std::string_view(finding.message));
    };
    std::ranges::stable_sort(findings, {}, key);
}

}  // namespace unheap
