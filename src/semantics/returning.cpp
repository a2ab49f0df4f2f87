#include "semantics/returning.h"

#include <algorithm>
#include <utility>

#include "ir/sound_body.h"
#include "metadata/il_body.h"
#include "semantics/call_targets.h"
#include "semantics/interception.h"

namespace unheap {
namespace {

using ir::Body;
using ir::Op;
using ir::Value;

constexpr unsigned max_throw_helper_depth = 2;
constexpr size_t max_throw_helper_il_size = 600;

std::vector<bool> returning_blocks(const Body& body, unsigned depth);

bool call_may_return(const Body& body, Value call, unsigned depth) {
    const Method* target = depth != 0 ? certain_target(body, call) : nullptr;
    if (target == nullptr || !target->def->token || !runs_as_written(*target) ||
        il_body_of(*target->def).code.size() > max_throw_helper_il_size) {
        return true;
    }
    try {
        return returning_blocks(ir::import_sound_body(*target), depth - 1)[index_of(ir::BlockId::Entry)];
    } catch (const InvalidIl&) {
        return true;
    }
}

std::vector<bool> returning_blocks(const Body& body, unsigned depth) {
    // A handler may catch what is thrown.
    std::vector<bool> may_return(body.blocks.size(), body.regions.size() != 1);
    if (body.regions.size() != 1) return may_return;
    std::vector<bool> surely_throws(body.blocks.size());
    for (const Value id : body.values()) {
        if (body[id].block != ir::BlockId::None && body[id].is_call() && !call_may_return(body, id, depth))
            surely_throws[index_of(body[id].block)] = true;
    }
    const auto returns = [&](ir::BlockId block) -> bool { return may_return[index_of(block)]; };
    for (bool changed = true; std::exchange(changed, false);) {
        for (const ir::BlockId block : body.block_ids()) {
            if (returns(block) || surely_throws[index_of(block)] || body[block].last == Value::None) continue;
            const Op last = body.terminator(block).op;
            if (last == Op::Return || last == Op::TailJump || std::ranges::any_of(body.successors(block), returns))
                may_return[index_of(block)] = changed = true;
        }
    }
    return may_return;
}

}  // namespace

std::vector<bool> blocks_that_may_return(const Body& body) { return returning_blocks(body, max_throw_helper_depth); }

}  // namespace unheap
