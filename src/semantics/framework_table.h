// The table of framework types and members. Its text is in semantics/framework/*.txt, and looks like this:
//
//     System.Collections.Generic.Stack`1 | fx2.0=System std2.0 net2.0=System.Collections
//         Push(!0)
//         TryPop(!0&): Boolean | std2.1 net2.0
//
// A type's line gives, for each family that has the type, the first version that does and the assembly that holds it.
// That is the family's core contract (mscorlib, netstandard or System.Runtime) where none is named. A family appears
// again where the type moved. A member's line gives its signature, as member_signatures.h spells it, and its own first
// versions unless they are the type's. A line that starts with '#' is a comment.
//
// Only the versions in `sampled_versions` appear. The tests compare every line with their reference assemblies, and
// print the right line for one that is wrong or missing.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "semantics/framework_version.h"
#include "types/members.h"

namespace unheap {

// In ascending order within each family.
std::span<const FrameworkVersion> sampled_versions();

// For each family, the number of the first version that has something, or 0.
struct FirstVersions {
    std::array<uint16_t, 3> numbers{};

    uint16_t& in(FrameworkFamily family) { return numbers[static_cast<size_t>(family)]; }
    uint16_t in(FrameworkFamily family) const { return numbers[static_cast<size_t>(family)]; }
    bool reach(FrameworkVersion target) const { return in(target.family) != 0 && in(target.family) <= target.number; }
    bool operator==(const FirstVersions&) const = default;
};

struct FrameworkMember {
    std::string_view name, signature;
    FirstVersions since;
};

struct FrameworkType {
    struct Home {
        FrameworkVersion since;
        std::string_view assembly;
    };

    std::string_view name;  // As full_name gives it.
    FirstVersions since;
    std::vector<Home> homes;
    std::vector<FrameworkMember> members;  // By name.

    // The assembly that holds it in that version; empty where the version lacks it.
    std::string_view home_in(FrameworkVersion target) const;
    // Null for a member that is not listed.
    const FrameworkMember* find(std::string_view signature) const;
};

// These give null for what is not listed. A type's lines are parsed when it is first asked for.
const FrameworkType* find_framework_type(std::string_view full_name);
// A namesake outside the framework is not listed.
const FrameworkType* find_framework_type(const TypeDef& def);
const FrameworkMember* find_framework_member(const MethodDef& def);
const FrameworkMember* find_framework_member(const FieldDef& def);

// Whether .NET Framework, .NET Standard and .NET are all known to have the type.
bool is_in_every_family(const TypeDef& def);

// Parses the whole table, and fails for a line that is malformed or repeated.
std::vector<const FrameworkType*> all_framework_types();

}  // namespace unheap
