// All that the analyses say about one call of one method.
#pragma once

#include <map>

#include "analysis/cost/cost.h"
#include "analysis/scanner.h"

namespace unheap {

struct Explanation {
    const MethodDef* method = nullptr;
    const Cost* cost = nullptr;
    std::vector<Site> sites;
    std::vector<EscapePath> paths;  // One for each site.
};

// For one thread. Its answers live as long as it does.
class Explainer {
public:
    explicit Explainer(Tier tier) : tier_(tier) {}

    // The method must have a body.
    const Cost& cost_of(const MethodDef& method);
    Explanation explain(const MethodDef& method);

private:
    struct Models {
        Models(Universe& universe, Tier tier) : scanner(universe, tier), costs(universe, {.tier = tier}) {}
        Scanner scanner;
        CostModel costs;
    };
    Models& models_for(const MethodDef& method);

    Tier tier_;
    std::map<const Universe*, Models> models_;
};

// The full names of the methods that a pattern comes closest to matching, the closest first.
std::vector<std::string> nearest_method_names(std::string_view pattern, std::span<const Assembly* const> assemblies,
                                              size_t count);

}  // namespace unheap
