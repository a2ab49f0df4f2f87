// What the rewriter wants changed in one assembly, and all that the writer needs to know about it.
#pragma once

#include <vector>

#include "ir/body.h"

namespace unheap::ir {

// The definitions in it are the support library's, or have no token and filled caches. The writer gives them rows after
// the existing ones, in this order, and marks each type as compiler-generated. They have no interfaces, properties or
// overrides; the base type is base_of(def->self).
struct AddedType {
    const TypeDef* def = nullptr;  // Its enclosing type is an existing one, or comes earlier.
    std::vector<const FieldDef*> fields;
    std::vector<const MethodDef*> methods;
    std::vector<const FieldDef*> thread_static_fields;  // Those of `fields` that get ThreadStaticAttribute.
    uint32_t inline_array_length = 0;                   // Where not 0, it gets InlineArrayAttribute.
    uint32_t explicit_size = 0;                         // Where not 0, it gets a ClassLayout row.
};

struct AssemblyEdits {
    std::vector<AddedType> types;
    // A body for each added method and for each existing one that changes: `body.method->def` says which. Source lines
    // come from each instruction's frame and offset.
    std::vector<Body> bodies;
    std::vector<const MethodDef*> never_inlined;  // Existing methods that get the flag NoInlining.
};

}  // namespace unheap::ir
