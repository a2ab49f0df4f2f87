// Summaries wait for each other on a stack of tasks. A task waits for one summary at a time, and what it asks for next
// depends only on finished ones; so every thread, wherever it starts, runs into the same cycles. The tasks of a cycle
// are merged, and start again in a fixed order from "no effects" until nothing changes.
#include "analysis/escape/summaries.h"

#include <algorithm>
#include <tuple>

#include "analysis/escape/summarize.h"
#include "analysis/intrinsics.h"
#include "ir/import.h"
#include "metadata/il_body.h"

namespace unheap::points_to {
namespace {

constexpr size_t max_cycle_members = 8;
constexpr unsigned max_cycle_rounds = 8;
constexpr size_t max_pooled_workbenches = 64;

const Summary without_effects;
const Summary too_complex_cycle = {false, Reason::TooComplex};
const Summary invalid_body = {false, Reason::InvalidBody};
const Summary placeholder_body = {false, Reason::NoBody};

std::vector<std::unique_ptr<Workbench>>& workbench_pool() {
    thread_local std::vector<std::unique_ptr<Workbench>> pool;
    return pool;
}

// In place of code that the JIT supplies, the framework has a bare throw, or a call of the method itself.
bool is_placeholder(const ir::Body& body) {
    const MethodDef& method = *body.method->def;
    if ((method.impl_flags & impl_flag::async) != 0) return true;
    if (body.blocks.size() > 1 || !is_framework(*method.owner)) return false;
    const bool throws = body.terminator(ir::BlockId::Entry).op == ir::Op::Throw;
    const bool throws_without_message = throws && body.instructions.size() == 2;
    if (throws_without_message && !method.is_virtual()) return true;
    const auto calls_itself = [&](const ir::Instruction& each) {
        return each.is_call() && each.method->def == &method;
    };
    return (throws || std::ranges::any_of(body.instructions, calls_itself)) && is_intrinsic(method);
}

struct SummaryKeyHash {
    size_t operator()(const SummaryKey& key) const {
        return boost::hash<std::pair<const MethodDef*, uint64_t>>()({key.method, key.states.bits()});
    }
};

// The work on one summary, or on those of a cycle.
class SummaryTask final : public SummarySource {
public:
    SummaryTask(const Summaries& summaries, std::vector<SummaryKey> members, bool is_cycle)
        : summaries_(&summaries),
          members_(std::move(members)),
          results_(members_.size(), &without_effects),
          is_cycle_(is_cycle) {
        std::ranges::sort(members_, {}, [](const SummaryKey& key) {
            return std::tuple(key.method->assembly().name(), key.method->token, key.states.bits());
        });
    }

    const std::vector<SummaryKey>& members() const { return members_; }

    // Gives the summary that it needs to go on, or nothing once its own are published.
    std::optional<SummaryKey> advance() {
        while (members_.size() <= max_cycle_members && round_ < max_cycle_rounds) {
            for (; position_ < members_.size(); ++position_) {
                if (const std::optional<SummaryKey> needed = advance_member()) return needed;
            }
            if (!is_cycle_ || !changed_) {
                summaries_->publish(members_, results_);
                return std::nullopt;
            }
            position_ = 0;
            changed_ = false;
            ++round_;
        }
        std::ranges::fill(results_, &too_complex_cycle);
        summaries_->publish(members_, results_);
        return std::nullopt;
    }

    const Summary* find(const SummaryKey& key) const override {
        const auto member = is_cycle_ ? std::ranges::find(members_, key) : members_.end();
        return member != members_.end() ? results_[member - members_.begin()] : summaries_->find(key);
    }
    Model model_of(const MethodDef& method) const override { return summaries_->model_of(method); }

private:
    // Null once the workbench is set up; otherwise the summary of a body that tells nothing.
    const Summary* start_member(const SummaryKey& key) {
        thread_local ir::Body body;
        try {
            ir::import_body(key.method->self, body);
        } catch (const InvalidIl&) {
            return &invalid_body;
        }
        if (is_placeholder(body)) return &placeholder_body;
        workbench_ = borrow_workbench();
        translate_for_summary(body, key.states, workbench_->solver, workbench_->boundary);
        return nullptr;
    }

