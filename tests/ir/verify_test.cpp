#include "ir/verify.h"

#include "harness/harness.h"
#include "harness/load.h"
#include "ir/edit.h"
#include "ir/import.h"
#include "types/universe.h"

namespace unheap::test {
namespace {

using namespace ir;

TEST(VerifyCommand, NamesEachFaultAndNothingElse) {
    const std::map<std::string, std::string> expected = {
        {"Underflow", "too few values"},
        {"Leftover", "left on the stack"},
        {"Uneven", "different stack depths"},
        {"FallsOff", "past the end"},
        {"TooDeep", "more than the 1"},
        {"MixedJoin", "where System."},
        {"WrongResult", "System.String, where System.Int32"},
        {"MixedSum", "`add` cannot take System.Double and System.Int32"},
        {"WrongArgument", "System.Double, where System.Object"},
        {"WrongStruct", "Point, where System.Guid"},
        {"ThrowsNumber", "where an object"},
        {"WrongElement", "an array of System.Int32"},
        {"PrivateField", "Vault::secret is not accessible"},
        {"ProtectedField", "Vault::heirloom is not accessible"},
        {"PrivateMethod", "Vault::Open is not accessible"},
        {"PrivateArgument", "is not accessible"},
        {"InternalType", "System.RuntimeType is not accessible"},
        {"InstanceAsStatic", "is not static"},
        {"Constant", "has no storage"},
        {"MakesAbstract", "abstract type"},
        {"CallsAbstract", "is abstract"},
        {"ReturnsFromTry", "returns from inside"},
        {"BranchesOut", "without `leave`"},
        {"BranchesIn", "middle of a try"},
        {"LeavesFinally", "leaves a finally"},
        {"EntersTryWithValue", "try is entered with"},
        {"StrayRethrow", "outside a catch"},
        {"StrayEndfinally", "outside a finally"},
        {"AllocatesInHandler", "lies in a handler"},
        {"AllocatesOverValue", "under its size"},
        {"TailThenMore", "not followed by `ret`"},
    };
    const std::string faults = assemble("verify/Faults.il");
    const Json findings = unheap_json({"verify", faults, "--runtime", "net10"})["findings"].where("rule", "invalid-il");
    for (const auto& [method, cause] : expected) {
        EXPECT_TRUE(contains(findings.only("method", "Faults::" + method)["message"].text(), cause));
    }
    EXPECT_EQ(findings.size(), expected.size());
    EXPECT_EQ(run_unheap({"verify", faults}).status, 1);
}

TEST(VerifyCommand, AcceptsWhatCompilersEmit) {
    const Json report = unheap_json(
        {"verify", framework_folder() + "/System.Private.CoreLib.dll", sdk_folder() + "/FSharp/FSharp.Core.dll",
         framework_folder() + "/Microsoft.VisualBasic.Core.dll", mono_folder() + "/mscorlib.dll"});
    EXPECT_EQ(report["findings"].where("rule", "invalid-il").text(), "[]");
}

// As the C++/CLI compiler does, the method returns a pointer as a long without converting it.
TEST(VerifyCommand, TakesALongForAPointerOnlyWhere64BitsAreRequired) {
    for (const std::string platform : {"x64", "x86", "anycpu"}) {
        const std::string path = copy_with_folder(compile_text(
            "Words", "public static unsafe class Words { public static long Of(int n) => (long)(int*)n + 0x1234567; }",
            {.flags = {"-platform:" + platform}}));
        std::string image = read_file(path);
        constexpr std::string_view convert_and_load = "\x6E\x20\x67\x45\x23\x01";
        ASSERT_TRUE(contains(image, convert_and_load));
        image[image.find(convert_and_load)] = '\0';
        write_file(path, image);
        EXPECT_EQ(run_unheap({"verify", path}).status, platform == "x64" ? 0 : 1) << platform;
    }
}

TEST(VerifyCommand, AcceptsTheCastsOfCppOnlyFromItsCompiler) {
    const std::string code = R"(.assembly extern mscorlib {} .assembly Casts {}
        .class public Casts {
            .method static uint8& Characters(string text) { ldarg.0 ret }
            .method static int32* Nothing() { ldnull ret }
        })";
    const std::string native_class = R"(.class sealed Native extends [mscorlib]System.ValueType {
        .custom instance void [mscorlib]System.Runtime.CompilerServices.NativeCppClassAttribute::.ctor() = (01 00 00 00) })";
    EXPECT_EQ(unheap_json({"verify", assemble_text("Casts", code)})["findings"].size(), 2U);
    EXPECT_EQ(unheap_json({"verify", assemble_text("Casts", code + native_class)})["findings"].size(), 0U);
}

