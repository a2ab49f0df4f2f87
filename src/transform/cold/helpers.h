#pragma once

#include "ir/builder.h"
#include "transform/cold/additions.h"

namespace unheap::transform::cold {

// The methods that all bodies call for one object. Each is written when it is first asked for.
class Helpers {
public:
    Helpers(Rewrite& subject, Additions& added, const ir::Body& origin, const Deferral& planned)
        : rewrite(subject), additions(added), deferral(planned), recipe(planned.recipe), origin_(origin) {}

    Rewrite& rewrite;
    Additions& additions;
    const Deferral& deferral;
    const Recipe& recipe;

    const Type* reference_type() const { return origin_[recipe.site].type; }

    // Takes the inputs, then the slots that are written anywhere.
    const Method* maker();

    // Takes the delegate's target, if any, and the arguments of `invoke`.
    const Method* invoker(const Method& invoke);

    // Casts to the class that declares `method`, which its caller may have no right to name.
    const Method* caster(const Method& method);

private:
    std::vector<const Type*> input_types() const;
    ir::Value repeat_steps(ir::Builder& code) const;
    void fill_slot(ir::Builder& code, ir::Value made, size_t position, ir::Value value);

    // A base class's field may be private to it.
    const Method* setter(const Field& field);

    const ir::Body origin_;
    const Method* maker_ = nullptr;
    const Method* invoker_ = nullptr;
};

}  // namespace unheap::transform::cold
