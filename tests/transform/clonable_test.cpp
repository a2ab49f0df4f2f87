// What keeps a callee from being copied: readers of the stack, patches, and attributes that later tools read.
#include "harness/packs.h"
#include "transform/differential.h"

namespace unheap::test {
namespace {

Json dry_run(const std::string& assembly, Words more = {}) {
    more.insert(more.begin(), {"optimize", assembly, "--dry-run", "--why-not"});
    return unheap_json(more);
}

bool loses_allocation(const Json& report, const std::string& method) {
    return report["removed"].where("method", method).size() != 0;
}

TEST(ObservedFrames, StayWithTheirMethods) {
    const Json report = expect_same_behaviour("transform/Frames.cs");
    EXPECT_TRUE(contains(report["left"].where("method", "Observed::NoInlining")[0]["reason"].text(), "NoInlining"));
    for (const char* method : {"Observed::CalleeAsks", "Observed::FartherCalleeAsks", "Observed::DelegateAsks",
                               "Observed::LoggerSearchesTheTrace"}) {
        EXPECT_TRUE(contains(report["left"].only("method", method)["reason"].text(), "frame may be looked at"))
            << method;
    }
    EXPECT_TRUE(loses_allocation(report, "Throwers::Index"));
    EXPECT_TRUE(loses_allocation(report, "Throwers::Follow"));
}

TEST(ObservedFrames, AreAlsoReadThroughDiagnosticMethodInfo) {
    const Json report = dry_run(compile_text("Diagnosed", R"(using System.Diagnostics;
        class Order { public int Id; }
        static class Shop {
            static string Who() => DiagnosticMethodInfo.Create(new StackTrace().GetFrame(2)).Name;
            static string Between() => Who();
            static string Charge(Order order) => Between() + order.Id;
            public static string Run(int id) => Charge(new Order { Id = id });
        })"));
    EXPECT_TRUE(contains(report["left"].only("method", "Shop::Run")["reason"].text(), "frame may be looked at"));
}

TEST(ObservedFrames, AreAlsoReadByADelegateOfTheFramework) {
    const Json report = dry_run(compile_text("Delegated", R"(using System.Reflection;
        class Order { public int Id; }
        static class Shop {
            public static System.Func<Assembly> Who = Assembly.GetExecutingAssembly;
            static string Charge(Order order) => Who().FullName + order.Id;
            public static string Run(int id) => Charge(new Order { Id = id });
        })"));
    EXPECT_TRUE(contains(report["left"].only("method", "Shop::Run")["reason"].text(), "frame may be looked at"));
}

TEST(ObservedFrames, AreSearchedThroughTheDelegatesOfTheReadersAssembly) {
    const std::string library = compile_text("Logging", R"(public static class Logger {
        static System.Action sink = () => System.Console.Write(new System.Diagnostics.StackTrace().GetFrame(3).GetMethod());
        public static void Log() => sink();
    })");
    const Json report = dry_run(compile_text("Logged", R"(class Order { public int Id; }
        static class Shop {
            public static System.Action Hook;
            static void Notify() => Hook();
            static int Charge(Order order) { Logger.Log(); return order.Id; }
            static int Refund(Order order) { Notify(); return order.Id; }
            public static int Logs(int id) => Charge(new Order { Id = id });
            public static int Notifies(int id) => Refund(new Order { Id = id });
        })",
                                             {.references = {library}}),
                                {"--reference", library});
    EXPECT_TRUE(contains(report["left"].only("method", "Shop::Logs")["reason"].text(), "frame may be looked at"));
    EXPECT_TRUE(loses_allocation(report, "Shop::Notifies"));
}

TEST(ToolAnnotations, KeepTheCodeThatTheyDescribe) {
    const Json report = dry_run(compile("transform/Annotated.cs"));
    ASSERT_EQ(report["removed"].size(), 1U);
    EXPECT_TRUE(loses_allocation(report, "Plain::OnlyForTheCompiler"));
    for (const char* method : {"Trimmed::Parameter", "Trimmed::Result", "Trimmed::GenericParameter",
                               "Trimmed::Dependency", "Trimmed::EnclosingType", "Trimmed::Il2Cpp"}) {
        EXPECT_TRUE(contains(report["left"].only("method", method)["reason"].text(), "annotations")) << method;
    }
    for (const char* method : {"Seek::Steer", "Bursted::Direct", "Bursted::Deeper", "Bursted::ForTable"})
        EXPECT_TRUE(contains(report["left"].only("method", method)["reason"].text(), "Burst")) << method;
}

constexpr std::string_view game = R"(
    public class Hit { public int Power; }
    public static class Game
    {
        public static int Damage(Hit hit) => hit.Power;
        public static int Attack() => Damage(new Hit { Power = 5 });
        public static void Fill(System.Collections.Generic.List<int> hits) => hits.Add(1);
        public static int Collect() { var hits = new System.Collections.Generic.List<int>(); Fill(hits); return hits.Count; }
        public static int Count(int n) { var counts = new int[4]; counts[n & 3] = n; return counts[1]; }
    })";

void expect_only_local_rewrites(const Json& report) {
    EXPECT_FALSE(loses_allocation(report, "Game::Attack"));
    EXPECT_FALSE(loses_allocation(report, "Game::Collect")) << "a patch of Fill could keep the list";
    EXPECT_TRUE(loses_allocation(report, "Game::Count"));
}

std::string game_with_harmony(std::string_view mod) {
    const std::string harmony =
        compile_text("0Harmony", "namespace HarmonyLib { public class Harmony {} public class CodeInstruction {} }");
    return compile_text("Game", std::string(game).append(mod), {.references = {harmony}});
}

TEST(Patches, AreNotExpectedByDefault) {
    const Json report = dry_run(compile_text("Game", game));
    for (const char* method : {"Game::Attack", "Game::Collect", "Game::Count"})
        EXPECT_TRUE(loses_allocation(report, method)) << method;
}

TEST(Patches, AreExpectedOnRequest) {
    expect_only_local_rewrites(dry_run(compile_text("Game", game), {"--patchable"}));
}

TEST(Patches, AreExpectedWhereHarmonyIsUsed) {
    expect_only_local_rewrites(dry_run(game_with_harmony("class Mod { HarmonyLib.Harmony harmony; }")));
}

TEST(Patches, ThatSearchForInstructionsLeaveAllCodeAlone) {
    const Json report =
        dry_run(game_with_harmony("class Mod { void Transpiler(HarmonyLib.CodeInstruction[] code) {} }"));
    EXPECT_EQ(report["removed"].size(), 0U);
    EXPECT_TRUE(contains(report["assemblies"][0]["left_alone"].text(), "patches"));
}

TEST(Trimmer, KeepsTheHandlersOfATryThatOnlyAHandlerLeadsTo) {
    const std::string original = compile_text("Fallback", R"(using System; using System.Linq;
        static class Program {
            static readonly int[] Numbers = { 1, 2, 3 };
            static int Nested(int n) {
                try { return int.Parse("x"); }
                catch (FormatException) {
                    try { return Numbers.Select(x => x + n).ToArray().Length; }
                    finally { Console.Write("nested "); }
                }
            }
            static int Later(int n) {
                try { return int.Parse("x"); } catch (FormatException) { }
                try { return Numbers.Select(x => x + n).ToArray().Length; } finally { Console.Write("later "); }
            }
            static int Plain(int n) { try { return Numbers.Select(x => x + n).ToArray().Length; } finally { Console.Write("plain"); } }
            static void Main() { Nested(1); Later(2); Plain(3); }
        })",
                                              {.executable = true});
    const Json report = unheap_json({"optimize", original, "--dry-run", "--why-not"});
    EXPECT_TRUE(loses_allocation(report, "Program::Plain"));
    for (const char* method : {"Program::Nested", "Program::Later"}) {
        EXPECT_FALSE(loses_allocation(report, method)) << method;
        EXPECT_TRUE(contains(report["left"].where("method", method).text(), "the trimmer could then drop a handler"));
    }
}

