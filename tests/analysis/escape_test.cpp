// The runtime judges the escape analysis on random programs. Try others with --gtest_random_seed=N.
#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include "analysis/escape/escape.h"
#include "harness/harness.h"
#include "harness/load.h"
#include "ir/import.h"
#include "report/text.h"

namespace unheap::test {
namespace {

// Each @ is a variable of type Cell, each % one of type Pair, each # a helper's number, and ! the line's.
constexpr std::array random_statements = {
    "@ = new Cell(!);",
    "@ = new Cell(!);",
    "@ = new Linking(!);",
    "@ = @;",
    "@ = @?.Left;",
    "@ = @?.Right;",
    "@?.Left = @;",
    "@?.Right = @;",
    "@?.Left?.Right = @;",
    "@?.Left = new Cell(!);",
    "@ = @?.Pick(@);",
    "%.First = @;",
    "%.Second = @;",
    "@ = %.First;",
    "@ = %.Second;",
    "% = %;",
    "@?.Pair = %;",
    "% = @?.Pair ?? default;",
    "@ = @?.Pair.Second;",
    "@ = %.Pick(@);",
    "@ = World.PickWith(ref %, @);",
    "{ if (@ is { } it) @ = it.Pair.Pick(@); }",
    "{ if (@ is { } it) World.Slot(it) = @; }",
    "World.Swap(ref @, ref %.First);",
    "World.Swap(ref %, ref %);",
    "@ = World.Same(@);",
    "% = World.Same(%);",
    "{ if (@ is { } it) World.Swap(ref it.Left, ref @); }",
    "{ object box = World.Boxed(%); @ = ((IPicker)box).Pick(@); % = (Pair)box; }",
    "{ IPicker box = %; @ = World.PickWith(ref box, @); }",
    "@ = World.Boxed(@) as Cell;",
    "{ Cell[] from = [@, @], to = new Cell[2]; System.Array.Copy(from, to, 2); @ = to[1]; }",
    "{ System.Span<Pair> span = new Pair[2]; span[1] = %; span[1].First = @; % = span.Slice(1)[0]; }",
    "{ var list = new System.Collections.Generic.List<Cell> { @ }; foreach (Cell it in list) @ = it; }",
    "{ Cell held = @; f = it => { it?.Left = held; return held; }; }",
    "f = it => it?.Right;",
    "{ if (@ is { } it) f = it.Pick; }",
    "@ = World.Apply(f, @);",
    "@ = Helper#(@, @, ref %, f);",
    "@ = Helper#(@, @, ref %, f);",
    "Helper#(@, new Cell(!), ref %, null);",
    "@ = Helper#(null, @, ref %, f);",
    "@ = Helper#(@, @, ref %, it => it);"};
constexpr std::array random_leaks = {"World.Keep(@);",        "World.Keep(@?.Left);", "World.Keep(@?.Right);",
                                     "World.Keep(%.Second);", "World.Keep(f);",       "@ = World.Kept[1] as Cell;"};

class RandomProgram {
public:
    static constexpr int helper_count = 160, case_count = 320;

    explicit RandomProgram(unsigned seed) : random_(seed) {
        add_line("public static class Cases {");
        for (int number = 0; number < helper_count; ++number) {
            add_line(
                fmt::format("static Cell Helper{}(Cell a, Cell b, ref Pair p, System.Func<Cell, Cell> f) {{", number));
            add_line("if (World.Fuel-- < 0) return null; Cell c = null, d = null; Pair q = default;");
            add_statements(1 + pick(6), number, false);
        }
        for (int number = 0; number < case_count; ++number) {
            add_line(fmt::format("static Cell Case{}(Cell outside) {{", number));
            add_line("Pair p = default, q = default; System.Func<Cell, Cell> f = null;");
            for (const char name : {'a', 'b', 'c'}) add_line(fmt::format("Cell {} = new Cell({});", name, line_));
            add_line(pick(3) == 0 ? "Cell d = outside;" : "Cell d = null;");
            add_statements(2 + pick(10), pick(helper_count), true);
        }
        add_line("public static void Main() {");
        for (int number = 0; number < case_count; ++number) {
            add_line(fmt::format("System.Console.WriteLine(World.Survivors(Case{}));", number));
        }
        add_line("}}");
    }

    const std::string& text() const { return text_; }

private:
    int pick(size_t count) { return static_cast<int>(random_() % count); }

    void add_line(std::string_view line) {
        append(text_, "{}\n", line);
        ++line_;
    }

    // Helpers call their neighbours, so that there are many small cycles.
    void add_statements(int count, int near_helper, bool is_case) {
        for (int number = 0; number < count; ++number) {
            std::string line = "if (World.Flip()) ";
            const bool leaks = pick(10) == 0;
            for (const char each : std::string_view(leaks ? random_leaks.at(pick(random_leaks.size()))
                                                          : random_statements.at(pick(random_statements.size())))) {
                switch (each) {
                    case '@': line += static_cast<char>('a' + pick(4)); break;
                    case '%': line += static_cast<char>('p' + pick(2)); break;
                    case '#': line += std::to_string((near_helper + pick(4) + helper_count - 1) % helper_count); break;
                    case '!': line += std::to_string(is_case ? line_ : 0); break;
                    default: line += each;
                }
            }
            add_line(line);
        }
        add_line(is_case && pick(4) != 0 ? "return null; }"
                                         : fmt::format("return {}; }}", static_cast<char>('a' + pick(4))));
    }

