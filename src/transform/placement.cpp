#include "transform/placement.h"

#include <algorithm>

#include "analysis/jit/inline_policy.h"
#include "ir/sound_body.h"
#include "ir/verify.h"
#include "transform/cost.h"
#include "transform/depth_guard.h"
#include "transform/driver.h"
#include "transform/frames.h"
#include "transform/optional_code.h"
#include "transform/outline.h"
#include "transform/stack/simplify.h"
#include "transform/target_check.h"

namespace unheap::transform {
namespace {

using namespace ir;

// An outlined branch may lose fewer allocations than it did in place. The enclosing branch is then tried instead, up to
// this many times.
constexpr unsigned max_widenings = 2;
constexpr size_t max_outlined_branches = 32;
// The JIT may inline a method into a caller, which then zeroes its storage on every call, whatever the path.
constexpr size_t largest_inlined_storage = 192;

size_t removal_count(const Rewrite& rewrite) {
    return static_cast<size_t>(std::ranges::count_if(rewrite.outcomes, &Outcome::removed));
}

bool is_worth(const Rewrite& rewrite, const Body& original, Overhead overhead) {
    if (overhead.storage == 0 && !overhead.has_depth_guard) return true;
    const BodyFacts facts(original);
    return Branches(facts).pays(rewrite.target, gains_in(original, rewrite.outcomes), overhead);
}

bool storage_pays(const Rewrite& rewrite, const Body& original) {
    return is_worth(rewrite, original, {frame_of(rewrite.env.added, rewrite.body).storage});
}

struct RewrittenPart {
    Outline outline;
    OutlinedPart code;
    std::unique_ptr<Rewrite> rewrite;
};

// Outlines branches of the original method, and rewrites each as a method of its own.
class Splitter {
public:
    Splitter(const Rewrite& in_place, const Body& original)
        : in_place_(in_place),
          original_frame_(frame_as_compiled(env().added, original)),
          body_(prepared(original)),
          facts_(body_),
          branches_(facts_),
          gains_(gains_in(body_, in_place.outcomes)) {}

    // Null where no branch with storage can move.
    std::unique_ptr<Rewrite> with_rare_branches_outlined() const {
        std::vector<RewrittenPart> parts = parts_for_branches();
        std::erase_if(
            parts, [&](const RewrittenPart& part) { return frame_of(env().added, part.rewrite->body).storage == 0; });
        if (parts.empty()) return nullptr;
        auto whole = std::make_unique<Rewrite>(Rewrite{env(), in_place_.target, body_});
        for (RewrittenPart& part : parts) {
            call_part(whole->body, part.outline, part.code.callable);
            adopt(*whole, part, false);
        }
        stack::remove_dead_code(whole->body);
        run_passes(*whole);
        return whole;
    }

    // The method keeps its own code and frame. The rewritten code runs in parts: one for each branch that gains, or one
    // for the whole method, whichever removes more.
    std::unique_ptr<Rewrite> with_depth_guard(std::string_view& refusal) const {
        std::unique_ptr<Rewrite> by_branches = calling_under_guard(parts_for_branches(), refusal);
        const size_t removed = by_branches ? removal_count(*by_branches) : 0;
        if (removed >= removal_count(in_place_)) return by_branches;
        std::vector<RewrittenPart> whole;
        if (std::optional<RewrittenPart> part = rewritten_part(body_.successors(BlockId::Entry)[0]))
            whole.push_back(*std::move(part));
        std::unique_ptr<Rewrite> as_whole = calling_under_guard(std::move(whole), refusal);
        return as_whole && removal_count(*as_whole) > removed ? std::move(as_whole) : std::move(by_branches);
    }

private:
    static Body prepared(Body body) {
        prepare_for_outlining(body);
        return body;
    }

    PassEnvironment& env() const { return in_place_.env; }

    // One part for each rare branch that has a removed allocation. No two parts overlap.
    std::vector<RewrittenPart> parts_for_branches() const {
        std::vector<BlockId> heads;
        heads.reserve(gains_.size());
        for (const Gain& gain : gains_) heads.push_back(branches_.around(gain.block));
        std::erase(heads, BlockId::None);
        // Outer branches come first, and take the inner ones along.
        std::ranges::sort(heads, {}, [&](BlockId head) { return facts_.graph.position(head); });
        heads.erase(std::unique(heads.begin(), heads.end()), heads.end());
        heads.resize(std::min(heads.size(), max_outlined_branches));
        const auto holds = [](const RewrittenPart& part, BlockId block) {
            return part.outline.contains[index_of(block)];
        };
        std::vector<RewrittenPart> parts;
        for (const BlockId head : heads) {
            if (std::ranges::any_of(parts, [&](const RewrittenPart& part) { return holds(part, head); })) continue;
            std::optional<RewrittenPart> part = best_part_from(head);
            if (!part) continue;
            std::erase_if(parts, [&](const RewrittenPart& inner) { return holds(*part, inner.outline.head); });
            parts.push_back(*std::move(part));
        }
        return parts;
    }

