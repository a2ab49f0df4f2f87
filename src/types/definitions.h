// Rows into definitions, and stand-ins for the definitions that cannot be found.
#pragma once

#include "types/assembly.h"

namespace unheap {

// `is_core` says that the assembly defines System.Object, so that its System.Int32 is the primitive.
const TypeDef* read_type_def(const Assembly& assembly, uint32_t row, bool is_core);

// Fills `bare` and `self`, from the rest of the definition.
void complete_type_def(TypeDef& def, Universe& universe, ElementType primitive = ElementType::End);

// One for each full name in a universe, so that signatures still match between assemblies.
const TypeDef& missing_type(Universe& universe, TypeName name, const TypeDef* enclosing = nullptr);
const MethodDef& missing_method(const TypeDef& owner, std::string_view name, const Signature& signature);
const FieldDef& missing_field(const TypeDef& owner, std::string_view name, const Type* type);

// Records, for the user, that something is absent from an assembly that was found.
void note_missing_definition(const Assembly& assembly, std::string_view name);

}  // namespace unheap
