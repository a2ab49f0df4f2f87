// Attributes that later tools read: the trimmer, the ahead-of-time compilers, and .NET Framework's security checks.
//
// Added types and methods carry no attributes. So code that has such an attribute is not copied, a class that has one
// gets no twin, and no value is led past one.
#pragma once

#include "types/assembly.h"

namespace unheap {

// On the method, its parameters, its result, its generic parameters or the types around it; or the trimmer is told to
// replace its body.
bool has_tool_annotations(const MethodDef& method);

// On the type, its fields, its generic parameters or the types around it; its base classes too.
bool has_tool_annotations(const TypeDef& type);

// The trimmer learns what reflection will need by following values back from annotated parameters and fields. It looks
// at a method together with its lambdas, local functions and state machine.
enum class AnnotatedFlow : uint8_t {
    None,
    ThroughVariables,  // The code must stay in this method.
    ThroughClosures,   // The fields in which the compiler keeps its variables must stay too.
};

AnnotatedFlow annotated_flow_in(const MethodDef& method);

// .NET Framework refuses unverifiable code in such an assembly, and pointers to the stack are unverifiable.
bool must_stay_verifiable(const Assembly& assembly);

}  // namespace unheap
