#include "analysis/profile/tail_calls.h"

#include <algorithm>
#include <set>

#include "types/assembly.h"

namespace unheap {

TailCalls::TailCalls(const TracedProgram& program, MethodOutlines& outlines) : outlines_(outlines) {
    std::vector<const MethodDef*> methods;
    for (const Trace::MethodId id : ir::Ids<Trace::MethodId>(program.trace().methods.size())) {
        const MethodDef* method = program.method(id);
        if (method != nullptr && method->is_virtual()) methods.push_back(method);
    }
    const auto identity = [](const MethodDef* method) { return std::pair(method->assembly().name(), method->token); };
    std::ranges::sort(methods, {}, identity);
    methods.erase(std::ranges::unique(methods).begin(), methods.end());
    for (const MethodDef* method : methods) overrides_.emplace(name_in_interface(*method), method);
}

std::vector<const MethodDef*> TailCalls::targets_of(const MethodDef& called) const {
    std::vector<const MethodDef*> targets = {&called};
    if (!called.is_virtual()) return targets;
    const auto [first, last] = overrides_.equal_range(called.name);
    for (auto each = first; each != last; ++each) targets.push_back(each->second);
    return targets;
}

const std::vector<TailCall>& TailCalls::between(const MethodDef& called, const MethodDef& reached) {
    constexpr size_t max_length = 4, max_methods = 64;
    const auto [entry, is_new] = chains_.try_emplace({&called, &reached});
    if (!is_new) return entry->second;
    std::vector<std::vector<TailCall>> chains(1);
    std::set<const MethodDef*> seen;
    for (size_t next = 0; next < chains.size() && chains[next].size() < max_length && seen.size() < max_methods;
         ++next) {
        for (const MethodDef* method : targets_of(next == 0 ? called : *chains[next].back().callee)) {
            if (!seen.insert(method).second) continue;
            for (const OutlinedInstruction& instruction : outlines_.of(method).instructions()) {
                if (!instruction.is_last || instruction.calls == nullptr) continue;
                std::vector<TailCall> longer = chains[next];
                longer.push_back({method, instruction.offset, instruction.calls});
                if (can_reach(instruction.calls, &reached)) return entry->second = std::move(longer);
                chains.push_back(std::move(longer));
            }
        }
    }
    return entry->second;
}

}  // namespace unheap
