// The methods that run every frame, or from the roots that the user names, and the rules for them.
#pragma once

#include "rules/costs/checks.h"

namespace unheap {

// A hot method, while it is at hand.
struct HotCheck : MethodCheck {
    const std::vector<bool>& hot_blocks;
    // "every frame, from Radar.Update"
    std::string when;

    bool is_hot(ir::Value instruction) const { return hot_blocks[ir::index_of(body()[instruction].block)]; }
};

// Each reports at most one finding for an instruction, and says whether it did. The first that does has the last word.
bool check_engine_call(const HotCheck& check, ir::Value call);
bool check_completed_task(const HotCheck& check, ir::Value call);
void check_hot_site(const HotCheck& check, const Site& site);
// The stub of an async method.
void check_async_method(const HotCheck& check, const MethodDef& move_next);

// Walks the calls from all roots, breadth first, so that each finding has a shortest chain. `patterns` name more roots.
void check_hot_paths(const Scanner& scanner, const FieldStores& field_stores, std::span<const std::string> patterns,
                     std::vector<Finding>& findings);

}  // namespace unheap
