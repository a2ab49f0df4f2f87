// Names as metadata has them, for JSON, patterns and tests.
#pragma once

#include <string>

#include "types/members.h"

namespace unheap {

// Namespace.Outer+Inner, with any `1 that the names have.
std::string full_name(const TypeDef& def);

// System.Collections.Generic.List`1<System.Int32>[]. Variables take their names from `context`, or else read !0 and
// !!0.
std::string full_name(const Type* type, const MethodDef* context = nullptr);
void append_full_name(std::string& text, const Type* type, const MethodDef* context = nullptr);

// Namespace.Outer+Inner::Name
std::string full_name(const MethodDef& def);
std::string full_name(const FieldDef& def);

}  // namespace unheap
