// Gives IL locals to the variables that are used, and to the temporaries that cannot stay on the stack.
#pragma once

#include "emit/stack_plan.h"
#include "types/assembly.h"

namespace unheap::emit {

struct LocalSlots {
    static constexpr uint32_t none = UINT32_MAX;

    std::vector<LocalVariable> locals;  // The busiest first, as they have the shortest instructions.
    std::vector<uint32_t> of_variable;  // `none` for arguments.
    std::vector<uint32_t> of_value;     // For spilled values, and for the Default of a struct.
    bool guessed = false;               // A missing reference leaves the type of some local in doubt.
};

// Whether IL has no constant for the zero of this type.
inline bool zeroed_in_memory(const Type* type) {
    return type->stack == StackKind::Struct || type->stack == StackKind::Unknown;
}

LocalSlots assign_slots(const ir::Body& body, const StackPlan& plan);

}  // namespace unheap::emit
