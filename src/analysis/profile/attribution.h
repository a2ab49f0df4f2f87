// From the native frames of a traced stack to IL instructions, inlined methods included.
//
// The runtime maps native code to statements at best. It loses some in optimized code, and all of an inlined method that
// is one expression. So an instruction is chosen by what it does: among all that were compiled into the body, the one
// nearest to the hints that allocates the observed type, or that calls the method of the next frame.
#pragma once

#include <map>
#include <set>

#include "analysis/profile/method_outline.h"
#include "analysis/profile/traced_program.h"

namespace unheap {

struct AttributedFrame {
    Trace::MethodId method{};
    std::optional<uint32_t> offset;
    const MethodDef* callee = nullptr;  // What the instruction calls, as its IL has it.
};

class Attribution {
public:
    explicit Attribution(const TracedProgram& program);

    // From the innermost. The runtime's own helpers are left out where they allocate for a `box`, `newobj` or `newarr`.
    std::vector<AttributedFrame> frames_of(const Trace::Counter& counter);

    SourcePosition position_of(Trace::MethodId method, uint32_t offset) { return outline(method).position(offset); }

private:
    // What a native call was seen to do: allocate a type, or else call a method.
    using Deed = std::pair<Trace::TypeId, Trace::MethodId>;
    // An instruction, then the calls through which it was inlined, out to the compiled method.
    using Path = std::vector<AttributedFrame>;
    struct Match;

    const MethodOutline& outline(Trace::MethodId method);
    size_t count_helper_frames(std::span<const Trace::FrameId> frames) const;
    bool does(const OutlinedInstruction& instruction, Deed deed) const;
    Match match_at(const Trace::Frame& frame, uint32_t node, const OutlinedInstruction* instruction);
    size_t place_in_stretch(const Trace::Frame& frame, Deed deed) const;
    const Path& find(Trace::FrameId id, Deed deed);
    Path guess(Trace::FrameId id, Trace::MethodId callee);

    const TracedProgram& program_;
    const Trace& trace_;
    std::map<const MethodDef*, MethodOutline> outlines_;
    // The native calls in one stretch of code that do the same.
    std::map<std::tuple<Trace::BodyId, uint32_t, Deed>, std::set<uint32_t>> alike_calls_;
    std::map<std::pair<Trace::FrameId, Deed>, Path> paths_;
};

}  // namespace unheap
