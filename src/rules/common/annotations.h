// What C# records in metadata about references: `in`, `readonly`, `scoped` and `UnscopedRef`.
//
// An argument is counted as a call counts it: `this` comes first.
#pragma once

#include "types/members.h"

namespace unheap {

bool is_compiler_generated(const TypeDef& def);
// Without the interface that an explicit implementation puts in front.
std::string_view simple_name(const MethodDef& def);
bool is_getter(const MethodDef& def);
// The Property row that an accessor belongs to, or none.
Token property_of(const MethodDef& def);
// A constructor or an `init` accessor, which may write its type's readonly fields.
bool is_initializer(const MethodDef& def);

// `in` or `ref readonly`; for `this`, a readonly member or any member of a readonly struct.
bool is_readonly_argument(const MethodDef& def, size_t argument);
bool is_out_argument(const MethodDef& def, size_t argument);
bool returns_readonly_reference(const MethodDef& def);
// A `ref readonly` field of a ref struct.
bool holds_readonly_reference(const FieldDef& def);

// Compiled under the rules of C# 11, which brought ref fields and `scoped`.
bool has_ref_field_rules(const Assembly& assembly);
// The reference, or the ref struct passed by value, may not leave the method: `scoped`, or by default `this` and `out`.
bool is_scoped_argument(const MethodDef& def, size_t argument);

}  // namespace unheap
