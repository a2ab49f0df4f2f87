#include "transform/known_bodies.h"

#include "ir/sound_body.h"
#include "ir/substitute_body.h"
#include "semantics/interception.h"
#include "semantics/origin.h"

namespace unheap::transform {

const IndexedBody* KnownBodies::of(const Method& method) {
    const MethodDef& def = *method.def;
    if (!def.token) return env_.added.body_of(def) != nullptr ? &unchecked(method) : nullptr;
    const bool is_known = is_generated(*def.owner) ? ships_with_inputs(def) : runs_as_written(method);
    return is_known ? &unchecked(method) : nullptr;
}

const IndexedBody& KnownBodies::unchecked(const Method& method) {
    return *bodies_.get(&method, [&] {
        const ir::Body* added = method.def->token ? nullptr : env_.added.body_of(*method.def);
        ir::Body body = added != nullptr ? *added : ir::import_sound_body(method);
        if (added != nullptr) ir::substitute_types(body, method.substitution());
        return std::make_shared<const IndexedBody>(std::move(body));
    });
}

}  // namespace unheap::transform
