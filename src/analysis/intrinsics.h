#pragma once

#include "types/assembly.h"

namespace unheap {

// The runtime may put code of its own in place of the method's body, which may then be a mere placeholder.
inline bool is_intrinsic(const MethodDef& method) {
    constexpr TypeName marker = {compiler_services, "IntrinsicAttribute"};
    return find_attribute(method, marker).has_value() || find_attribute(*method.owner, marker).has_value();
}

}  // namespace unheap