    // Null where none of the parts can be used. One that cannot lead back into the recursion needs no guard.
    std::unique_ptr<Rewrite> calling_under_guard(std::vector<RewrittenPart> parts, std::string_view& refusal) const {
        auto outer = std::make_unique<Rewrite>(Rewrite{env(), in_place_.target, body_});
        for (RewrittenPart& part : parts) {
            Rewrite& inner = *part.rewrite;
            const bool recurses = may_lead_back(inner, inner.body);
            if (recurses && !is_worth(inner, part.code.body, {.has_depth_guard = true})) {
                refusal = reason_for(Unprofitable::DepthGuard);
                continue;
            }
            Body calling = outer->body;
            call_part(calling, part.outline, part.code.callable, recurses ? deep_thread_count(*outer) : nullptr);
            stack::remove_dead_code(calling);
            if (shortens_recursion(original_frame_, frame_of(env().added, calling))) continue;
            outer->body = std::move(calling);
            if (recurses) {
                charge_depth(inner, inner.body);
                for (Outcome& outcome : inner.outcomes) outcome.only_for(first_levels_of_recursion);
            }
            adopt(*outer, part, recurses);
        }
        return outer->changed() ? std::move(outer) : nullptr;
    }

    bool gains_as_much(const RewrittenPart& part) const {
        const auto is_inside = [&](const Gain& gain) { return part.outline.contains[index_of(gain.block)]; };
        return removal_count(*part.rewrite) >= static_cast<size_t>(std::ranges::count_if(gains_, is_inside));
    }

    std::optional<RewrittenPart> rewritten_part(BlockId head) const;

    std::optional<RewrittenPart> best_part_from(BlockId head) const {
        std::optional<RewrittenPart> best;
        for (unsigned widenings = 0; head != BlockId::None && widenings <= max_widenings; ++widenings) {
            std::optional<RewrittenPart> part = rewritten_part(head);
            if (part && gains_as_much(*part)) return part;
            if (!best) best = std::move(part);
            head = branches_.around(facts_.dominator_of(head));
        }
        return best;
    }

    // `keeps_original` says that the method still has the code of the branch too.
    static void adopt(Rewrite& whole, RewrittenPart& part, bool keeps_original) {
        Rewrite& inner = *part.rewrite;
        for (Outcome& outcome : inner.outcomes) {
            if (outcome.type != nullptr) outcome.type = substitute(outcome.type, {{}, part.code.callable->arguments});
            whole.outcomes.push_back(std::move(outcome));
        }
        std::ranges::move(inner.faults, std::back_inserter(whole.faults));
        inner.list_ir("as a part that was moved out of line");
        whole.listing += inner.listing;
        whole.added_instructions +=
            inner.added_instructions + (keeps_original ? live_instruction_count(inner.body) : 0);
        whole.env.added.define(std::move(inner.body));
    }

