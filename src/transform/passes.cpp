#include "transform/passes.h"

#include "ir/sound_body.h"
#include "transform/cold/cold_paths.h"
#include "transform/collections/reuse.h"
#include "transform/optional_code.h"
#include "transform/stack/stack_objects.h"
#include "transform/strings/strings.h"

namespace unheap::transform {
namespace {

constexpr Pass pass_table[] = {
    {"collections", "reuses collections and string builders that do not outlive the call", makes_collections,
     reuse_collections},
    {"constant-letters", "makes a constant char[] for Split, Trim or IndexOfAny only once", passes_letters,
     share_constant_letters},
    {"growing-text", "gives a string that grows in a loop a reused builder", grows_text, grow_text_in_builders},
    {"cold-messages", "makes a message only on the paths that use it", may_have_cold_messages, defer_cold_messages,
     true},
    {"formatting", "formats values straight into the string or builder that they end up in", composes_text,
     compose_in_place},
    {"slices", "reads substrings and the pieces of a split in place, also in callees", cuts_or_receives_text,
     use_slices, true},
    {"local-slices", "does the same inside the callees that other passes clone", cuts_text, use_local_slices},
    {"stack", "keeps boxes, objects, closures, delegates and arrays in the frames that use them",
     may_have_stack_objects, move_objects_to_stack, true},
    {"cold-paths", "makes an object, closure, box or short array only on the paths that need it", may_have_cold_objects,
     defer_cold_objects, true},
    {"buffers", "reuses temporary arrays that cannot be on the stack", makes_buffers, reuse_buffers, true},
    {"handed-collections", "reuses collections that a callee returns, or that only some paths keep",
     makes_or_receives_collections, reuse_handed_collections, true},
};

}  // namespace

std::span<const Pass> all_passes() { return pass_table; }

std::unique_ptr<Rewrite> run_passes(Workshop& shop, const ir::Body& body, std::string_view needless_pass) {
    std::unique_ptr<Rewrite> rewrite;
    for (const Pass& pass : pass_table) {
        if (pass.name == needless_pass || shop.is_skipped(pass.name) ||
            !pass.applies(shop, rewrite ? rewrite->body : body))
            continue;
        if (!rewrite) {
            rewrite = std::make_unique<Rewrite>(Rewrite{shop, body.method->def->assembly(), body});
            ir::make_sound(rewrite->body);
        }
        rewrite->pass = pass.name;
        pass.run(*rewrite);
    }
    if (rewrite && rewrite->changed()) {
        keep_libraries_needed(*rewrite, *body.method, rewrite->body);
        const std::string_view reason = why_needs_more(*rewrite, body);
        for (Outcome& outcome : rewrite->outcomes) {
            if (outcome.removed()) outcome.reason = reason;
        }
    }
    if (rewrite && rewrite->changed() && !shop.options.only_marks) require_valid(rewrite->body);
    return rewrite;
}

ir::Body prepare_for_cloning(Workshop& shop, const Assembly& target, const Method& method) {
    Rewrite rewrite{shop, target, ir::import_sound_body(method)};
    if (method.def->assembly().is_support_library()) return std::move(rewrite.body);
    for (const Pass& pass : pass_table) {
        if (!pass.clones && !shop.is_skipped(pass.name) && pass.applies(shop, rewrite.body)) pass.run(rewrite);
    }
    return std::move(rewrite.body);
}

}  // namespace unheap::transform
