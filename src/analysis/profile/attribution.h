// From the frames of a traced stack to IL instructions.
//
// The runtime maps native code to statements at best, and optimized code only roughly. So the instruction is chosen by
// what it does: the one near the hint that allocates the observed type, or calls the method of the next frame.
#pragma once

#include <map>
#include <set>

#include "analysis/profile/traced_program.h"
#include "analysis/source_map.h"

namespace unheap {

struct AttributedFrame {
    Trace::FrameId frame;
    std::optional<uint32_t> offset;
    const MethodDef* callee = nullptr;  // What the instruction calls, as its IL has it.
};

class Attribution {
public:
    explicit Attribution(const TracedProgram& program);

    // From the innermost. The runtime's own helpers are left out where they allocate for a `box`, `newobj` or `newarr`.
    std::vector<AttributedFrame> frames_of(const Trace::Counter& counter);

    SourcePosition position_of(const MethodDef& method, uint32_t offset) { return code_of(method).lines.at(offset); }

private:
    // An instruction that allocates, calls, or both.
    struct Candidate {
        uint32_t offset;
        const Type* allocates;
        const MethodDef* calls;
        bool is_call;
    };
    struct Code {
        std::vector<Candidate> candidates;  // By offset.
        std::vector<uint32_t> statements;   // Where each starts.
        SourceMap lines;
    };
    // The native calls of one compiled body that share a hint and allocate one type.
    using CallGroup = std::tuple<uint64_t, Trace::ModuleId, Token, std::optional<uint32_t>, Trace::TypeId>;

    const Code& code_of(const MethodDef& method);
    const Code* code_of(const Trace::Frame& frame);
    std::optional<uint32_t> find_allocation(std::span<const Trace::FrameId> frames, size_t index, Trace::TypeId type);
    AttributedFrame find_call(Trace::FrameId caller, Trace::FrameId callee);
    size_t rank_among_alike(const Trace::Frame& frame, Trace::TypeId type, size_t candidate_count) const;

    const TracedProgram& program_;
    const Trace& trace_;
    std::map<const MethodDef*, Code> code_;
    std::map<CallGroup, std::set<uint32_t>> native_calls_;
    std::map<std::pair<Trace::FrameId, Trace::FrameId>, AttributedFrame> calls_;
};

}  // namespace unheap
