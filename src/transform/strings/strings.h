// The passes over strings. docs/passes/strings.md describes them together.
#pragma once

#include "transform/workshop.h"

namespace unheap::transform {

bool passes_letters(Workshop& shop, const ir::Body& body);
void share_constant_letters(Rewrite& rewrite);

bool grows_text(Workshop& shop, const ir::Body& body);
void grow_text_in_builders(Rewrite& rewrite);

bool composes_text(Workshop& shop, const ir::Body& body);
void compose_in_place(Rewrite& rewrite);

bool cuts_or_receives_text(Workshop& shop, const ir::Body& body);
void use_slices(Rewrite& rewrite);

// Stays inside the method and never makes a string later, so that a clone of the result can still take slices.
bool cuts_text(Workshop& shop, const ir::Body& body);
void use_local_slices(Rewrite& rewrite);

}  // namespace unheap::transform
