#include "transform/known_bodies.h"

#include "ir/sound_body.h"
#include "ir/substitute_body.h"

namespace unheap::transform {

const IndexedBody* KnownBodies::of(const Method& method) {
    const auto read = [&]() -> std::shared_ptr<const IndexedBody> {
        const ir::Body* added = method.def->token ? nullptr : shop_.added.body_of(*method.def);
        if (added == nullptr && !ships_with_inputs(*method.def)) return nullptr;
        ir::Body body = added != nullptr ? *added : ir::import_sound_body(method);
        if (added != nullptr) ir::substitute_types(body, method.substitution());
        return std::make_shared<const IndexedBody>(std::move(body));
    };
    return bodies_.get(&method, read).get();
}

}  // namespace unheap::transform
