#include "rules/hot/hot_paths.h"

#include <algorithm>
#include <utility>

#include "analysis/source/generated_code.h"
#include "rules/checks.h"
#include "rules/common/site_sizes.h"
#include "rules/hot/hot_graph.h"
#include "rules/hot/hot_sites.h"
#include "rules/hot/lengths.h"
#include "rules/hot/words.h"
#include "support/error.h"
#include "support/parallel.h"
#include "types/assembly.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

// A request allocates several kilobytes in the framework alone, so less than this is not worth a warning.
constexpr float least_warned_request_bytes = 1024;

struct HotMethodResult {
    std::vector<Finding> findings;
    std::vector<std::pair<uint32_t, ExpectedCost>> costs;  // By offset.
};

// Reports give a state machine's MoveNext the name of the method that the user wrote, so the step from one to the other
// is left out of a chain.
bool is_hidden_step(const HotPath& step) { return is_state_machine(*step.method->def->owner) && !step.loops_only; }

void add_chain(Finding& finding, const HotPath& path) {
    finding.chain = {{finding.place, std::exchange(finding.subject, {}) + bytes_aside(finding.bytes)}};
    const HotPath* step = &path;
    for (; step->caller != nullptr && finding.chain.size() < max_chain_steps; step = step->caller) {
        if (is_hidden_step(*step)) continue;
        std::string note = "calls " + user_name(*step->method->def);
        if (step == path.guarded_step) note += " " + describe_guard(path.guard);
        finding.chain.push_back({place_of(*step->caller->method->def, step->call_offset), std::move(note)});
    }
    if (step->caller != nullptr) {
        finding.chain.push_back(
            {place_of(*path.root->method), "leads, through more calls, to " + user_name(*step->method->def)});
    }
    std::ranges::reverse(finding.chain);
}

// What one run of a site allocates.
struct SiteBytes {
    std::optional<uint64_t> size;  // Of its object, or of the buffer whose length it is likely to be given.
    bool is_payload = false;       // That length is the length of a stream or of a request's body.
    float expected = 0;            // With a guess for an unknown size, and less for a site that seldom allocates.
};

// Says why a finding counts as large, where its own message shows no such size.
void add_size_to_message(Finding& finding, const SiteBytes& bytes) {
    if (bytes.size <= finding.bytes || static_cast<float>(*bytes.size) < least_warned_request_bytes) return;
    finding.message += bytes.is_payload
                           ? " It grows with the length of a stream, a file or a request's body."
                           : fmt::format(" With the length that it is given, it takes about {} bytes.", *bytes.size);
}

// Applies the rules to one hot method.
class HotMethodCheck {
public:
    HotMethodCheck(const Scanner& scanner, const HotGraph& graph, const RateEstimator& estimator, const HotMethod& hot,
                   const ir::Body& body, HotMethodResult& result)
        : hot_(hot),
          path_(*hot.path),
          body_(body),
          scanned_(scanner.scan(body)),
          index_(body),
          rates_(estimator.rates_of(body, path_.loops_only).blocks),
          lengths_(graph, code_),
          result_(result) {}

