#include "semantics/interception.h"

#include "semantics/origin.h"
#include "semantics/program.h"
#include "semantics/runtimes.h"
#include "types/dynamic_casts.h"
#include "types/hierarchy.h"

namespace unheap {

bool may_be_remote(const Type* owner) {
    const Type* root = owner->is_reference() ? owner : nullptr;
    while (root != nullptr && !root->is("System", "MarshalByRefObject")) root = base_of(root);
    return root != nullptr && !runtimes_of(*owner->def->assembly).all_have(Capability::CallsWithoutRemoting);
}

bool may_intercept_casts(const Type* type) { return decides_its_own_casts(type) || may_be_remote(type); }

bool runs_as_written(const Method& method) {
    return ships_with_inputs(*method.def) && patching_in(*method.owner->universe) == Patching::None &&
           (method.def->is_static() || !may_be_remote(method.owner));
}

}  // namespace unheap
