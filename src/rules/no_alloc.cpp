#include "rules/no_alloc.h"

#include <algorithm>
#include <set>

#include "analysis/cost/cost.h"
#include "analysis/generated_code.h"
#include "rules/costs/checks.h"
#include "rules/policy/contracts.h"
#include "support/error.h"
#include "types/csharp_names.h"

namespace unheap {
namespace {

constexpr size_t max_breaches_per_contract = 64;
// Past this many methods, a callee that has a contract of its own speaks for all below it.
constexpr size_t max_methods_before_shortcut = 256;

// An instruction of the user's own code that allocates, calls what is unknown, or calls a library that does either.
struct Breach {
    std::vector<CostStep> steps;  // From the contract's method down to the allocation.
    size_t last_own = 0;          // The step that is that instruction.
};

std::vector<Breach> breaches_below(const Cost& root, Contracts& contracts) {
    struct Reached {
        const Cost* cost;
        size_t caller;
        const CostItem* call;
    };
    std::vector<Reached> reached{{&root, 0, nullptr}};
    std::set<const Cost*> seen{&root};
    std::vector<Breach> breaches;
    for (size_t next = 0; next < reached.size() && breaches.size() < max_breaches_per_contract; ++next) {
        const Cost& cost = *reached[next].cost;
        for (const CostItem& item : cost.items) {
            if (item.bytes.is_zero()) continue;
            const MethodDef* callee = item.callee != nullptr ? item.callee->method->def : nullptr;
            const bool is_own = callee != nullptr && !callee->assembly().is_framework();
            const bool shortcut =
                is_own && next > max_methods_before_shortcut && !contracts.contracts_of(*callee).empty();
            if (is_own && !shortcut) {
                if (seen.insert(item.callee).second) reached.push_back({item.callee, next, &item});
                continue;
            }
            Breach& breach = breaches.emplace_back();
            breach.steps.push_back({cost.method, &item});
            for (size_t at = next; at != 0; at = reached[at].caller) {
                breach.steps.push_back({reached[reached[at].caller].cost->method, reached[at].call});
            }
            std::ranges::reverse(breach.steps);
            breach.last_own = breach.steps.size() - 1;
            if (callee == nullptr || shortcut) continue;
            const std::vector<CostStep> rest = chain_to_allocation(*item.callee);
            breach.steps.insert(breach.steps.end(), rest.begin(), rest.end());
        }
    }
    return breaches;
}

std::string allocated_name(const CostStep& step, const MethodDef& context) {
    const Type* type = step.item->type;
    if (type == nullptr) return "an object";
    if (type->def != nullptr && is_state_machine(*type->def)) return "a state machine";
    if (type->def != nullptr && is_closure(*type->def)) return "a closure";
    const std::string name = csharp_name(type, {.method = &context});
    return type->is_value_type() || type->is_variable() ? "a box of " + name : name;
}

std::string describe_step(const CostStep& step, const MethodDef& context) {
    const CostItem& item = *step.item;
    switch (item.kind) {
        case CostKind::Allocation: return "allocates " + allocated_name(step, context) + bytes_aside(item.size);
        case CostKind::Call:
            return "calls " + user_name(*(item.callee != nullptr ? item.callee->method : item.target)->def);
        case CostKind::Unknown: break;
    }
    return std::string(item.reason);
}

std::string describe_promise(const MethodDef& method, const Contract& contract) {
    std::string text = user_name(method);
    text +=
        contract.budget == 0 ? " must not allocate" : fmt::format(" has a budget of {} bytes a call", contract.budget);
    if (contract.strict) text += ", even once or to throw";
    if (contract.declared_on != &method) text += fmt::format(", as {} promises", user_name(*contract.declared_on));
    return text;
}

Finding finding_for(const MethodDef& method, const Contract& contract, const Cost& cost, const Breach& breach) {
    const CostStep& own = breach.steps[breach.last_own];
    const CostStep& last = breach.steps.back();
    const std::string culprit = last.method->def == &method ? "it" : user_name(*last.method->def);
    std::string fault = fmt::format("{} {}", culprit, describe_step(last, method));
    std::string_view fix = "Remove the allocation, or move it out of this call";
    if (last.item->kind == CostKind::Unknown) {
        fault = last.method->def == &method ? describe_step(last, method)
                                            : fmt::format("in {}, {}", culprit, last.item->reason);
        fix = "That may allocate: give the callee a contract, or declare it free";
    } else if (last.item->kind == CostKind::Call) {
        fault += ", whose own contract is broken";
    }
    if (&own != &last) fault += fmt::format(", by way of {}", user_name(*own.item->callee->method->def));
    if (contract.budget != 0) {
        const std::string total = cost.bytes.max ? fmt::format("can take {}", *cost.bytes.max)
                                                 : fmt::format("has no bound, as {}", cost.why_unbounded);
        fault = fmt::format("{}: {}", total, fault);
        fix = cost.bytes.max ? "Allocate less, or raise the budget" : fix;
    }

    Finding finding{Rule::NoAlloc, place_of(method, breach.steps.front().item->offset),
                    fmt::format("{}, but {}. {}.", describe_promise(method, contract), fault, fix),
                    fmt::format("{} {}", user_name(*own.method->def),
                                own.item->kind == CostKind::Allocation ? "allocates " + allocated_name(own, method)
                                                                       : describe_step(own, method)),
                    cost.bytes.max};
    for (size_t number = 0; number < breach.steps.size(); ++number) {
        const CostStep& step = breach.steps[number];
        const size_t left = breach.steps.size() - number;
        if (number > max_chain_steps / 2 && left >= max_chain_steps / 2) continue;
        const bool skips = number == max_chain_steps / 2 && left > max_chain_steps / 2;
        finding.chain.push_back({place_of(*step.method->def, step.item->offset),
                                 describe_step(step, method) + (skips ? ", and on through more calls" : "")});
    }
    return finding;
}

}  // namespace

size_t check_contracts(Universe& universe, const Configuration& configuration, Tier tier,
                       std::vector<Finding>& findings) {
    Contracts contracts(universe, configuration);
    std::array<std::optional<CostModel>, 2> models;
    for (const MethodDef* method : contracts.bound_methods()) {
        for (const Contract& contract : std::vector(contracts.contracts_of(*method))) {
            std::optional<CostModel>& model = models[contract.strict ? 1 : 0];
            const auto is_free = [&contracts, strict = contract.strict](const MethodDef& callee) {
                return contracts.counts_as_free(callee, strict);
            };
            if (!model)
                model.emplace(universe, CostOptions{.tier = tier, .strict = contract.strict, .assume_free = is_free});
            const Cost& cost = model->cost_of(method->self);
            if (cost.bytes.max && *cost.bytes.max <= contract.budget) continue;
            const std::vector<Breach> breaches = breaches_below(cost, contracts);
            for (const Breach& breach : breaches) findings.push_back(finding_for(*method, contract, cost, breach));
            if (!breaches.empty()) break;
            findings.push_back({Rule::NoAlloc, place_of(*method),
                                fmt::format("{}, but {}.", describe_promise(*method, contract), cost.why_unbounded),
                                std::string(cost.why_unbounded)});
            break;
        }
    }
    return contracts.bound_methods().size();
}

void merge_contract_findings(std::vector<Finding>& findings) {
    std::map<const MethodDef*, size_t> places;
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.rule == Rule::NoAlloc && ++places[finding.place.method] > 1;
    });
    for (Finding& finding : findings) {
        const size_t others = finding.rule == Rule::NoAlloc ? places[finding.place.method] - 1 : 0;
        if (others == 0) continue;
        finding.message += fmt::format(" {} more place{} it too.", others, others == 1 ? " breaks" : "s break");
    }
}

}  // namespace unheap