    void run() {
        std::vector<bool> reported(body_.instructions.size());
        for (const Value at : body_.values()) {
            if (!body_[at].is_call() && body_[at].op != Op::NewObject) continue;
            apply(at, std::nullopt, [&](const HotCheck& check) {
                reported[ir::index_of(at)] = std::ranges::any_of(rule_table(), [&](const RuleInfo& rule) {
                    return rule.checks.hot_call != nullptr && rule.checks.hot_call(check, at);
                });
            });
        }
        for (const Site& site : scanned_.sites) {
            if (!is_hot(site.value) || !is_recurring(site)) continue;
            const bool is_usual = usually_allocates(code_, index_, site);
            const SiteBytes bytes = bytes_of(site, is_usual);
            result_.costs.emplace_back(site.offset, cost_at(site.value, bytes.expected));
            if (reported[ir::index_of(site.value)] || !is_usual || !is_beyond_doubt(index_, site)) continue;
            apply(site.value, bytes, [&](const HotCheck& check) {
                for (const RuleInfo& rule : rule_table()) {
                    if (rule.checks.hot_site != nullptr) rule.checks.hot_site(check, site);
                }
            });
        }
        apply(body_[ir::BlockId::Entry].first, std::nullopt, [&](const HotCheck& check) {
            for (const RuleInfo& rule : rule_table()) {
                if (rule.checks.hot_method != nullptr) rule.checks.hot_method(check);
            }
        });
    }

private:
    BlockRate rate_at(Value at) const {
        BlockRate rate = rates_[ir::index_of(body_[at].block)];
        if (body_[at].is_call() &&
            is_one_of(body_[at].method->def->name, {"AwaitUnsafeOnCompleted", "AwaitOnCompleted"})) {
            // An async method moves to the heap once, however often its loops suspend.
            rate.trips = rate.known_trips = 1;
            rate.recurs &= !path_.loops_only;
        }
        return rate;
    }
    bool is_hot(Value at) const { return rate_at(at).recurs && rate_at(at).chance > 0; }
    Guard guard_at(Value at) const { return path_.guard ? path_.guard : rate_at(at).guard; }
    float chance_at(Value at) const { return hot_.chance * rate_at(at).chance; }
    bool is_steady(Value at) const { return !guard_at(at) && chance_at(at) >= least_steady_chance; }

    ExpectedCost cost_at(Value at, float bytes_each) const {
        const BlockRate rate = rate_at(at);
        const float runs = std::min(hot_.runs * rate.chance * rate.trips,
                                    most_runs(chance_at(at), is_steady(at), path_.known_trips * rate.known_trips));
        return {runs * bytes_each, path_.root->period, is_steady(at)};
    }

    std::string how_often_at(Value at) const {
        if (const Guard guard = guard_at(at)) return describe_guard(guard);
        const std::string how_often(path_.root->how_often);
        if (is_steady(at)) return chance_at(at) < 0.7F ? how_often + " while a condition holds" : how_often;
        if (path_.chosen == nullptr || chance_at(at) < least_steady_chance * path_.presence)
            return "on an unlikely path";
        return fmt::format("{} that gets to {}, one of {} targets of a call",
                           path_.root->period == Period::Frame ? "in a frame" : "in a request",
                           user_name(*path_.chosen), path_.choice_count);
    }

    std::string when_at(Value at) const {
        const bool is_in_root = path_.caller == nullptr || (path_.length == 1 && is_hidden_step(path_));
        const HotRoot& root = *path_.root;
        if (is_in_root && root.route.empty()) return how_often_at(at);
        return how_often_at(at) + ", from " + (root.route.empty() ? user_name(*root.method) : root.route);
    }

    // A collection that the method has just made starts small each time, so its growth never ends.
    bool grows_new_collection(const Site& site) const {
        return site.occasion == Occasion::Growth && body_[site.value].argument_count != 0 &&
               body_[index_.source(body_.argument(site.value, 0))].op == Op::NewObject;
    }

    SiteBytes bytes_of(const Site& site, bool is_usual) {
        SiteBytes bytes{site.bytes};
        const auto buffer = buffer_of(index_, site);
        const auto length = buffer ? lengths_.estimate(index_, buffer->length) : std::nullopt;
        if (const auto of_buffer = length ? buffer->bytes_for(length->count) : std::nullopt; of_buffer > bytes.size)
            bytes = {of_buffer, length->is_payload};
        bytes.expected = expected_bytes_of(site, bytes.size, is_usual || grows_new_collection(site));
        return bytes;
    }

    // Runs the checks if the instruction is hot, and gives their findings a cost, a severity and a chain.
    template <typename Checks>
    void apply(Value at, std::optional<SiteBytes> of_site, Checks&& checks) {
        if (!is_hot(at)) return;
        const size_t first = result_.findings.size();
        checks(HotCheck{{scanned_, index_, result_.findings}, path_.root->period, is_steady(at), [this, at] {
                            return when_at(at);
                        }});
        for (Finding& finding : std::span(result_.findings).subspan(first)) {
            const std::optional<uint64_t> bytes = of_site && of_site->size ? of_site->size : finding.bytes;
            if (of_site) add_size_to_message(finding, *of_site);
            finding.standing.expected =
                cost_at(at, of_site ? of_site->expected : static_cast<float>(bytes.value_or(assumed_bytes)));
            const float total_bytes =
                static_cast<float>(bytes.value_or(0)) * path_.known_trips * rate_at(at).known_trips;
            const bool is_small = path_.root->period == Period::Request && total_bytes < least_warned_request_bytes;
            if (!is_steady(at) || is_small) {
                finding.severity = Severity::Note;
                finding.stays_note = true;
            }
            if (const Guard guard = guard_at(at)) {
                finding.guard_kind = name_of(guard.kind);
                finding.guard = describe_guard(guard);
            }
            add_chain(finding, path_);
        }
    }

