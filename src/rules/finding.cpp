#include "rules/finding.h"

#include <algorithm>
#include <tuple>

#include "types/assembly.h"

namespace unheap {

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
