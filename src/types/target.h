// What an assembly may refer to. The framework that is installed here can have more than the one that it will run on.
#pragma once

#include "types/members.h"

namespace unheap {

// True where every runtime that can load `from` has it, with all the types that it names. Definitions outside the
// framework always pass. Of the framework, what passes is: all that `from` already refers to; anything, if the
// installed framework is no newer than its target; and the types and members that .NET Standard 2.0 and Mono have had
// all along, as far as we list them. Access is another question: see access.h.
bool target_has(const Assembly& from, const Type* type);
bool target_has(const Assembly& from, const Field& field);
bool target_has(const Assembly& from, const Method& method);

}  // namespace unheap
