// What the analysis takes on trust about the framework: intrinsics, native methods, and code that hides references
// behind pointers. The models of methods come from the table of framework members.
#pragma once

#include "semantics/member_facts.h"
#include "types/members.h"

namespace unheap::points_to {

using Model = EscapeModel;

Model find_model(const MethodDef& method);
// A method with which the framework's own encodings copy text, and keep nothing.
bool converts_text(const Method& method);
// A static of the framework that holds an empty array.
bool is_empty_array(const FieldDef& field);

// The framework keeps no address that it is lent, unless its signature has a way to hand it back.
bool only_borrows_addresses(const Method& method);

// An inline array outside the framework. Its one field stands for all its elements.
bool is_declared_inline_array(const Type* type);

bool is_framework(const TypeDef& def);
inline bool is_string(const Type* type) { return type->primitive == ElementType::String; }
// Whether a value of the type may be or hold a reference or a managed pointer.
bool struct_carries_references(const Type* type);
inline bool carries_references(const Type* type) {
    return type->stack >= StackKind::Reference && (type->stack != StackKind::Struct || struct_carries_references(type));
}
// A byref to, or a span of, values that hold no reference.
bool points_to_plain_data(const Type* type);
// The element type of Span<T> or ReadOnlySpan<T>; otherwise null.
const Type* span_element(const Type* type);

}  // namespace unheap::points_to
