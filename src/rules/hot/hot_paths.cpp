#include "rules/hot/hot_paths.h"

#include <algorithm>
#include <set>

#include "analysis/generated_code.h"
#include "rules/common/patterns.h"
#include "rules/hot/call_targets.h"
#include "rules/hot/engines.h"
#include "rules/hot/recurring_blocks.h"
#include "support/error.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr size_t no_caller = SIZE_MAX;

struct HotMethod {
    const MethodDef* method;
    size_t root;
    size_t caller = no_caller;
    uint32_t call_offset = 0;
    // Of a coroutine that is started once, only the loops run again and again.
    bool loops_only = false;
};

struct HotRoot {
    const MethodDef* method;
    std::string_view how_often;
    bool loops_only = false;
};

// Unity looks a method up by name in the behaviour's own class, which may be any that derives from the caller's.
const MethodDef* behaviour_method_named(const TypeDef& behaviour, std::string_view name) {
    for (const Type* type = behaviour.self; type != nullptr && !type->def->missing; type = base_of(type)) {
        if (const Method* method = find_method(type, name)) return method->def;
    }
    return nullptr;
}

void add_started_roots(const BodyIndex& index, Value call, std::vector<HotRoot>& roots) {
    const ir::Body& body = index.body;
    const bool coroutine = starts_coroutine(*body[call].method);
    if ((!coroutine && !invokes_repeatedly(*body[call].method)) || body[call].argument_count < 2) return;
    const TypeDef* behaviour = body[body.argument(call, 0)].type->def;
    for (const Value source : index.sources(body.argument(call, 1))) {
        const MethodDef* target = body[source].is_call() ? body[source].method->def : nullptr;
        if (body[source].op == Op::String && behaviour != nullptr) {
            target = behaviour_method_named(*behaviour, ascii_literal(body[source]));
        }
        if (target != nullptr && coroutine) target = move_next_of(*target);
        if (target == nullptr) continue;
        roots.push_back({target, coroutine ? "repeatedly in a coroutine" : "repeatedly by InvokeRepeating", coroutine});
    }
}

std::vector<HotRoot> find_hot_roots(const Universe& universe, std::span<const std::string> patterns) {
    const auto inputs = universe.inputs();
    const bool has_engine = std::ranges::any_of(inputs, [](const Assembly* input) { return mentions_engine(*input); });
    std::vector<HotRoot> roots;
    if (!has_engine && patterns.empty()) return roots;
    for (const Assembly* assembly : inputs) {
        for (const uint32_t row : assembly->metadata().rows(Table::MethodDef)) {
            const MethodDef& method = assembly->method_def(row);
            if (!method.has_body()) continue;
            if (has_engine && !engine_that_calls(method).empty()) {
                roots.push_back({&method, "every frame"});
            } else if (any_pattern_selects(patterns, method)) {
                roots.push_back({&method, "on a hot path"});
            }
        }
    }
    if (!has_engine) return roots;
    for_each_method_using(
        universe, [](Opcode, const Method& callee) { return starts_coroutine(callee) || invokes_repeatedly(callee); },
        [&](const BodyIndex& index) {
            for (const Value at : index.body.values()) {
                if (index.body[at].is_call()) add_started_roots(index, at, roots);
            }
        });
    std::ranges::stable_sort(roots, {}, &HotRoot::loops_only);
    return roots;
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
                if (roots_[root].loops_only == loops_only) add({roots_[root].method, root, no_caller, 0, loops_only});
            }
            for (; next < methods_.size(); ++next) visit(next);
        }
    }

private:
    void add(const HotMethod& hot) {
        const MethodDef& method = *hot.method;
        if (method.missing || !method.assembly().is_input() || is_engine_type(*method.owner)) return;
        if (seen_.insert(&method).second) methods_.push_back(hot);
    }

    void visit(size_t number) {
        const HotMethod hot = methods_[number];
        if (!import_callee(hot.method->self, body_)) return;
        const ScannedMethod scanned = scanner_.scan(body_);
        const BodyIndex index(body_);
        std::vector<bool> hot_blocks = recurring_blocks(scanned, index, stores_);
        if (hot.loops_only) {
            const std::vector<bool> in_loop = blocks_in_source_loops(body_);
            for (size_t block = 0; block < in_loop.size(); ++block)
                hot_blocks[block] = hot_blocks[block] && in_loop[block];
        }
        const HotRoot& root = roots_[hot.root];
        std::string when(root.how_often);
        if (hot.caller != no_caller) when += ", from " + user_name(*root.method);

        const size_t first_finding = findings_.size();
        const HotCheck check{{scanned, index, stores_, findings_}, hot_blocks, when};
        check_instructions(check, number);
        for (size_t added = first_finding; added < findings_.size(); ++added) add_chain(findings_[added], number);
    }

    void check_instructions(const HotCheck& check, size_t number) {
        std::vector<bool> reported(body_.instructions.size());
        std::vector<const MethodDef*> callees;
        for (const Value at : body_.values()) {
            const ir::Instruction& instruction = body_[at];
            const bool calls = instruction.is_call() || instruction.op == Op::NewObject;
            if (!calls && instruction.op != Op::FunctionAddress && instruction.op != Op::VirtualFunctionAddress)
                continue;
            if (!check.is_hot(at) && (calls || !is_cached_lambda_hot(check, at))) continue;
            if (calls) reported[ir::index_of(at)] = check_engine_call(check, at) || check_completed_task(check, at);
            callees.clear();
            targets_.add_targets(check.index, at, callees);
            for (const MethodDef* callee : callees) add({callee, methods_[number].root, number, instruction.offset});
        }
        for (const Site& site : check.method.sites) {
            if (check.is_hot(site.value) && !reported[ir::index_of(site.value)]) check_hot_site(check, site);
        }
        if (is_state_machine(*check.method.def.owner)) return;
        if (const MethodDef* move_next = move_next_of(check.method.def)) {
            check_async_method(check, *move_next);
            add({move_next, methods_[number].root, number, 0});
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
            if (is_state_machine(*hot->method->owner)) continue;
            finding.chain.push_back(
                {place_of(*methods_[hot->caller].method, hot->call_offset), "calls " + user_name(*hot->method)});
        }
        if (hot->caller != no_caller) {
            finding.chain.push_back(
                {place_of(*roots_[hot->root].method), "leads, through more calls, to " + user_name(*hot->method)});
        }
        std::ranges::reverse(finding.chain);
    }

    const Scanner& scanner_;
    const FieldStores& stores_;
    std::vector<HotRoot> roots_;
    std::vector<Finding>& findings_;
    CallTargets targets_;
    std::vector<HotMethod> methods_;
    std::set<const MethodDef*> seen_;
    ir::Body body_;
};

}  // namespace

void check_hot_paths(const Scanner& scanner, const FieldStores& field_stores, std::span<const std::string> patterns,
                     std::vector<Finding>& findings) {
    HotWalk(scanner, field_stores, find_hot_roots(scanner.universe(), patterns), findings).run();
}

}  // namespace unheap