    const Rewrite& in_place_;
    const FrameSize original_frame_;
    const Body body_;
    const BodyFacts facts_;
    const Branches branches_;
    const std::vector<Gain> gains_;
};

// What the earlier attempt removed, and the later one does not, stays for `reason`.
std::unique_ptr<Rewrite> superseding(std::unique_ptr<Rewrite> later, Rewrite& earlier, std::string_view reason) {
    earlier.withdraw(reason);
    std::ranges::move(earlier.outcomes, std::back_inserter(later->outcomes));
    later->listing.insert(0, earlier.listing);
    return later;
}

// After this, no path pays much for storage that it does not use. `may_split` ends the descent into parts of parts.
std::unique_ptr<Rewrite> place_storage(std::unique_ptr<Rewrite> in_place, const Body& original, bool may_split) {
    if (!in_place->changed() || storage_pays(*in_place, original)) return in_place;
    if (may_split && may_be_split(*in_place)) {
        const Splitter splitter(*in_place, original);
        std::unique_ptr<Rewrite> split = splitter.with_rare_branches_outlined();
        if (split && storage_pays(*split, original)) {
            return superseding(std::move(split), *in_place, reason_for(Unprofitable::IdleStorage));
        }
    }
    in_place->withdraw(reason_for(Unprofitable::IdleStorage));
    return in_place;
}

std::optional<RewrittenPart> Splitter::rewritten_part(BlockId head) const {
    std::optional<Outline> outline = plan_outline(facts_, head);
    std::optional<OutlinedPart> code = outline ? extract_part(in_place_, body_, *outline) : std::nullopt;
    // The type that was inferred for a temporary may not fit a parameter.
    if (!code || !verify(code->body, Author::Rewriter).empty()) return std::nullopt;
    auto rewrite = std::make_unique<Rewrite>(Rewrite{env(), in_place_.target, code->body});
    run_passes(*rewrite);
    const bool is_part_of_original = body_.method->def->token.row() != 0;
    rewrite = place_storage(std::move(rewrite), code->body, is_part_of_original);
    if (!rewrite->changed() || !why_needs_more(*rewrite, code->body).empty()) return std::nullopt;
    return RewrittenPart{*std::move(outline), *std::move(code), std::move(rewrite)};
}

// Whether the JIT may inline the method into its own recursion, so that two levels share one frame. A depth guard could
// make it too large to be inlined, and the recursion would then take more stack.
bool may_be_inlined_in_cycle(const Rewrite& rewrite, const Body& original) {
    // The JIT inlines a method of up to this size as soon as one argument is a constant or a new object.
    constexpr uint32_t tiny_il = 32;
    return rewrite.env.calls.is_called_directly_in_cycle(rewrite.source()) &&
           (original.il_size <= tiny_il || judge_inline({.callee = original.method}) == Refusal::None);
}

std::unique_ptr<Rewrite> keep_recursion_deep(std::unique_ptr<Rewrite> rewrite, const Body& original) {
    const AddedCode& added = rewrite->env.added;
    if (!rewrite->changed() || !rewrite->env.calls.may_recurse(rewrite->source())) return rewrite;
    if (!shortens_recursion(frame_as_compiled(added, original), frame_of(added, rewrite->body)) &&
        added_frames_in_recursion(*rewrite, rewrite->body) == 0) {
        return rewrite;
    }
    std::string_view refusal = "the method may recurse, and its frame would grow";
    if (may_be_split(*rewrite) && !may_be_inlined_in_cycle(*rewrite, original)) {
        const Splitter splitter(*rewrite, original);
        if (std::unique_ptr<Rewrite> guarded = splitter.with_depth_guard(refusal)) {
            return superseding(std::move(guarded), *rewrite, refusal);
        }
    }
    rewrite->withdraw(refusal);
    return rewrite;
}

// A recursive caller that inlined the method would have its storage in each of its own frames.
bool must_not_be_inlined(const Rewrite& rewrite) {
    const size_t storage = frame_of(rewrite.env.added, rewrite.body).storage;
    return storage > largest_inlined_storage ||
           (storage != 0 && rewrite.env.calls.is_called_by_recursion(rewrite.source()));
}

}  // namespace

std::unique_ptr<Rewrite> rewrite_method(PassEnvironment& env, const Body& body) {
    if (!any_pass_applies(env, body)) return nullptr;
    Body original = body;
    make_sound(original);
    auto rewrite = std::make_unique<Rewrite>(Rewrite{env, body.method->def->assembly(), original});
    rewrite->list_ir("before the passes");
    run_passes(*rewrite);
    rewrite = keep_recursion_deep(place_storage(std::move(rewrite), original, true), original);
    if (!rewrite->changed()) return rewrite;
    if (env.calls.may_recurse(rewrite->source())) keep_addresses_opaque(rewrite->body);
    keep_libraries_needed(*rewrite, *body.method, rewrite->body);
    if (const std::string_view reason = why_needs_more(*rewrite, body); !reason.empty()) rewrite->withdraw(reason);
    // The guard of a recursion brings support code that no pass has checked.
    if (rewrite->changed() && !target_has_all_reached(*rewrite)) rewrite->withdraw("the target framework is too old");
    require_valid(rewrite->body);
    rewrite->list_ir("in the end");
    rewrite->forbids_inlining = must_not_be_inlined(*rewrite);
    return rewrite;
}

}  // namespace unheap::transform