class EditedBody : public testing::Test {
protected:
    static Body body_of(std::string_view method) {
        const std::string path = compile_text("Edited", R"(static class Edited {
            static int Next() => 1;
            static int Chooses(bool b) { if (b) return Next(); return Next() + 2; }
            static int Catches() { int n; try { n = Next(); } catch { n = 2; } return n; }
            static T Generic<T>(T item) => item;
            static T Comparable<T>(T item) where T : System.IComparable => item;
            static T OfClassVariable<T, U>(T item) where T : U where U : class => item;
            static T OfException<T, U>(T item) where T : U where U : System.Exception => item;
            static object Fresh(System.Exception error) => error.Message;
        })");
        return import_body(method_named(load(path), "Edited", method).self);
    }

    static Value last_of(const Body& body, Op op) {
        Value found = Value::None;
        for (const Value value : body.values()) found = body[value].op == op ? value : found;
        return found;
    }

    static std::string first_problem(const Body& body) {
        const std::vector<Problem> problems = verify(body, Author::Rewriter);
        return problems.empty() ? "" : problems[0].message;
    }
};

TEST_F(EditedBody, MustDefineBeforeEachUse) {
    Body body = body_of("Chooses");
    EXPECT_EQ(first_problem(body), "");
    const Value in_other_arm = body[body.successors(body[last_of(body, Op::Branch)].block)[1]].first;
    body.arguments(last_of(body, Op::Return))[0] = in_other_arm;
    EXPECT_TRUE(contains(first_problem(body), "may not have been computed"));
}

TEST_F(EditedBody, CannotRelyOnATryHavingFinished) {
    Body body = body_of("Catches");
    EXPECT_EQ(first_problem(body), "");
    body.arguments(last_of(body, Op::Return))[0] = last_of(body, Op::Call);
    EXPECT_TRUE(contains(first_problem(body), "may not have been computed"));
}

TEST_F(EditedBody, MustBeWhole) {
    Body body = body_of("Chooses");
    remove(body, last_of(body, Op::Binary));
    EXPECT_TRUE(contains(first_problem(body), "was removed"));
    remove(body, last_of(body, Op::Return));
    EXPECT_TRUE(contains(first_problem(body), "has no terminator"));
}

TEST_F(EditedBody, CannotNameAnotherMethodsGenericParameter) {
    Body body = body_of("Catches");
    const Value exit = last_of(body, Op::Return);
    insert(body, body[exit].block, exit, {.op = Op::Default, .type = body_of("Generic").variables[0].type}, {});
    EXPECT_TRUE(contains(first_problem(body), "generic parameter"));
}

TEST_F(EditedBody, MustMeetGenericConstraints) {
    Body body = body_of("Generic");
    const Value load = last_of(body, Op::LoadVariable), exit = last_of(body, Op::Return);
    const Type* nullable =
        instantiate(*body.universe().find_core_type({"System", "Nullable`1"}), {&body[load].type, 1});
    insert(body, body[exit].block, exit,
           {.op = Op::SizeOf, .type = body.universe().primitive(ElementType::U4), .operand_type = nullable}, {});
    EXPECT_TRUE(contains(first_problem(body), "does not meet the constraints"));
}

TEST_F(EditedBody, TakesOnlyAClassConstraintForAClass) {
    for (const std::string_view method : {"Comparable", "OfClassVariable", "OfException"}) {
        Body body = body_of(method);
        const Value load = last_of(body, Op::LoadVariable), exit = last_of(body, Op::Return);
        const Type* weak =
            instantiate(*body.universe().find_core_type({"System", "WeakReference`1"}), {&body[load].type, 1});
        insert(body, body[exit].block, exit,
               {.op = Op::SizeOf, .type = body.universe().primitive(ElementType::U4), .operand_type = weak}, {});
        EXPECT_EQ(verify(body, Author::Rewriter).empty(), method == "OfException") << method;
    }
}

TEST_F(EditedBody, CannotPassAnUnrelatedClass) {
    Body body = body_of("Fresh");
    const Value call = last_of(body, Op::CallVirtual);
    const Instruction text{.op = Op::Default, .type = body.universe().primitive(ElementType::String)};
    const Value receiver = insert(body, body[call].block, call, text, {});
    body.arguments(call)[0] = receiver;
    EXPECT_TRUE(contains(first_problem(body), "System.String, where System.Exception"));
    EXPECT_TRUE(verify(body, Author::Compiler).empty());
}

}  // namespace
}  // namespace unheap::test
