#include "types/target.h"

#include <set>

#include "harness/harness.h"
#include "harness/load.h"
#include "support/error.h"
#include "types/access.h"
#include "types/names.h"
#include "types/universe.h"
#include "types/workspace.h"

namespace unheap::test {
namespace {

// The methods of each listed type that an assembly which names none of them may use.
std::set<std::string> portable_methods(const Assembly& from, std::initializer_list<const Assembly*> libraries) {
    std::set<std::string> allowed;
    for (const Assembly* library : libraries) {
        for (const uint32_t row : library->metadata().rows(Table::TypeDef)) {
            const TypeDef& type = library->type_def(row);
            if (!target_has(from, &type.bare)) continue;
            for (const MethodDef& method : methods_of(type)) {
                if (method.access() != Access::Public || !target_has(from, method.self)) continue;
                std::string name = full_name(method);
                for (const Type* parameter : signature_of(method.self).parameters) name += ' ' + full_name(parameter);
                allowed.insert(name);
            }
        }
    }
    return allowed;
}

TEST(Target, OldOnesGetOnlyWhatDotNetFramework4Has) {
    const std::string old = compile_text("Old", "public interface Old { }", {.target = Target::Mono});
    const Workspace modern({.paths = {old}, .runtime = Runtime::Net10});
    Universe& universe = modern.assemblies()[0]->universe();
    const std::set<std::string> allowed =
        portable_methods(*modern.assemblies()[0], {universe.core_library(), universe.load("System.Collections")});
    EXPECT_TRUE(allowed.contains("System.Text.StringBuilder::Append System.Int32"));

    std::set<std::string> present;
    for (const char* name : {"mscorlib", "System", "System.Core"}) {
        const Assembly& contract = load(fmt::format("{}/../4.0-api/{}.dll", mono_folder(), name));
        present.merge(portable_methods(contract, {&contract}));
    }
    for (const std::string& method : allowed) EXPECT_TRUE(present.contains(method)) << method;
}

TEST(Target, HasWhatItAlreadyNamesOrIsInstalled) {
    const std::string source = "public static class Uses { public static object Make() => new System.Random(3); }";
    const Assembly& old = load(compile_text("Uses", source, {.target = Target::Mono}));
    const TypeDef& random = *old.universe().find_core_type({"System", "Random"});
    EXPECT_TRUE(
        target_has(old, *find_method(random.self, ".ctor", std::array{old.universe().primitive(ElementType::I4)})));
    EXPECT_FALSE(target_has(old, *find_method(random.self, "Next")));
    EXPECT_FALSE(target_has(old, old.universe().find_core_type({"System", "Span`1"})->self));

    const Assembly& current = load(compile_text("Uses", source));
    EXPECT_TRUE(target_has(current, current.universe().find_core_type({"System", "Span`1"})->self));
}

TEST(Target, LacksTheInternalsOfAClassLibraryThatShipsWithIt) {
    const std::string program = compile_text("Uses", "public class Uses { }", {.target = Target::Mono});
    const Workspace workspace({.paths = {program, mono_folder() + "/mscorlib.dll"}});
    const Assembly& from = *workspace.assemblies()[0];
    ASSERT_TRUE(from.universe().core_library()->is_input());
    const Type* text = from.universe().primitive(ElementType::String);
    EXPECT_TRUE(target_has(from, from.universe().find_core_type({"System", "Span`1"})->self));
    EXPECT_TRUE(target_has(from, *find_method(text, "IsNullOrEmpty")));
    EXPECT_FALSE(target_has(from, from.universe().find_core_type({"System", "ISpanFormattable"})->self));
    EXPECT_FALSE(target_has(from, *find_method(text, "FastAllocateString")));
}

TEST(Access, InternalsAreVisibleToNamedFriendsOnly) {
    const std::string owner = compile_text("Owner", R"(
        [assembly: System.Runtime.CompilerServices.InternalsVisibleTo(" friend ")]
        [assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Uses, PublicKey=00000000000000000400000000000000")]
        class Inside { })");
    const Workspace workspace(
        {.paths = {owner, compile_text("Friend", "class Friend { }"), compile_text("Uses", "class Uses { }")}});
    const Type* inside = vector_of(type_named(*workspace.assemblies()[0], "Inside").self);
    EXPECT_TRUE(can_access(type_named(*workspace.assemblies()[1], "Friend"), inside));
    EXPECT_FALSE(can_access(type_named(*workspace.assemblies()[2], "Uses"), inside));
}

}  // namespace
}  // namespace unheap::test
