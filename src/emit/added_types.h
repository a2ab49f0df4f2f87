#pragma once

#include "emit/references.h"
#include "ir/assembly_edits.h"

namespace unheap::emit {

// Appends the rows of the types and their members, and tells `references` their tokens. Methods get no code yet.
void add_types(std::span<const ir::AddedType> types, MetadataBuilder& builder, References& references);

}  // namespace unheap::emit
