#include "analysis/ranking.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace unheap {
namespace {

// Stands in for a size that is not constant: a short string or a small array.
constexpr uint64_t assumed_bytes = 64;

uint64_t weight_of(const Site& site) {
    if (site.occasion == Occasion::Rare) return 0;
    // A site with a detail allocates only under a condition, such as a list's growth.
    const bool conditional = site.kind == SiteKind::Call && !site.detail.empty();
    const uint64_t runs = site.frequency == Frequency::Loop ? 64 : site.frequency == Frequency::Always ? 8 : 4;
    return site.bytes.value_or(assumed_bytes) * (conditional ? runs / 4 : runs);
}

}  // namespace

std::vector<size_t> costliest_sites(std::span<const Site> sites, size_t count) {
    std::vector<std::tuple<bool, bool, uint64_t>> ranks;
    ranks.reserve(sites.size());
    for (const Site& site : sites) ranks.emplace_back(is_recurring(site), site.fate == Fate::Heap, weight_of(site));
    std::vector<size_t> order(sites.size());
    std::iota(order.begin(), order.end(), size_t{0});
    const auto kept = order.begin() + static_cast<ptrdiff_t>(std::min(count, order.size()));
    std::partial_sort(order.begin(), kept, order.end(), [&](size_t first, size_t second) {
        return std::tie(ranks[second], first) < std::tie(ranks[first], second);
    });
    order.erase(kept, order.end());
    return order;
}

std::vector<size_t> heaviest_sites(std::span<const Allocated> measured, size_t count) {
    std::vector<size_t> order(measured.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return measured[index].bytes; });
    order.resize(std::min(count, order.size()));
    return order;
}

}  // namespace unheap