    const HotMethod& hot_;
    const HotPath& path_;
    const ir::Body& body_;
    const ScannedMethod scanned_;
    const BodyIndex index_;
    const std::vector<BlockRate> rates_;
    ProgramCode code_;
    LengthEstimator lengths_;
    HotMethodResult& result_;
};

// Gives each finding the method or the call under which reports list it.
void assign_entries(std::span<const HotMethod> methods, std::span<HotMethodResult> results) {
    std::map<const HotPath*, size_t> numbers;
    for (size_t number = 0; number < methods.size(); ++number) numbers.emplace(methods[number].path, number);
    const auto only_called_once = [&](const HotPath& step) {
        const auto found = numbers.find(&step);
        return found != numbers.end() && methods[found->second].caller_count == 1;
    };
    const auto allocates = [&](const HotPath& step) {
        const auto found = numbers.find(&step);
        return found != numbers.end() && !results[found->second].findings.empty();
    };
    for (size_t number = 0; number < methods.size(); ++number) {
        const HotPath* head = methods[number].path;
        if (head->guarded_step != nullptr) head = head->guarded_step;
        // A lambda or a state machine joins the entry of its method. A helper joins that of its only caller, if the
        // caller has findings of its own and is itself called directly. Otherwise a root would collect everything.
        while (head->caller != nullptr && ((head->kind == CallKind::Part && head != head->guarded_step) ||
                                           (head->kind == CallKind::Direct && !head->guard && only_called_once(*head) &&
                                            allocates(*head->caller) && head->caller->kind == CallKind::Direct)))
            head = head->caller;
        for (Finding& finding : results[number].findings) finding.entry = head->method->def;
    }
}

}  // namespace

HotCosts check_hot_paths(const Scanner& scanner, std::span<const std::string> patterns,
                         std::vector<Finding>& findings) {
    const std::vector<HotRoot> roots = find_hot_roots(scanner.universe(), patterns);
    HotCosts costs{roots.size(), !std::ranges::all_of(roots, &HotRoot::loops_only)};
    if (roots.empty()) return costs;
    CallTargets targets(scanner.universe());
    RateEstimator estimator(scanner.throw_helpers());
    // One instruction may be reached in several instances of a generic method, and in both frames and requests. Only
    // its most severe finding is kept.
    std::map<std::tuple<const MethodDef*, std::optional<uint32_t>, Rule>, size_t> reported;
    for (const Period period : {Period::Frame, Period::Request}) {
        const HotGraph graph(targets, estimator, roots, period);
        const std::vector<HotMethod>& methods = graph.methods();
        std::vector<HotMethodResult> results(methods.size());
        parallel_for(methods.size(), [&](size_t number) {
            const Method& method = *methods[number].path->method;
            ir::Body body;
            if (method.def->assembly().is_input() && import_callee(method, body))
                HotMethodCheck(scanner, graph, estimator, methods[number], body, results[number]).run();
        });
        assign_entries(methods, results);
        for (size_t number = 0; number < methods.size(); ++number) {
            for (const auto& [offset, cost] : results[number].costs) {
                ExpectedCost& known = costs.sites[{methods[number].path->method->def, offset}];
                if (cost.bytes > known.bytes) known = cost;
            }
            for (Finding& finding : results[number].findings) {
                const auto [entry, added] =
                    reported.try_emplace({finding.place.method, finding.place.offset, finding.rule}, findings.size());
                if (added) {
                    findings.push_back(std::move(finding));
                } else if (finding.severity > findings[entry->second].severity) {
                    findings[entry->second] = std::move(finding);
                }
            }
        }
    }
    return costs;
}

}  // namespace unheap