TEST(Trimmer, HasNoWarningForACastThatFails) {
    const std::string original = compile_text("Casts", R"(
        class Shape { public int Size; }
        class Square : Shape {}
        static class Program {
            static int SizeOf(Shape shape, bool asSquare) => asSquare ? ((Square)shape).Size : shape.Size;
            static int Main(string[] words) => SizeOf(new Shape { Size = 0 }, words.Length != 0);
        })",
                                              {.executable = true});
    const std::string folder = scratch_folder();
    ASSERT_TRUE(loses_allocation(unheap_json({"optimize", original, "--output", folder}), "Program::Main"));
    const std::string optimized = folder + original.substr(original.rfind('/'));
    EXPECT_TRUE(contains(run_program(Host::FirstTier, optimized, {"cast"}).errors, "type 'Shape' to type 'Square'"));
    EXPECT_EQ(output_of({"dotnet", trimmer_path(), "-a", optimized, "entrypoint", "-d", framework_folder(), "--action",
                         "skip", "--trim-mode", "skip", "--action", "link", "Casts", "-out", scratch_folder()}),
              "");
}

TEST(SecurityTransparentCode, StaysVerifiableForNetFramework) {
    for (const std::string attribute : {"SecurityTransparent", "AllowPartiallyTrustedCallers"}) {
        const std::string source = "[assembly: System.Security." + attribute + "]" + std::string(game);
        EXPECT_EQ(dry_run(compile_text("Game", source, {.target = Target::Mono}))["removed"].size(), 0U) << attribute;
        EXPECT_TRUE(loses_allocation(dry_run(compile_text("Game", source)), "Game::Attack")) << attribute;
    }
}

}  // namespace
}  // namespace unheap::test
