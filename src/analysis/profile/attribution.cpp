#include "analysis/profile/attribution.h"

#include <algorithm>

namespace unheap {
namespace {

// The managed code to which the JIT leaves some boxes, strings and arrays of higher rank.
bool is_jit_helper(const MethodDef* method) {
    constexpr std::array<std::string_view, 6> owners = {"Array",          "CastHelpers",       "Nullable",
                                                        "RuntimeHelpers", "RuntimeTypeHandle", "String"};
    return method != nullptr && &method->assembly() == method->assembly().universe().core_library() &&
           std::ranges::find(owners, method->owner->name) != owners.end();
}

bool is_in_statement(HintDistance distance) { return distance.nearness <= Nearness::BehindInStatement; }

}  // namespace

struct Attribution::Match {
    Path path;
    uint32_t node = 0;
    HintDistance in_root;
    // Inside the inlined method that the runtime named; Close for what lies outside it.
    HintDistance in_hinted{Nearness::Close};
    bool is_wildcard = false;

    auto rank() const {
        const Nearness coarse = is_in_statement(in_root) ? Nearness::AheadInStatement : in_root.nearness;
        return std::tuple(coarse, is_wildcard && !is_in_statement(in_hinted), in_hinted, in_root, path.size(), node);
    }
    // Where native code from the same stretch can come from.
    bool is_ahead(const Trace::Frame& frame) const {
        return frame.root_hint && in_root.nearness != Nearness::Far && path.back().offset >= frame.root_hint;
    }
};

Attribution::Attribution(const TracedProgram& program) : program_(program), trace_(program.trace()) {
    const auto note = [&](Trace::FrameId id, Deed deed) {
        const Trace::Frame& frame = trace_[id];
        if (frame.stretch) alike_calls_[{frame.body, *frame.stretch, deed}].insert(frame.native_offset);
    };
    for (const Trace::Counter& counter : trace_.counters) {
        const std::vector<Trace::FrameId> frames = trace_.frames_of(counter.stack);
        if (frames.empty()) continue;
        note(frames[0], {counter.type, {}});
        note(frames[count_helper_frames(frames)], {counter.type, {}});
    }
    for (const Trace::Stack& stack : trace_.stacks) {
        if (stack.callee != Trace::StackId::None) note(stack.frame, {{}, trace_.compiled_method(trace_[stack.callee].frame)});
    }
}

const MethodOutline& Attribution::outline(Trace::MethodId method) {
    return outlines_.try_emplace(program_.method(method), program_.method(method)).first->second;
}

// Never counts the last frame.
size_t Attribution::count_helper_frames(std::span<const Trace::FrameId> frames) const {
    size_t count = 0;
    while (count + 1 < frames.size() && is_jit_helper(program_.method(trace_.compiled_method(frames[count])))) ++count;
    return count;
}

bool Attribution::does(const OutlinedInstruction& instruction, Deed deed) const {
    if (deed.second != Trace::MethodId::None) return can_reach(instruction.calls, program_.method(deed.second));
    return instruction.allocates != nullptr && program_.is_instance_of(deed.first, instruction.allocates);
}

// With a null `instruction`, the path starts at the hint.
Attribution::Match Attribution::match_at(const Trace::Frame& frame, uint32_t node, const OutlinedInstruction* instruction) {
    const Trace::Body& body = trace_[frame.body];
    const auto hint_in = [&](uint32_t at) { return at == 0 ? frame.root_hint : at == frame.node ? frame.hint : std::nullopt; };
    Match match{.node = node};
    match.is_wildcard = instruction != nullptr && instruction->allocates != nullptr && instruction->allocates->is_variable();
    while (true) {
        const Trace::MethodId method = body[node].method;
        const std::optional<uint32_t> offset = instruction != nullptr ? instruction->offset : hint_in(node);
        match.path.push_back({method, offset, instruction != nullptr ? instruction->calls : nullptr});
        const HintDistance distance =
            instruction != nullptr ? outline(method).distance(hint_in(node), instruction->offset) : HintDistance{Nearness::Far};
        if (node == 0) {
            match.in_root = distance;
            if (frame.node == 0) match.in_hinted = {distance.nearness};
            return match;
        }
        if (node == frame.node) match.in_hinted = distance;
        node = body[node].parent;
        instruction = outline(body[node].method).call_of(program_.method(method), hint_in(node));
    }
}

size_t Attribution::place_in_stretch(const Trace::Frame& frame, Deed deed) const {
    const auto group = frame.stretch ? alike_calls_.find({frame.body, *frame.stretch, deed}) : alike_calls_.end();
    if (group == alike_calls_.end()) return 0;
    return static_cast<size_t>(std::distance(group->second.begin(), group->second.lower_bound(frame.native_offset)));
}

// Empty where no instruction does the deed.
const Attribution::Path& Attribution::find(Trace::FrameId id, Deed deed) {
    const auto [entry, is_new] = paths_.try_emplace({id, deed});
    if (!is_new) return entry->second;
    const Trace::Frame& frame = trace_[id];
    const Trace::Body& body = trace_[frame.body];
    std::vector<Match> matches;
    for (uint32_t node = 0; node < body.size(); ++node) {
        for (const OutlinedInstruction& instruction : outline(body[node].method).instructions()) {
            if (does(instruction, deed)) matches.push_back(match_at(frame, node, &instruction));
        }
    }
    if (matches.empty()) return entry->second;
    std::ranges::stable_sort(matches, {}, &Match::rank);
    entry->second = matches.front().path;

    // The calls of one stretch are in the order of the IL. That tells the two of `new Node(new Node())` apart, and finds
    // a statement whose own mapping was lost.
    if (const size_t place = place_in_stretch(frame, deed); place != 0) {
        std::erase_if(matches, [&](const Match& match) { return !match.is_ahead(frame); });
        if (place < matches.size()) entry->second = matches[place].path;
    }
    return entry->second;
}

Attribution::Path Attribution::guess(Trace::FrameId id, Trace::MethodId callee) {
    const Trace::Frame& frame = trace_[id];
    const MethodOutline& hinted = outline(trace_[frame.body][frame.node].method);
    return match_at(frame, frame.node, hinted.call_of(program_.method(callee), frame.hint)).path;
}

std::vector<AttributedFrame> Attribution::frames_of(const Trace::Counter& counter) {
    const std::vector<Trace::FrameId> frames = trace_.frames_of(counter.stack);
    if (frames.empty()) return {};
    const auto calling = [&](size_t index) { return Deed({}, trace_.compiled_method(frames[index - 1])); };

    // What looks like a helper is an ordinary callee where some instruction names it.
    size_t owner = count_helper_frames(frames);
    if (owner != 0 && (!find(frames[owner], calling(owner)).empty() || find(frames[owner], {counter.type, {}}).empty())) {
        owner = 0;
    }
    Path attributed = find(frames[owner], {counter.type, {}});
    if (attributed.empty()) attributed = guess(frames[owner], {});
    for (size_t index = owner + 1; index < frames.size(); ++index) {
        const Path& named = find(frames[index], calling(index));
        const Path path = named.empty() ? guess(frames[index], calling(index).second) : named;
        attributed.insert(attributed.end(), path.begin(), path.end());
    }
    return attributed;
}

}  // namespace unheap
