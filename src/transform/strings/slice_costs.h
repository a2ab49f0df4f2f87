// What a slice costs beside the string that it stands for: in time where it is used again and again, and in bytes where
// a use may need the string after all.
#pragma once

#include <map>
#include <set>

#include "transform/strings/slice_identity.h"
#include "transform/strings/slice_plan.h"

namespace unheap::transform::strings {

// For one round of planning.
class SliceCosts {
public:
    SliceCosts(const SliceModels& models, const Assembly& target) : models_(models), target_(target) {}

    // Whether `user` runs many times for one cut, and is slower on the cut than on the string or array.
    bool is_slow_to_repeat(SliceContext& context, ir::Value operand, ir::Value user);

    // Whether `user` may run more than once for one cut.
    bool is_repeated(SliceContext& context, ir::Value operand, ir::Value user) {
        return repeating_loops(context, operand, user) > 0;
    }

    StringMakers& makers_of(SliceContext& context) { return makers_.try_emplace(&context, context).first->second; }

    // Some models make the string for unusual arguments. The original had one string, so only one place may do that for
    // each slice: a variable, which keeps the string, or one use. Each of these is false if another place came first.
    bool claim_for_variable(const SliceNode& variable);
    bool claim_for_use(SliceContext& context, ir::Value operand);

private:
    using Loop = std::vector<bool>;  // By block.

    bool claim_sources(SliceContext& context, ir::Value cut);
    const std::vector<Loop>& loops_of(const SliceContext& context);
    unsigned loops_between(const SliceContext& context, ir::Value value, ir::Value user);
    unsigned repeating_loops(SliceContext& context, ir::Value value, ir::Value user);
    unsigned repeating_loops(SliceContext& context, ir::VariableId variable);

    const SliceModels& models_;
    const Assembly& target_;
    std::map<const SliceContext*, std::vector<Loop>> loops_;
    std::map<const SliceNode*, unsigned> repeats_;
    std::set<const SliceNode*> keepers_;
    std::set<const SliceNode*> claimed_;
    std::map<const SliceContext*, StringMakers> makers_;
};

// Whether the model takes an argument after the first as `ref Slice`, which says that it may make the string.
bool may_need_string(const SliceModels& models, const Method& model, size_t position);

// Sets `is_moved` and `condition` on the cuts of a finished plan that still allocate on some paths or for some inputs.
void note_remaining_allocations(const SliceModels& models, std::deque<SliceContext>& contexts);

}  // namespace unheap::transform::strings
