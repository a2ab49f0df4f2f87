// Turns fixtures into assemblies. Results are cached by content under build/fixtures and shared between tests: copy one
// (`copy_with_folder`) before changing it or anything beside it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace unheap::test {

// Defines NET or MONO; in C#, also NET9_0_OR_GREATER and NET10_0_OR_GREATER where they hold.
enum class Target : uint8_t { Net, Mono };

struct CompileOptions {
    Target target = Target::Net;
    bool debug = false;
    bool executable = false;
    std::string name;                       // Of the assembly; by default the source file's.
    std::vector<std::string> more_sources;  // Fixtures.
    std::string framework;                  // A folder of reference assemblies to build against: see packs.h.
    std::vector<std::string> references;    // Paths of assemblies, which are also copied beside the result.
    std::vector<std::string> flags;         // For the compiler, after ours: "-debug:embedded".
    int older_runtime = 0;                  // 8 or 9, to build against that .NET: see older_dotnet_root.
};

// Compiles a C# or Visual Basic file under tests/fixtures (or at an absolute path), with a portable PDB, and returns
// the assembly's path. Fails with the compiler's messages.
std::string compile(std::string_view fixture, const CompileOptions& options = {});
// The same for C# that a test has made up; `name` is the assembly's.
std::string compile_text(std::string_view name, std::string_view source, const CompileOptions& options = {});
// Gives the text a path that stays the same, for use as a fixture.
std::string save_source(const std::string& file_name, std::string_view source);

// Assembles a library with Mono's ilasm.
std::string assemble(std::string_view fixture);
std::string assemble_text(std::string_view name, std::string_view source);

// The newest .NET SDK and runtime of the `dotnet` on PATH, and Mono's class library.
std::string sdk_folder();
std::string framework_folder();
std::string mono_folder();
// Where `scripts/setup older` puts .NET 8 or 9.
std::string older_dotnet_root(int version);

}  // namespace unheap::test
