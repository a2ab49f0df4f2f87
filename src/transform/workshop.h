// What the passes share while they work on one universe, and what one of them sees of one method.
#pragma once

#include <mutex>

#include "support/error.h"
#include "transform/added_code.h"
#include "transform/optimize.h"
#include "transform/support_library.h"

namespace unheap::transform {

class Workshop {
public:
    Workshop(const Scanner& analyses, OptimizeOptions chosen);

    Universe& universe;
    const Scanner& scanner;
    const OptimizeOptions options;
    const SupportLibrary support;
    AddedCode added;

    bool is_excluded(const MethodDef& method) const;
    bool is_skipped(std::string_view pass) const;

    // A pass's memos: the one `State` of this workshop, made on first use as `State(workshop)`. Threads share it.
    template <typename State>
    State& state() {
        static const size_t slot = next_state_slot();
        const void* made = states_.at(slot).get([&] {
            const std::scoped_lock guard(states_lock_);
            if (!owned_states_[slot]) owned_states_[slot] = std::make_shared<State>(*this);
            return owned_states_[slot].get();
        });
        return *static_cast<State*>(const_cast<void*>(made));
    }

private:
    static constexpr size_t max_states = 32;
    static size_t next_state_slot();

    std::recursive_mutex states_lock_;
    std::array<std::shared_ptr<void>, max_states> owned_states_;
    std::array<Lazy<void>, max_states> states_;
};

// One body on its way through the passes.
struct Rewrite {
    Workshop& shop;
    // Where the code will live. It is the method's own assembly, unless the body is being prepared for cloning.
    const Assembly& target;
    // May be an instance of a generic method, or of another input's method.
    ir::Body body;

    std::string_view pass;  // The one at work.
    std::vector<Outcome> outcomes;
    size_t added_instructions = 0;  // In the methods that were added for it.

    // A pass changes the body only together with a call of removed(). `site` is an instruction of `body`: one that
    // allocates, or a call that does. Without `type`, that of a Box, NewObject or NewArray is taken.
    Outcome& removed(ir::Value site, const Type* type = nullptr);
    // `reason` completes "It stays because...", and must live as long as the universe.
    void left(ir::Value site, std::string_view reason);
    bool changed() const;
};

// Thrown where a pass made code that the verifier refuses.
class RewriteFault : public Error {
public:
    using Error::Error;
};

// Throws RewriteFault.
void require_valid(const ir::Body& body);

}  // namespace unheap::transform
