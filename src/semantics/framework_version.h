// One version of one family of frameworks, such as .NET Framework 4.6.2, and the version that an assembly targets.
#pragma once

#include <optional>
#include <string>

#include "types/inputs/framework_target.h"

namespace unheap {

struct FrameworkVersion {
    FrameworkFamily family = FrameworkFamily::Standard;
    // 462 for 4.6.2, and 1000 for 10.0. It is 0 for a target whose API is not known, such as a portable library.
    uint16_t number = 0;

    uint32_t major() const { return number / 100U; }
    bool operator==(const FrameworkVersion&) const = default;
};

// The short form that the table of framework members uses: "fx4.6.2", "std2.0", "net8".
std::optional<FrameworkVersion> parse_framework_version(std::string_view text);
std::string short_name(FrameworkVersion version);
// "4.6.2", "8.0"
std::string dotted_number(FrameworkVersion version);
// ".NET Framework 4.6.2"
std::string display_name(FrameworkVersion version);

// The assembly in which compilers find System.Object: mscorlib, netstandard or System.Runtime.
std::string_view core_contract_of(FrameworkFamily family);

struct TargetVersion {
    // The oldest version that the assembly may have been built for.
    FrameworkVersion version;
    // It was built for exactly that. A reference to mscorlib 4.0 does not tell: it fits .NET Framework 4.0 to 4.8, and
    // also Mono and Unity, which have more.
    bool is_exact = false;
    // It names System.Private.CoreLib, as the framework's own assemblies and trimmed ones do.
    bool names_implementation = false;
};

TargetVersion target_version_of(const Module& module);

}  // namespace unheap
