// What the passes share while they work on one universe, and what one of them sees of one method.
#pragma once

#include "semantics/burst.h"
#include "semantics/stack_readers.h"
#include "support/error.h"
#include "support/memos.h"
#include "transform/added_code.h"
#include "transform/optimize.h"
#include "transform/support_library.h"

namespace unheap::transform {

class PassEnvironment {
public:
    PassEnvironment(const Scanner& analyses, OptimizeOptions chosen);

    Universe& universe;
    const Scanner& scanner;
    const OptimizeOptions options;
    const SupportLibrary support;
    AddedCode added;
    const CallGraph calls;
    const StackReaders stack_readers;
    const BurstCode burst;

    bool is_excluded(const MethodDef& method) const;
    bool is_skipped(std::string_view pass) const;

    // A pass's caches: the single instance of `State`, which is constructed on first use from this object. Threads
    // share it.
    template <typename State>
    State& state() {
        return states_->get<State>(*this);
    }
    // Frees them all. No pass may be running.
    void forget_states() { states_ = std::make_unique<Memos>(); }

private:
    std::unique_ptr<Memos> states_ = std::make_unique<Memos>();
};

// One body on its way through the passes.
struct Rewrite {
    PassEnvironment& env;
    // Where the code will live. It is the method's own assembly, unless the body is being prepared for cloning.
    const Assembly& target;
    // May be an instance of a generic method, or of another input's method.
    ir::Body body;

    bool is_for_cloning = false;
    std::string_view pass;  // The name of the running pass.
    std::vector<Outcome> outcomes;
    size_t first_of_step = 0;       // The index of the running pass's first outcome.
    size_t added_instructions = 0;  // In the methods that were added for it.
    bool forbids_inlining = false;
    std::vector<std::string> faults;  // What the verifier said of rewrites that were undone.
    std::string listing;              // See OptimizeOptions::listed.

    // The user's method that the body is, or is a part of.
    const MethodDef& source() const { return *body.frames[0].method; }
    const Type* source_type() const { return body.method->def->token ? body.method->owner : source().self.owner; }
    // What is left of the frame budget that the passes share.
    size_t frame_room() const;

    // A pass changes the body only together with a call of removed(). `site` is an instruction of `body`: one that
    // allocates, or a call that does. Without `type`, that of a Box, NewObject or NewArray is taken.
    Outcome& removed(ir::Value site, const Type* type = nullptr);
    // `reason` completes "It stays because...", and must live as long as the universe.
    void left(ir::Value site, std::string_view reason);
    bool changed() const;
    // Whether the running pass has removed anything.
    bool step_changed() const;
    // Takes back the removals of the running pass. The driver then restores the body.
    void withdraw_step(std::string_view reason);
    // Takes back all removals, so that the method stays as it was.
    void withdraw(std::string_view reason);
    void list_ir(std::string_view heading);
};

// Thrown where a pass made code that the verifier refuses.
class RewriteFault : public Error {
public:
    using Error::Error;
};

// Throws RewriteFault.
void require_valid(const ir::Body& body);

}  // namespace unheap::transform
