// Which values of a method, and of the callees that it would get clones of, a slice can stand for.
//
// All that a cutting call gives is first taken to be a slice, and so is every variable and parameter that it reaches. A
// use that needs the string makes its operand real, and the search starts again, until every use has a counterpart.
#pragma once

#include <deque>

#include "ir/uses.h"
#include "transform/strings/slice_models.h"

namespace unheap::transform::strings {

struct SliceNode {
    Cut cut = Cut::None;
    std::string_view why_real;  // Once it is set, `cut` stays None.

    bool is_cut() const { return cut != Cut::None; }
};

struct SliceContext;

struct SliceValue : SliceNode {
    // For a call: what takes its place. A model whose result is real makes the string at once.
    const Method* model = nullptr;
    SliceContext* callee = nullptr;
    // Where a string is made: the variable that it was cut from, if any.
    ir::VariableId whole = ir::VariableId::None;
    // For a cut: whether some paths make its string after all, and the inputs for which none is made.
    bool is_moved = false;
    std::string_view condition;
};

struct SliceContext {
    explicit SliceContext(ir::Body read)
        : body(std::move(read)), uses(body), values(body.instructions.size()), variables(body.variables.size()) {}

    ir::Body body;
    const ir::Uses uses;
    std::vector<SliceValue> values;
    std::vector<SliceNode> variables;
    SliceNode result;
    std::vector<std::pair<SliceContext*, ir::Value>> callers;
    bool is_entered = false;

    SliceValue& operator[](ir::Value value) { return values[ir::index_of(value)]; }
    SliceNode& operator[](ir::VariableId variable) { return variables[ir::index_of(variable)]; }
};

enum class Reach : uint8_t { Local, IntoCallees };

// The first context is the method's own. Empty where no plan was found.
std::deque<SliceContext> plan_slices(Rewrite& rewrite, Reach reach);

}  // namespace unheap::transform::strings
