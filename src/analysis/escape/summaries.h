// The summaries of one universe, computed when they are first needed.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "analysis/escape/translate.h"
#include "types/per_method.h"

namespace unheap::points_to {

// A solver with its memory, borrowed from the thread's pool.
struct Workbench {
    Solver solver;
    Boundary boundary;
};
struct ReturnToPool {
    void operator()(Workbench* workbench) const;
};
using BorrowedWorkbench = std::unique_ptr<Workbench, ReturnToPool>;
BorrowedWorkbench borrow_workbench();

struct KeyedSummary {
    SummaryKey key;
    Summary summary;
};

// Threads may share it. A summary depends only on its key: never on who asked first.
class Summaries final : public SummarySource {
public:
    explicit Summaries(Universe& universe) : universe_(universe) {}

    // Solves to the end, computing the summaries that it takes.
    void solve(Solver& solver) const;

    const Summary* find(const SummaryKey& key) const override;
    Model model_of(const MethodDef& method) const override;

    // Stores all of them or, where another thread was faster with any, none.
    void publish(std::span<const KeyedSummary> summaries) const;
    const ReadonlyStatics& statics() const { return statics_; }
    Arena& arena() const { return universe_.arena(); }

private:
    struct Entry {
        ArgumentStates states;
        const Entry* next;
        Summary summary;
    };

    Universe& universe_;
    ReadonlyStatics statics_;
    PerMethod<std::atomic<const Entry*>> entries_;
    PerMethod<std::atomic<uint8_t>> models_;  // Plus one.
    mutable std::mutex publishing_;
};

}  // namespace unheap::points_to
