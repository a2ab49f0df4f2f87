// The framework that an assembly was built for.
#pragma once

#include <optional>

#include "metadata/module.h"
#include "types/runtime.h"

namespace unheap {

enum class FrameworkFamily : uint8_t {
    Core,      // .NET Core, and .NET 5 and later.
    Standard,  // .NET Standard and portable libraries, which run on either of the others.
    Desktop,   // .NET Framework, Mono and Unity: all that have their System.Object in mscorlib.
};

struct FrameworkTarget {
    FrameworkFamily family = FrameworkFamily::Standard;
    uint32_t major = 0;  // The version, for Core.
    bool uses_unity = false;
};

// From the TargetFramework attribute, or else from the assembly that supplies System.Object.
FrameworkTarget framework_target_of(const Module& module);
// The target of a core library that has real code; none for any other module.
std::optional<FrameworkTarget> target_of_core_library(const Module& module);

// The AssemblyRef row that System.Object comes from, or 0.
uint32_t supplier_of_object(const Metadata& metadata);

// The model that is nearest to a target.
Runtime default_runtime(const FrameworkTarget& target);
// 0 for Mono.
uint32_t major_version_of(Runtime runtime);

}  // namespace unheap
