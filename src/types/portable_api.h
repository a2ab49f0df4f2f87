// The framework types and members that the rewriter may introduce, and the oldest targets that have them.
#pragma once

#include <span>
#include <string_view>

namespace unheap {

struct PortableType {
    // 0 for .NET Framework 4.0 and .NET Standard 2.0; otherwise the first version of .NET. Later members get a second
    // entry.
    unsigned since;
    std::string_view name;  // As full_name gives it.
    // Separated by spaces. A bare name stands for all its overloads. Parameters are spelled without namespaces.
    std::string_view members;
};

std::span<const PortableType> portable_api();

}  // namespace unheap
