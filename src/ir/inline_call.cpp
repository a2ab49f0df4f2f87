#include "ir/inline_call.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/liveness.h"
#include "ir/operands.h"

namespace unheap::ir {
namespace {

// IL converts as it passes: to a small integer, to a float's width, and between pointers and byrefs. Even a value of
// the parameter's own type may be rounded, as Mono can compute with more precision than a `float` keeps.
bool passes_unchanged(const Type* value, const Type* parameter) {
    if (value->stack == StackKind::Float) return false;
    if (value == parameter) return true;
    const ElementType code = underlying_type(parameter)->primitive;
    const bool is_full_width =
        parameter->stack != StackKind::Int32 || code == ElementType::I4 || code == ElementType::U4;
    return value->stack == parameter->stack && is_full_width;
}

class CallInliner {
public:
    CallInliner(Body& caller, Value call, const Body& callee)
        : caller_(caller),
          call_(call),
          callee_(callee),
          graph_(callee, Edges::Exceptional),
          uses_(callee),
          builder_(caller, call),
          first_frame_(static_cast<uint16_t>(caller.frames.size())),
          values_(callee.instructions.size()),
          variables_(callee.variables.size(), VariableId::None),
          passed_(callee.argument_count, Value::None),
          blocks_(callee.blocks.size()) {}

    void run() {
        add_frames();
        add_variables();
        if (caller_[call_].type != nullptr) result_ = add_variable(caller_, caller_[call_].type);
        rest_ = builder_.split();
        add_blocks();
        for (const BlockId block : graph_.reverse_postorder()) copy_block(block);

        if (result_ == VariableId::None) return remove(caller_, call_);
        Instruction& load = caller_[call_];
        load.op = Op::LoadVariable;
        load.variable = result_;
        load.argument_count = 0;
        load.extra = 0;
        load.prefixes = 0;
    }

private:
    void add_frames() {
        for (Frame frame : callee_.frames) {
            frame.parent = static_cast<uint16_t>(frame.parent + first_frame_);
            caller_.frames.push_back(frame);
        }
        caller_.frames[first_frame_].parent = caller_[call_].frame;
        caller_.frames[first_frame_].call_offset = caller_[call_].offset;
    }

    // Each region needs its entry, even where nothing reaches that.
    void add_blocks() {
        const RegionId around = caller_[builder_.block()].region;
        const auto first_region = static_cast<uint32_t>(caller_.regions.size());
        const auto moved = [&](RegionId id) {
            if (id == RegionId::None) return id;
            return id == RegionId::Root ? around : RegionId(first_region + index_of(id) - 1);
        };
        for (const BlockId block : callee_.block_ids()) {
            if (!graph_.reachable(block) && callee_[block].region == RegionId::Root) continue;
            const BlockId copy =
                block == BlockId::Entry ? builder_.block() : add_block(caller_, moved(callee_[block].region));
            blocks_[index_of(block)] = copy;
            if (graph_.reachable(block)) continue;
            Builder filler(caller_, copy, caller_[call_].offset, caller_[call_].frame);
            filler.throw_value(filler.null());
        }
        for (const Region& region : std::span(callee_.regions).subspan(1)) {
            caller_.regions.push_back({region.kind, moved(region.parent), moved(region.guarded),
                                       blocks_[index_of(region.entry)], region.catch_type});
        }
    }

    void add_variables() {
        const Liveness liveness(callee_, graph_, uses_);
        const auto is_load = [&](Value user) { return callee_[user].op == Op::LoadVariable; };
        for (const VariableId id : callee_.variable_ids()) {
            if (uses_.of(id).empty()) continue;
            const Type* type = callee_[id].type;
            const Value argument = index_of(id) < passed_.size() ? caller_.argument(call_, index_of(id)) : Value::None;
            if (argument != Value::None && std::ranges::all_of(uses_.of(id), is_load) &&
                passes_unchanged(caller_[argument].type, type)) {
                passed_[index_of(id)] = argument;
                continue;
            }
            const VariableId variable = variables_[index_of(id)] = add_variable(caller_, type);
            if (argument != Value::None) {
                builder_.store(variable, argument);
            } else if (callee_[id].kind == VariableKind::Local && liveness.walk(id, nullptr)) {
                builder_.store(variable, builder_.zero(type));
            }
        }
    }

    void copy_block(BlockId from) {
        const BlockId to = blocks_[index_of(from)];
        std::vector<Value> arguments;
        for (const Value id : callee_.code(from)) {
            Instruction instruction = callee_[id];
            instruction.frame = static_cast<uint16_t>(instruction.frame + first_frame_);
            arguments.clear();
            for (const Value argument : callee_.arguments(id)) arguments.push_back(values_[index_of(argument)]);
            if (instruction.op == Op::Return) {
                Builder exit(caller_, to, instruction.offset, instruction.frame);
                if (result_ != VariableId::None) exit.store(result_, arguments[0]);
                return exit.jump(rest_);
            }
            if (operand_of(instruction.op) == Operand::Variable) {
                const uint32_t variable = index_of(instruction.variable);
                if (variable < passed_.size() && passed_[variable] != Value::None) {
                    values_[index_of(id)] = passed_[variable];
                    continue;
                }
                instruction.variable = variables_[variable];
            }
            values_[index_of(id)] = insert(caller_, to, Value::None, instruction, arguments);
            if (const Type* constraint = callee_.constraint(id))
                set_constraint(caller_, values_[index_of(id)], constraint);
        }
        std::vector<BlockId> targets;
        for (const BlockId target : callee_.successors(from)) targets.push_back(blocks_[index_of(target)]);
        set_successors(caller_, to, targets);
    }

    Body& caller_;
    Value call_;
    const Body& callee_;
    FlowGraph graph_;
    Uses uses_;
    Builder builder_;
    uint16_t first_frame_;
    std::vector<Value> values_;
    std::vector<VariableId> variables_;
    std::vector<Value> passed_;  // For each parameter that is only read: the caller's value.
    std::vector<BlockId> blocks_;
    VariableId result_ = VariableId::None;
    BlockId rest_ = BlockId::None;
};

bool needs_no_frame(const Body& callee) {
    const auto needs_frame = [](const Instruction& instruction) {
        const Op op = instruction.op;
        return op == Op::StackAlloc || op == Op::ArgumentList || op == Op::TailJump ||
               (instruction.prefixes & prefix::tail) != 0;
    };
    return std::ranges::none_of(callee.instructions, needs_frame) &&
           std::ranges::none_of(callee.variables, &Variable::pinned);
}

}  // namespace

bool can_inline_with_regions(const Body& caller, Value call, const Body& callee) {
    for (RegionId at = caller[caller[call].block].region; at != RegionId::Root; at = caller[at].parent) {
        if (caller[at].kind == RegionKind::Filter && callee.regions.size() > 1) return false;
    }
    return needs_no_frame(callee);
}

bool can_inline(const Body& callee) { return callee.regions.size() == 1 && needs_no_frame(callee); }

void inline_call(Body& caller, Value call, const Body& callee) { CallInliner(caller, call, callee).run(); }

}  // namespace unheap::ir
