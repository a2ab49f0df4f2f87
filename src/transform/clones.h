// Static copies of callees, specialised for one method.
//
// A pass writes them in the terms of that method's own generic variables. Where each one lives, and whether it has to
// be generic, is settled when all are written.
#pragma once

#include <deque>

#include "transform/workshop.h"

namespace unheap::transform {

// Why a copy of the method's code in `target` might not behave as it does, or empty. `caller` is the method whose
// rewrite wants the copy. The body has its say too: see depends_on_its_place.
std::string_view why_not_clonable(const Workshop& shop, const Assembly& target, const Method& method,
                                  const Method& caller);
// Mono may bind a constrained interface call to the class's own method, even if a subclass implements the interface
// anew. Whether it does depends on how it shares and inlines the code.
bool may_be_bound_early(const ir::Body& body, const ir::Instruction& call);
// It asks the runtime who or where it is, has such a call, or cannot be given other parameters.
bool depends_on_its_place(const ir::Body& body);
// Whether a method of `type` may use all that the body names.
bool may_run_in(const TypeDef& type, const ir::Body& body);

class Clones {
public:
    explicit Clones(Rewrite& rewrite) : rewrite_(rewrite) {}

    // What to call, in the rewritten body and in other clones. `parameters` include the receiver.
    const Method* declare(const Method& original, const Type* result, TypeList parameters);
    // The first variables of `body` are the parameters.
    void define(const Method* clone, ir::Body body);

    // Inlines the smallest clones and finds each other one a host from which it may use all that it names. Gives the
    // first clone that can live nowhere, or the rewritten method if it names what it may not; otherwise null.
    const Method* place();
    // After place() gave null: the rewritten body, and those of the clones that are still called.
    std::vector<ir::Body*> bodies();
    // After place() gave null: adds the clones, and makes the rewritten body call them.
    void commit();

private:
    struct Clone {
        const Method* original;
        const Method* declared;
        ir::Body body;
        const TypeDef* host = nullptr;
        bool is_used = false, is_generic = false;
        const MethodDef* added = nullptr;
    };

    Clone* find(const Method* declared);
    const TypeDef* choose_host(const Clone& clone);
    void inline_small_callees(ir::Body& body, const TypeDef& place);
    template <typename Visit>
    void for_each_call(ir::Body& body, Visit visit);
    void mark_used(ir::Body& body);
    void forward_hidden_calls(ir::Body& body, const TypeDef& place);
    void mark_generic();

    Rewrite& rewrite_;
    std::deque<Clone> clones_;
    size_t inlined_instructions_ = 0;  // Into the rewritten body.
};

}  // namespace unheap::transform
