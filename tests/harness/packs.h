// The reference assemblies of the targets in `sampled_versions`, which `scripts/setup packs` fetches.
#pragma once

#include "harness/compile.h"
#include "semantics/framework_version.h"

namespace unheap::test {

// Laid out like NuGet's cache, so NUGET_PACKAGES may name it.
std::string packs_folder();
// The SDK's trimmer, to be run with `dotnet`.
std::string trimmer_path();
// Fails where the pack is not installed.
std::string pack_folder(FrameworkVersion version);
// "fx4.6.2", "std2.0", "net8"
FrameworkVersion version_named(std::string_view name);

// Builds against a target's own pack, and names the target in an attribute as MSBuild does. Defines NET for .NET 8 and
// later, and NO_LINQ for .NET Framework 2.0.
CompileOptions for_target(FrameworkVersion version, CompileOptions options = {});

}  // namespace unheap::test
