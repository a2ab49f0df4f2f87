#include "analysis/cost/cost.h"

#include <algorithm>

#include "analysis/cost/walk.h"

namespace unheap {

class CostModel::Walk : public cost::Walker {
    using Walker::Walker;
};

CostModel::CostModel(Universe& universe, CostOptions options)
    : walk_(std::make_unique<Walk>(universe, std::move(options))) {}

CostModel::~CostModel() = default;

const Cost& CostModel::cost_of(const Method& method) { return walk_->cost_of(method); }

bool is_better_summarized(const Cost& callee) {
    return !callee.bytes.max && !callee.method->def->assembly().is_input();
}

std::vector<CostStep> chain_to_allocation(const Cost& cost) {
    struct Visit {
        CostStep step;
        size_t caller;
    };
    constexpr size_t no_caller = SIZE_MAX;
    if (cost.bytes.is_zero()) return {};

    std::vector<Visit> visits;
    boost::unordered_flat_set<const Cost*> seen;
    const auto enter = [&](const Cost& entered, size_t caller) {
        if (!seen.insert(&entered).second) return;
        for (const CostItem& item : entered.items) {
            if (!item.bytes.is_zero()) visits.push_back({{entered.method, &item}, caller});
        }
    };
    enter(cost, no_caller);
    size_t end = no_caller;
    for (size_t next = 0; next < visits.size(); ++next) {
        const CostItem& item = *visits[next].step.item;
        if (item.kind == CostKind::Call) {
            enter(*item.callee, next);
        } else if (item.kind == CostKind::Allocation || end == no_caller) {
            end = next;
            if (item.kind == CostKind::Allocation) break;
        }
    }
    std::vector<CostStep> chain;
    for (; end != no_caller; end = visits[end].caller) chain.push_back(visits[end].step);
    std::ranges::reverse(chain);
    return chain;
}

}  // namespace unheap