    std::optional<SummaryKey> advance_member() {
        const Summary* summary = workbench_ == nullptr ? start_member(members_[position_]) : nullptr;
        while (summary == nullptr) {
            if (const std::optional<SummaryKey> needed = workbench_->solver.solve(*this)) return needed;
            summary = summarize(workbench_->solver, workbench_->boundary, summaries_->arena());
        }
        workbench_.reset();
        if (!have_same_effects(*summary, *results_[position_])) {
            results_[position_] = summary;
            changed_ = true;
        }
        return std::nullopt;
    }

    const Summaries* summaries_;
    std::vector<SummaryKey> members_;
    std::vector<const Summary*> results_;
    bool is_cycle_;
    bool changed_ = false;
    size_t position_ = 0;
    unsigned round_ = 0;
    BorrowedWorkbench workbench_;
};

// Returns early where another thread's work made its own useless, so the caller has to ask again.
void compute_summary(const Summaries& summaries, const SummaryKey& wanted) {
    std::vector<SummaryTask> tasks;
    boost::unordered_flat_map<SummaryKey, size_t, SummaryKeyHash> task_of;
    const auto push = [&](std::vector<SummaryKey> members, bool is_cycle) {
        for (const SummaryKey& member : members) task_of[member] = tasks.size();
        tasks.emplace_back(summaries, std::move(members), is_cycle);
    };
    push({wanted}, false);
    while (!tasks.empty()) {
        const std::optional<SummaryKey> needed = tasks.back().advance();
        if (!needed) {
            for (const SummaryKey& member : tasks.back().members()) task_of.erase(member);
            tasks.pop_back();
        } else if (const auto waiting = task_of.find(*needed); waiting == task_of.end()) {
            push({*needed}, false);
        } else {
            std::vector<SummaryKey> members;
            for (const size_t first = waiting->second; tasks.size() > first; tasks.pop_back()) {
                members.insert(members.end(), tasks.back().members().begin(), tasks.back().members().end());
            }
            push(std::move(members), true);
        }
    }
}

}  // namespace

BorrowedWorkbench borrow_workbench() {
    auto& pool = workbench_pool();
    if (pool.empty()) return BorrowedWorkbench(new Workbench);
    BorrowedWorkbench workbench(pool.back().release());
    pool.pop_back();
    return workbench;
}

void ReturnToPool::operator()(Workbench* workbench) const {
    std::unique_ptr<Workbench> owned(workbench);
    if (workbench_pool().size() < max_pooled_workbenches) workbench_pool().push_back(std::move(owned));
}

void Summaries::solve(Solver& solver) const {
    while (const std::optional<SummaryKey> needed = solver.solve(*this)) compute_summary(*this, *needed);
}

const Summary* Summaries::find(const SummaryKey& key) const {
    for (const Entry* entry = entries_[*key.method].load(std::memory_order_acquire); entry != nullptr;
         entry = entry->next) {
        if (entry->states == key.states) return entry->summary;
    }
    return nullptr;
}

Model Summaries::model_of(const MethodDef& method) const {
    if (method.missing || !method.token) return Model::None;
    std::atomic<uint8_t>& slot = models_[method];
    uint8_t known = slot.load(std::memory_order_relaxed);
    if (known == 0) {
        known = static_cast<uint8_t>(find_model(method)) + 1;
        slot.store(known, std::memory_order_relaxed);
    }
    return static_cast<Model>(known - 1);
}

void Summaries::publish(std::span<const SummaryKey> keys, std::span<const Summary* const> summaries) const {
    // A task that saw only part of another thread's cycle has worked from the wrong start, and is refused here.
    const std::scoped_lock guard(publishing_);
    if (std::ranges::any_of(keys, [&](const SummaryKey& key) { return find(key) != nullptr; })) return;
    for (size_t index = 0; index < keys.size(); ++index) {
        std::atomic<const Entry*>& first = entries_[*keys[index].method];
        first.store(arena().make<Entry>(keys[index].states, summaries[index], first.load(std::memory_order_relaxed)),
                    std::memory_order_release);
    }
}

}  // namespace unheap::points_to
