// Whether RyuJIT inlines a direct call.
#pragma once

#include "types/members.h"

namespace unheap {

enum class Refusal : uint8_t {
    None,
    // A profile can overturn these.
    TooLarge,
    TooManyBranches,
    // These stand.
    HasSwitch,
    MarkedNoInlining,
    NotOptimized,
    Synchronized,
    HasCatch,
    HasHandlers,
    Recursive,
    TooDeep,
    OverBudget,
    HasStackalloc,
    TooManyVariables,
    OnlyThrows,
    Unsupported,
    NoBody,
    Virtual,
    GenericVirtual,
    FoundLate,
};

// Follows the callee's name: "is too large to inline".
std::string_view describe(Refusal refusal);

// Some of the JIT's choices cannot be known. Timid takes it to optimize in none of those places, and Bold in all.
enum class Guess : uint8_t { Likely, Timid, Bold };
constexpr size_t guess_count = 3;

// What the JIT knows at a call. In the masks, bit 0 stands for the first argument, which may be `this`.
struct InlineSite {
    const Method* callee = nullptr;
    uint64_t constant_arguments = 0;
    uint64_t local_addresses = 0;  // The JIT takes these for constants where it looks for what folds.
    uint64_t exact_arguments = 0;
    uint32_t sharper_arguments = 0;  // Of an exact class that is not the parameter's.
    uint32_t boxed_arguments = 0;
    bool in_loop = false;
    bool in_try = false;
    bool before_throw = false;
    bool caller_is_generic = false;
    bool with_profile = false;  // PGO has found the call to be hot.
    Guess guess = Guess::Likely;
};

// Leaves out what depends on earlier inlines: depth, recursion and the budget. Throws InvalidIl.
Refusal judge_inline(const InlineSite& site);

}  // namespace unheap
