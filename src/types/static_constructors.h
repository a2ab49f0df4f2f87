// What makes a static constructor run.
#pragma once

#include <algorithm>

#include "types/assembly.h"

namespace unheap {

inline bool has_static_constructor(const TypeDef& def) {
    return std::ranges::any_of(methods_of(def), &MethodDef::is_static_constructor);
}

// Without `beforefieldinit`, the first use is what runs it.
inline bool is_initialized_on_use(const TypeDef& def) {
    return (def.flags & type_flag::before_field_init) == 0 && has_static_constructor(def);
}

// Whether a box of this type does nothing else. On .NET 8, a box counts as a use.
inline bool is_plain_box(const Type* value) {
    if (const Type* inner = nullable_argument(value)) return is_plain_box(inner);
    return value->def == nullptr || value->def->assembly->is_framework() || !is_initialized_on_use(*value->def);
}

}  // namespace unheap
