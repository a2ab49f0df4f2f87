// What an assembly's own target framework is known to declare, and in which assembly.
//
// The framework that is installed here may have more than the target, and may keep a type elsewhere: Mono has Stack<T>
// in mscorlib, and .NET Framework in System. So only these count as evidence:
//   - the assembly already refers to the type or member;
//   - the table of framework members lists it for the target;
//   - the installed framework is a version of .NET that is no newer than the target, and has it in public;
//   - another input, which was built for the same target or an older one, refers to it.
#pragma once

#include <array>
#include <optional>

#include "types/assembly.h"

namespace unheap {

// The assembly to which a new TypeRef must point.
struct TypeHome {
    const Assembly* assembly;
    // If not 0, the home is what this AssemblyRef row of `assembly` names. Otherwise it is `assembly` itself.
    uint32_t reference = 0;
    // The version to ask for, where the installed one is higher.
    std::array<uint32_t, 4> version{};
};

// All of these are about definitions of the framework (see is_framework_code) outside `from`.

// For a top-level type to which `from` does not refer yet; none where the target is not known to have it.
std::optional<TypeHome> home_in_target(const Assembly& from, const TypeDef& def);

bool target_declares(const Assembly& from, const TypeDef& def);
// In the same type as the installed framework does, and with the same signature.
bool target_declares(const Assembly& from, const MethodDef& def);
bool target_declares(const Assembly& from, const FieldDef& def);

// A MemberRef of `from` that resolves to the member, or none. It holds on the target also where the installed framework
// has moved the member to a base class, or lacks it.
Token existing_reference(const Assembly& from, const MethodDef& def, const Type* owner);
Token existing_reference(const Assembly& from, const FieldDef& def, const Type* owner);

}  // namespace unheap
