#include "semantics/program.h"

#include <algorithm>
#include <vector>

#include "metadata/attributes.h"
#include "semantics/memo.h"

namespace unheap {
namespace {

// With these, a program can derive from a type whatever the access to it.
constexpr TypeName type_makers[] = {{"System.Reflection", "DispatchProxy"},
                                    {"System.Reflection.Emit", "TypeBuilder"},
                                    {"System.Runtime.InteropServices", "IDynamicInterfaceCastable"},
                                    {"System.Runtime.Remoting.Proxies", "RealProxy"},
                                    {"System.ServiceModel", "ChannelFactory`1"}};

constexpr std::string_view patching_namespaces[] = {"Harmony", "HarmonyLib", "MonoMod", "BepInEx", "MelonLoader"};

// What a transpiler or an IL hook is given.
constexpr TypeName instruction_editors[] = {
    {"Harmony", "CodeInstruction"}, {"HarmonyLib", "CodeInstruction"}, {"MonoMod.Cil", "ILContext"}};

template <typename Test>
bool names_type(const Assembly& assembly, Table table, const Test& test) {
    const Metadata& metadata = assembly.metadata();
    for (const uint32_t row : metadata.rows(table)) {
        if (test(name_of_type(metadata, {table, row}))) return true;
    }
    return false;
}

bool is_of_patching_library(TypeName name) {
    return std::ranges::count(patching_namespaces, name.name_space.substr(0, name.name_space.find('.'))) != 0;
}

Patching patching_by(const Assembly& assembly) {
    // A patching library names the instruction editors itself, so only its users count. It may also have been merged
    // into its user, where only a method's signature would show a transpiler.
    const bool holds_library = names_type(assembly, Table::TypeDef, is_of_patching_library);
    const bool is_library = holds_library && (assembly.name().find("Harmony") != std::string_view::npos ||
                                              is_of_patching_library({assembly.name(), ""}));
    if (is_library) return Patching::Calls;
    const auto edits = [](TypeName name) { return std::ranges::count(instruction_editors, name) != 0; };
    if (names_type(assembly, Table::TypeRef, edits) || (holds_library && names_type(assembly, Table::TypeDef, edits)))
        return Patching::Instructions;
    return holds_library || names_type(assembly, Table::TypeRef, is_of_patching_library) ? Patching::Calls
                                                                                         : Patching::None;
}

struct ProgramSurvey {
    explicit ProgramSurvey(Universe& universe) {
        std::vector<const Assembly*> reached(universe.inputs().begin(), universe.inputs().end());
        std::vector<bool> is_reached(Universe::max_assemblies);
        std::fill_n(is_reached.begin(), reached.size(), true);
        const auto makes = [](TypeName name) { return std::ranges::count(type_makers, name) != 0; };
        for (size_t next = 0; next < reached.size(); ++next) {
            const Assembly& assembly = *reached[next];
            if (assembly.is_framework()) continue;
            assemblies.push_back(&assembly);
            makes_types = makes_types || names_type(assembly, Table::TypeRef, makes);
            patching = std::max(patching, patching_by(assembly));
            const Metadata& metadata = assembly.metadata();
            is_unsafe = is_unsafe ||
                        find_attribute(metadata, {Table::Module, 1}, {"System.Security", "UnverifiableCodeAttribute"});
            for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
                const Assembly* used = universe.probe(metadata.string(metadata.row<AssemblyRefRow>(row).name));
                makes_types = makes_types || used == nullptr;
                if (used == nullptr || is_reached[used->index()]) continue;
                is_reached[used->index()] = true;
                reached.push_back(used);
            }
        }
    }

    std::vector<const Assembly*> assemblies;
    bool makes_types = false, is_unsafe = false;
    Patching patching = Patching::None;
};

}  // namespace

std::span<const Assembly* const> program_assemblies(Universe& universe) {
    return per_universe<ProgramSurvey>(universe).assemblies;
}

bool may_make_types(Universe& universe) { return per_universe<ProgramSurvey>(universe).makes_types; }

bool has_unsafe_code(Universe& universe) { return per_universe<ProgramSurvey>(universe).is_unsafe; }

Patching patching_in(Universe& universe) { return per_universe<ProgramSurvey>(universe).patching; }

void expect_patches(Universe& universe, Patching expected) {
    Patching& patching = per_universe<ProgramSurvey>(universe).patching;
    patching = std::max(patching, expected);
}

}  // namespace unheap
