#include "rules/finding.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/source_map.h"
#include "types/assembly.h"

namespace unheap {

void locate_findings(std::vector<Finding>& findings) {
    std::map<const MethodDef*, SourceMap> lines;
    const auto position_in = [&](const MethodDef& method, uint32_t offset) {
        return method.has_body() ? lines.try_emplace(&method, method).first->second.at(offset) : SourcePosition();
    };
    const auto locate = [&](Place& place) {
        if (place.type->missing || place.type->assembly->pdb() == nullptr) return;
        if (place.method != nullptr) place.position = position_in(*place.method, place.offset.value_or(0));
        if (place.method != nullptr && place.method->has_body()) return;
        for (const MethodDef& method : methods_of(*place.type)) {
            if (!place.position) place.position = position_in(method, 0);
        }
    };
    for (Finding& finding : findings) {
        locate(finding.place);
        for (ChainStep& step : finding.chain) locate(step.place);
    }
    const auto repeats = std::ranges::unique(findings, [](const Finding& first, const Finding& second) {
        const SourcePosition& at = first.place.position;
        return at && at.line == second.place.position.line && at.column == second.place.position.column &&
               first.place.method == second.place.method && first.message == second.message;
    });
    findings.erase(repeats.begin(), repeats.end());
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
