// Bodies on which a pass can rely: each operand is of the kind that its instruction needs.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

// For a body as it was imported. Throws InvalidIl where code that can run breaks the verifier's rules, but for those on
// access. Code that cannot run may break them, as the JIT never looks at it; it is then blanked.
void make_sound(Body& body);

// import_body, then make_sound.
Body import_sound_body(const Method& method);

}  // namespace unheap::ir
