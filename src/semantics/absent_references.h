// The references of an assembly that its own target framework is known to lack. Nothing is resolved in the installed
// runtime, which may have more than the target, or less.
#pragma once

#include <string>
#include <vector>

#include "semantics/reference_pack.h"

namespace unheap {

struct AbsentReference {
    Token row;  // A TypeRef or MemberRef. The members of an absent type are not listed.
    std::string_view assembly;
    std::string type, member;  // The member's signature; empty where the type is absent.
    std::string_view home;     // For a type that the target has in another assembly, that one, where it is known.
};

// The target by which an assembly can be judged; none where it is not certain what it was built against.
std::optional<FrameworkVersion> certain_target(const Assembly& assembly);

// With the target's `pack`, all references are judged. Without one, only those that the table of framework members
// lists.
std::vector<AbsentReference> absent_references(const Assembly& assembly, FrameworkVersion target,
                                               const ReferencePack* pack);

// The TypeRef that is the parent of a MemberRef, or that the parent instantiates; otherwise none.
Token parent_type_reference(const Metadata& metadata, uint32_t member_ref);

}  // namespace unheap
