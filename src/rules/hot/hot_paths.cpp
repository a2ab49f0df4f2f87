#include "rules/hot/hot_paths.h"

#include <algorithm>
#include <set>

#include "analysis/generated_code.h"
#include "rules/hot/call_targets.h"
#include "rules/hot/engines.h"
#include "rules/hot/recurring_blocks.h"
#include "rules/hot/roots.h"
#include "types/assembly.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr size_t no_caller = SIZE_MAX;
constexpr unsigned max_hot_instances = 4;

struct HotMethod {
    const Method* method;
    size_t root;
    size_t caller = no_caller;
    uint32_t call_offset = 0;
    bool loops_only = false;
};

// Whether a generic method boxes, and what its constrained calls run, depends on the structs that it is given.
bool is_instance_over_structs(const Method& method) {
    bool has_struct = false;
    for (const TypeList arguments : {method.owner->arguments, method.arguments}) {
        for (const Type* argument : arguments) {
            if (argument->open || argument->depth > max_hot_instances) return false;
            has_struct |= argument->is_value_type();
        }
    }
    return has_struct;
}

class HotWalk {
public:
    HotWalk(const Scanner& scanner, const FieldStores& stores, std::vector<HotRoot> roots,
            std::vector<Finding>& findings)
        : scanner_(scanner),
          stores_(stores),
          roots_(std::move(roots)),
          findings_(findings),
          targets_(scanner.universe()) {}

    void run() {
        // A coroutine that hot code starts is hot as a whole, so the others wait until all such are known.
        size_t next = 0;
        for (const bool loops_only : {false, true}) {
            for (size_t root = 0; root < roots_.size(); ++root) {
                if (roots_[root].loops_only == loops_only)
                    add({&roots_[root].method->self, root, no_caller, 0, loops_only});
            }
            for (; next < methods_.size(); ++next) visit(next);
        }
    }

private:
    void add(HotMethod hot) {
        const MethodDef& method = *hot.method->def;
        if (method.missing || !method.assembly().is_input() || is_engine_type(*method.owner)) return;
        if (seen_.contains(hot.method)) return;
        if (!is_instance_over_structs(*hot.method) || ++instance_counts_[&method] > max_hot_instances)
            hot.method = &method.self;
        if (seen_.insert(hot.method).second) methods_.push_back(hot);
    }

    void visit(size_t number) {
        const HotMethod hot = methods_[number];
        if (!import_callee(*hot.method, body_)) return;
        const ScannedMethod scanned = scanner_.scan(body_);
        const BodyIndex index(body_);
        std::vector<bool> hot_blocks = recurring_blocks(scanned, index, stores_);
        if (hot.loops_only) {
            const std::vector<bool> in_loop = blocks_in_source_loops(body_);
            add_inner_coroutines(number, in_loop);
            for (size_t block = 0; block < in_loop.size(); ++block)
                hot_blocks[block] = hot_blocks[block] && in_loop[block];
        }
        const HotRoot& root = roots_[hot.root];
        std::string when(root.how_often);
        if (hot.caller != no_caller) when += ", from " + user_name(*root.method);

        std::vector<Finding> found;
        check_instructions({{scanned, index, stores_, found}, hot_blocks, when}, number);
        for (Finding& finding : found) {
            if (!reported_.emplace(finding.place.method, finding.place.offset, finding.rule).second) continue;
            add_chain(finding, number);
            findings_.push_back(std::move(finding));
        }
    }

    // `yield return Fade()` runs another coroutine. One that a loop calls is hot as a whole.
    void add_inner_coroutines(size_t number, const std::vector<bool>& in_loop) {
        for (const ir::Instruction& instruction : body_.instructions) {
            if (!instruction.is_call() || in_loop[ir::index_of(instruction.block)]) continue;
            if (const MethodDef* inner = coroutine_body_of(*instruction.method->def)) {
                add({&inner->self, methods_[number].root, number, instruction.offset, true});
            }
        }
    }

    void check_instructions(const HotCheck& check, size_t number) {
        std::vector<bool> reported(body_.instructions.size());
        std::vector<const Method*> callees;
        for (const Value at : body_.values()) {
            const ir::Instruction& instruction = body_[at];
            const bool calls = instruction.is_call() || instruction.op == Op::NewObject;
            if (!calls && instruction.op != Op::FunctionAddress && instruction.op != Op::VirtualFunctionAddress)
                continue;
            if (!check.is_hot(at) && (calls || !is_cached_lambda_hot(check, at))) continue;
            if (calls) reported[ir::index_of(at)] = check_engine_call(check, at) || check_completed_task(check, at);
            callees.clear();
            targets_.add_targets(check.index, at, callees);
            for (const Method* callee : callees) add({callee, methods_[number].root, number, instruction.offset});
        }
        for (const Site& site : check.method.sites) {
            if (check.is_hot(site.value) && !reported[ir::index_of(site.value)]) check_hot_site(check, site);
        }
        if (is_state_machine(*check.method.def.owner)) return;
        if (const MethodDef* move_next = move_next_of(check.method.def)) {
            check_async_method(check, *move_next);
            add({&move_next->self, methods_[number].root, number, 0});
        }
    }

    // A lambda's delegate is made once and cached, but is used wherever the test of that cache runs.
    static bool is_cached_lambda_hot(const HotCheck& check, Value function) {
        const ir::Body& body = check.body();
        const ir::BlockId block = body[function].block;
        const auto before = check.index.graph().predecessors(block);
        if (before.size() != 1 || !check.hot_blocks[ir::index_of(before[0])]) return false;
        for (const Value at : body.code(block)) {
            const bool stores = body[at].op == Op::StoreStatic || body[at].op == Op::StoreField;
            if (stores && is_delegate_cache(*body[at].field->def)) return true;
        }
        return false;
    }

    void add_chain(Finding& finding, size_t number) const {
        finding.chain = {{finding.place, finding.subject + bytes_aside(finding.bytes)}};
        const HotMethod* hot = &methods_[number];
        for (; hot->caller != no_caller && finding.chain.size() < max_chain_steps; hot = &methods_[hot->caller]) {
            if (is_state_machine(*hot->method->def->owner) && !hot->loops_only) continue;
            finding.chain.push_back({place_of(*methods_[hot->caller].method->def, hot->call_offset),
                                     "calls " + user_name(*hot->method->def)});
        }
        if (hot->caller != no_caller) {
            finding.chain.push_back(
                {place_of(*roots_[hot->root].method), "leads, through more calls, to " + user_name(*hot->method->def)});
        }
        std::ranges::reverse(finding.chain);
    }

    const Scanner& scanner_;
    const FieldStores& stores_;
    std::vector<HotRoot> roots_;
    std::vector<Finding>& findings_;
    CallTargets targets_;
    std::vector<HotMethod> methods_;
    std::set<const Method*> seen_;
    std::map<const MethodDef*, unsigned> instance_counts_;
    std::set<std::tuple<const MethodDef*, std::optional<uint32_t>, Rule>> reported_;
    ir::Body body_;
};

}  // namespace

void check_hot_paths(const Scanner& scanner, const FieldStores& field_stores, std::span<const std::string> patterns,
                     std::vector<Finding>& findings) {
    HotWalk(scanner, field_stores, find_hot_roots(scanner.universe(), patterns), findings).run();
}

}  // namespace unheap
