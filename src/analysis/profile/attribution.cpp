#include "analysis/profile/attribution.h"

#include <algorithm>
#include <utility>

#include "analysis/find_sites.h"
#include "ir/import.h"
#include "support/error.h"

namespace unheap {
namespace {

enum class Nearness : uint8_t { AheadInStatement, BehindInStatement, Close, Far };

// Smaller is likelier.
struct HintDistance {
    Nearness nearness;
    uint32_t bytes;

    auto operator<=>(const HintDistance&) const = default;
    bool is_in_statement() const { return nearness <= Nearness::BehindInStatement; }
};

HintDistance distance_from_hint(const Trace::Frame& frame, std::span<const uint32_t> statements, uint32_t offset) {
    constexpr uint32_t close_bytes = 48, penalty_for_behind = 4;
    if (!frame.hint) return {Nearness::Far, offset};
    const uint32_t hint = *frame.hint;
    const bool is_ahead = offset >= hint;
    const uint32_t bytes = is_ahead ? offset - hint : (hint - offset) * penalty_for_behind;
    if (std::ranges::upper_bound(statements, hint) == std::ranges::upper_bound(statements, offset)) {
        return {is_ahead ? Nearness::AheadInStatement : Nearness::BehindInStatement, bytes};
    }
    return {bytes <= close_bytes ? Nearness::Close : Nearness::Far, bytes};
}

// Without a PDB, a statement is taken to end where nothing is left on the evaluation stack.
std::vector<uint32_t> statements_by_stack(const ir::Body& body) {
    std::vector<uint32_t> starts;
    for (const ir::BlockId block : body.block_ids()) {
        uint32_t end = 0;
        for (const ir::Value value : body.code(block)) {
            const ir::Instruction& instruction = body[value];
            if (end != 0 && instruction.offset >= end) starts.push_back(std::exchange(end, 0));
            const bool ends_statement = instruction.op == ir::Op::StoreVariable
                                            ? body[instruction.variable].kind != ir::VariableKind::Temporary
                                            : instruction.op == ir::Op::Return || instruction.op == ir::Op::Throw;
            if (ends_statement) end = instruction.offset + 1;
        }
        if (end != 0) starts.push_back(end);
    }
    std::ranges::sort(starts);
    return starts;
}

// An override may be named `IEnumerable<T>.GetEnumerator`.
bool can_reach(const MethodDef* called, const MethodDef* reached) {
    if (called == nullptr || reached == nullptr) return false;
    if (called == reached) return true;
    if (!called->is_virtual()) return called->name == reached->name && called->owner->name == reached->owner->name;
    return reached->name.substr(reached->name.rfind('.') + 1) == called->name;
}

// The managed code to which the JIT leaves some boxes, strings and arrays of higher rank.
bool is_jit_helper(const MethodDef* method) {
    constexpr std::array<std::string_view, 6> owners = {"Array",          "CastHelpers",       "Nullable",
                                                        "RuntimeHelpers", "RuntimeTypeHandle", "String"};
    return method != nullptr && &method->assembly() == method->assembly().universe().core_library() &&
           std::ranges::find(owners, method->owner->name) != owners.end();
}

}  // namespace

Attribution::Attribution(const TracedProgram& program) : program_(program), trace_(program.trace()) {
    // A helper of the runtime may lie between the allocation and the frame that asked for it.
    constexpr size_t max_helper_depth = 4;
    for (const Trace::Counter& counter : trace_.counters) {
        const std::vector<Trace::FrameId> frames = trace_.frames_of(counter.stack);
        for (const Trace::FrameId id : std::span(frames).first(std::min(frames.size(), max_helper_depth))) {
            const Trace::Frame& frame = trace_[id];
            if (frame.code == 0) continue;
            native_calls_[{frame.code, frame.module, frame.token, frame.hint, counter.type}].insert(frame.native_offset);
            if (!trace_[frame.module].is_framework) break;
        }
    }
}

const Attribution::Code& Attribution::code_of(const MethodDef& method) {
    const auto [entry, is_new] = code_.try_emplace(&method, Code{.lines = SourceMap(method)});
    Code& code = entry->second;
    if (!is_new || !method.has_body()) return code;
    try {
        const ir::Body body = ir::import_body(method.self);
        for (const ir::Value value : body.values()) {
            const ir::Instruction& instruction = body[value];
            const bool names_method = instruction.is_call() || instruction.op == ir::Op::NewObject;
            Candidate candidate{instruction.offset, nullptr, names_method ? instruction.method->def : nullptr,
                                instruction.is_call() || instruction.op == ir::Op::CallIndirect};
            const std::optional<Site> site = site_of(body, value);
            if (site && (!instruction.is_call() || site->kind == SiteKind::Box)) candidate.allocates = site->type;
            if (candidate.allocates != nullptr || names_method || candidate.is_call) code.candidates.push_back(candidate);
        }
        std::ranges::stable_sort(code.candidates, {}, &Candidate::offset);
        if (const Pdb* pdb = method.assembly().pdb()) {
            for (const SequencePoint& point : pdb->sequence_points(method.token)) code.statements.push_back(point.offset);
        }
        if (code.statements.empty()) code.statements = statements_by_stack(body);
    } catch (const Error&) {
        code.candidates.clear();  // The hints are all that is known of a body that cannot be read.
    }
    return code;
}

const Attribution::Code* Attribution::code_of(const Trace::Frame& frame) {
    const MethodDef* method = program_.method(frame);
    return method == nullptr ? nullptr : &code_of(*method);
}

// Tells the two of `new Node(new Node())` apart: their native calls are in the order of the IL.
size_t Attribution::rank_among_alike(const Trace::Frame& frame, Trace::TypeId type, size_t candidate_count) const {
    const auto group = native_calls_.find({frame.code, frame.module, frame.token, frame.hint, type});
    if (group == native_calls_.end()) return 0;
    const std::set<uint32_t>& calls = group->second;
    // The optimizer has copied some of them.
    if (calls.size() > candidate_count) return 0;
    const auto call = calls.find(frame.native_offset);
    return call == calls.end() ? 0 : static_cast<size_t>(std::distance(calls.begin(), call));
}

std::optional<uint32_t> Attribution::find_allocation(std::span<const Trace::FrameId> frames, size_t index,
                                                     Trace::TypeId type) {
    const Trace::Frame& frame = trace_[frames[index]];
    const Code* code = code_of(frame);
    if (code == nullptr) return std::nullopt;
    const Trace::Frame* inner = index == 0 ? nullptr : &trace_[frames[index - 1]];
    const bool has_native_callee = inner != nullptr && inner->inlined_into != frames[index];
    const MethodDef* callee = has_native_callee ? program_.method(*inner) : nullptr;

    std::vector<std::pair<HintDistance, uint32_t>> matches;
    bool calls_delegate = false;
    for (const Candidate& candidate : code->candidates) {
        // The callee is an ordinary one, and no helper that the JIT called for an allocation.
        if (candidate.is_call && can_reach(candidate.calls, callee)) return std::nullopt;
        const HintDistance distance = distance_from_hint(frame, code->statements, candidate.offset);
        calls_delegate |= candidate.is_call && candidate.calls != nullptr && distance.is_in_statement() &&
                          candidate.calls->owner->category == Category::Delegate;
        if (candidate.allocates != nullptr && program_.is_instance_of(type, candidate.allocates)) {
            matches.emplace_back(distance, candidate.offset);
        }
    }
    if (matches.empty()) return std::nullopt;
    std::ranges::sort(matches);
    const Nearness nearness = matches.front().first.nearness;
    // The runtime hides the frames of dynamic methods, which are reached through delegates.
    if (calls_delegate && !matches.front().first.is_in_statement()) return std::nullopt;
    if (nearness != Nearness::AheadInStatement) return matches.front().second;
    std::erase_if(matches, [&](const auto& match) { return match.first.nearness != nearness; });
    return matches[rank_among_alike(frame, type, matches.size())].second;
}

AttributedFrame Attribution::find_call(Trace::FrameId caller, Trace::FrameId callee) {
    const Trace::Frame& frame = trace_[caller];
    const auto [entry, is_new] = calls_.try_emplace({caller, callee}, AttributedFrame{caller, frame.hint});
    const Code* code = code_of(frame);
    if (!is_new || code == nullptr) return entry->second;

    const MethodDef* reached = program_.method(trace_[callee]);
    const bool was_inlined = trace_[callee].inlined_into == caller;
    std::optional<std::pair<int, HintDistance>> best;
    for (const Candidate& candidate : code->candidates) {
        if (!candidate.is_call && candidate.calls == nullptr) continue;
        const HintDistance distance = distance_from_hint(frame, code->statements, candidate.offset);
        const bool is_named = can_reach(candidate.calls, reached);
        if (!is_named && distance.nearness != Nearness::AheadInStatement) continue;
        // Delegates and tail calls reach methods that no instruction names.
        const bool is_likely = was_inlined || distance.nearness != Nearness::Far;
        const auto rank = std::pair(!is_named ? 1 : is_likely ? 0 : 2, distance);
        if (best && *best <= rank) continue;
        best = rank;
        entry->second = {caller, candidate.offset, candidate.calls};
    }
    return entry->second;
}

std::vector<AttributedFrame> Attribution::frames_of(const Trace::Counter& counter) {
    const std::vector<Trace::FrameId> frames = trace_.frames_of(counter.stack);
    if (frames.empty()) return {};
    std::vector<AttributedFrame> attributed;
    size_t owner = 0;
    for (size_t index = 0; index < frames.size(); ++index) {
        if (const std::optional<uint32_t> offset = find_allocation(frames, index, counter.type)) {
            attributed = {{frames[index], offset}};
            owner = index;
            break;
        }
        // Beyond this frame lies a true call, unless it is one of the few helpers that the JIT calls by itself.
        const Trace::Frame& frame = trace_[frames[index]];
        if (frame.inlined_into == Trace::FrameId::None && !is_jit_helper(program_.method(frame))) break;
    }
    if (attributed.empty()) attributed = {find_call(frames[0], Trace::FrameId::None)};
    for (size_t index = owner + 1; index < frames.size(); ++index) {
        attributed.push_back(find_call(frames[index], frames[index - 1]));
    }
    return attributed;
}

}  // namespace unheap
