#include "transform/collections/callees.h"

#include <algorithm>

#include "transform/collections/members.h"
#include "types/method_uses.h"

namespace unheap::transform::collections {

bool Callees::may_supply_collection(const MethodDef& method, unsigned depth) {
    if (!ships_with_inputs(method) || method.assembly().is_support_library()) return false;
    const auto supplies = [&](Opcode, const Method& callee) {
        if (callee.def->is_constructor() ? family_of(callee.owner) != nullptr : callee.def->name == "ToList")
            return true;
        return depth > 0 && has_collection_output(callee) && may_supply_collection(*callee.def, depth - 1);
    };
    return suppliers_.get({&method, depth}, [&] { return uses_method(method, supplies); });
}

bool has_collection_output(const Method& method) {
    const Signature& signature = signature_of(method);
    const Type* result = signature.result;
    const auto is_output = [](const Type* parameter) {
        return parameter->kind == TypeKind::ByRef && is_collection_or_interface(parameter->element);
    };
    return is_collection_or_interface(result) || std::ranges::any_of(signature.parameters, is_output) ||
           (result->is_value_type() && std::ranges::any_of(result->arguments, is_collection_or_interface));
}

}  // namespace unheap::transform::collections