    std::mt19937 random_;
    std::string text_;
    int line_ = 1;
};

TEST(Escape, NothingLocalOutlivesItsCallInRandomPrograms) {
    const RandomProgram program(GTEST_FLAG_GET(random_seed));
    const std::string assembly =
        compile_text("RandomEscapes", program.text(), {.executable = true, .more_sources = {"scan/Reachability.cs"}});
    const ProcessResult run = run_program(Host::FirstTier, assembly);
    ASSERT_EQ(run.status, 0) << run.errors;
    std::vector<int64_t> survivors;
    std::istringstream lines(run.output);
    for (int64_t line = 0; lines >> line;) survivors.push_back(line);

    const Words scan = {"scan", assembly, "--method", "Cases::Case*", "--type",
                        "Cell", "--type", "Linking",  "--kind",       "object"};
    size_t local = 0, dead = 0;
    const Json report = unheap_json(scan);
    for (const Json& site : report["sites"]) {
        const bool survives = std::ranges::find(survivors, site["line"].integer()) != survivors.end();
        const bool is_local = site["escape"].text() == "local";
        EXPECT_FALSE(is_local && survives) << site["file"].text() << ":" << site["line"].text();
        local += is_local ? 1 : 0;
        dead += survives ? 0 : 1;
    }
    // Neither side may pass by saying nothing.
    EXPECT_GT(report["sites"].size() - dead, report["sites"].size() / 20);
    EXPECT_GT(local, dead * 2 / 3);

    // Alone, a method meets the cycles among the helpers in another order.
    const Json alone =
        unheap_json({"scan", assembly, "--method", "Cases::Case*9", "--kind", "object", "--type", "Cell"});
    for (const Json& site : alone["sites"]) {
        EXPECT_EQ(site["escape"].text(), report["sites"].only("line", site["line"].text())["escape"].text());
    }
}

TEST(Escape, FollowsALongChainOfCallsWithoutRecursion) {
    constexpr int depth = 20000;
    std::string source = ".assembly extern mscorlib {} .assembly Chain {}\n";
    const auto add_method = [&](int number, std::string_view code) {
        append(source,
               ".class C{} extends [mscorlib]System.Object {{ .field public static object kept\n"
               ".method public static void Pass(object a, object b) {{ {} ret }} }}\n",
               number, code);
    };
    add_method(0, "ldc.i4.1 newarr int32 ldc.i4.1 box int32 call void C1::Pass(object, object)");
    for (int number = 1; number < depth; ++number) {
        add_method(number, fmt::format("ldarg.0 ldarg.1 call void C{}::Pass(object, object)", number + 1));
    }
    add_method(depth, "ldarg.1 stsfld object C0::kept");
    const Json sites = unheap_json({"scan", assemble_text("Chain", source), "--paths"})["sites"];
    EXPECT_EQ(sites.only("kind", "array")["escape"].text(), "local");
    const Json path = sites.only("kind", "box")["escape_path"];
    EXPECT_LT(path.size(), 30U);
    EXPECT_EQ(path[path.size() - 1]["step"].text(), "stored in the static C0.kept");
}

TEST(Escape, PathTellsEachStepWithItsLine) {
    const Json report = unheap_json({"scan", compile("scan/Escapes.cs"), "--method", "CapturedByCallee", "--paths"});
    std::string told;
    const Json site = report["sites"].only("kind", "object");
    for (const Json& step : site["escape_path"]) append(told, "{}: {}\n", step["line"].text(), step["step"].text());
    EXPECT_EQ(told, fmt::format("{0}: passed to Lambdas.Log\n{1}: captured by a lambda as `cell`\n"
                                "{1}: made the target of a delegate\n{1}: stored in the static World.Kept\n",
                                line_of("scan/Escapes.cs", "void CapturedByCallee"),
                                line_of("scan/Escapes.cs", "void Log(")));
}

TEST(Escape, ResultOfACallIsLocalOnlyWhereItIsFresh) {
    const Assembly& assembly = load(compile("scan/Escapes.cs"));
    const EscapeAnalysis escapes(assembly.universe());
    const auto verdict_on_first_call = [&](std::string_view type, std::string_view method) {
        const ir::Body body = ir::import_body(method_named(assembly, type, method).self);
        const auto call = std::ranges::find_if(body.instructions, &ir::Instruction::is_call);
        return escapes.path_of(body, static_cast<ir::Value>(call - body.instructions.begin())).escape;
    };
    EXPECT_EQ(verdict_on_first_call("Calls", "IntoFreshResult"), Escape::Local);
    EXPECT_EQ(verdict_on_first_call("Calls", "FactoryGivesType"), Escape::Local);
    EXPECT_NE(verdict_on_first_call("Calls", "IntoKeptResult"), Escape::Local);
    EXPECT_EQ(verdict_on_first_call("Lambdas", "IteratorReturned"), Escape::Escapes);
    EXPECT_EQ(verdict_on_first_call("Structs", "ThroughReturnedReference"), Escape::Unknown);
}

TEST(Escape, WhatGoesToAMissingAssemblyIsUnknown) {
    const std::string assembly = assemble_text("NeedsAbsent", R"(
        .assembly extern mscorlib {} .assembly extern Absent {} .assembly NeedsAbsent {}
        .class Uses extends [mscorlib]System.Object {
            .method static void Pass() { ldc.i4.1 newarr int32 call void [Absent]Log::Write(object) ret }
            .method static void Make() { newobj instance void [Absent]Log::.ctor() pop ret }
        })");
    const Json sites = unheap_json({"scan", assembly})["sites"];
    EXPECT_EQ(sites.only("kind", "array")["escape"].text(), "unknown");
    EXPECT_EQ(sites.only("kind", "object")["escape"].text(), "unknown");
    EXPECT_TRUE(sites.only("kind", "object")["bytes"].is_null());
}

}  // namespace
}  // namespace unheap::test
