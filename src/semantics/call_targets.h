// What a call can run.
#pragma once

#include <vector>

#include "ir/body.h"

namespace unheap {

// The parts of a call that choose its target.
struct CallShape {
    const Method* method;
    bool is_virtual = false;           // It is a `callvirt` or an `ldvirtftn`.
    const Type* constraint = nullptr;  // Of its `constrained.` prefix.
    const Type* receiver = nullptr;    // The static type of the object, where that is known better than `method` says.
};

CallShape shape_of_call(const ir::Body& body, ir::Value call);

// The one method that runs whatever the object is, by the rules of the language alone; otherwise null. For a delegate
// this is its Invoke. With a constraint, a target that the constraint does not declare gets a box or a reference in
// place of the address.
const Method* certain_target(const CallShape& call);
const Method* certain_target(const ir::Body& body, ir::Value call);

// Every method that can run, which may rest on a hierarchy being closed (see subtypes.h). Empty where that is not
// known. The target in a generic subtype is given as it is written, and stands for all its instances.
std::vector<const Method*> possible_targets(const CallShape& call);

// The one method that can run, by either of the above, in a form that code can call; otherwise null.
const Method* only_target(const CallShape& call);

// What a virtual call runs on each type of an assembly that has the method. Other assemblies may add to these.
struct Implementation {
    const TypeDef* type;  // It may inherit the method.
    const MethodDef* method;
};
std::vector<Implementation> implementations_in(const Assembly& assembly, const MethodDef& method);

// Mono may bind a constrained interface call to the class's own method, even if a subclass implements the interface
// anew. Whether it does depends on how it shares and inlines the code, so such a call must stay where and as it is.
bool may_be_bound_early(const ir::Body& body, ir::Value call);

}  // namespace unheap
