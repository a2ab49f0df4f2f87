#include "types/csharp_names.h"

#include "harness/harness.h"
#include "harness/load.h"
#include "support/error.h"
#include "types/csharp_type_lookup.h"
#include "types/names.h"

namespace unheap::test {
namespace {

const Assembly& shapes_assembly() { return load(compile("layout/Shapes.cs")); }

const Type* type_written_as(std::string_view text) {
    return find_csharp_types(parse_csharp_type(text), shapes_assembly().universe()).at(0);
}

std::string complaint_about(std::string_view text) {
    try {
        return "found " + csharp_name(type_written_as(text));
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(CSharpNames, TypesReadBackAsTheyWereWritten) {
    for (const char* text :
         {"int", "decimal", "Point?", "int[][,]", "byte*[]", "(bool, int, bool)", "List<Point>.Enumerator",
          "Dictionary<int, string>.KeyCollection", "Pool<(int, Guid?)[]>.Slot", "ConcurrentQueue<nint>",
          "(int, int, int, int, int, int, int, long)", "ValueTuple<int>", "ImmutableArray<char>"}) {
        EXPECT_EQ(csharp_name(type_written_as(text)), text);
    }
}

TEST(CSharpNames, OtherSpellingsMeanTheSameType) {
    const std::pair<const char*, const char*> spellings[] = {
        {"global::System.Nullable<System.Int32>", "int?"},
        {" ( int x,string  @class ) ", "ValueTuple<Int32, String>"},
        {"string?", "string"},
        {"Shapes.Pool`1+Slot", "Pool<T>.Slot"},
        {"Generic.List<>", "List"},
    };
    for (const auto& [one, other] : spellings) EXPECT_EQ(type_written_as(one), type_written_as(other)) << one;
    EXPECT_EQ(full_name(type_written_as("int[][,]")), "System.Int32[,][]");
    EXPECT_EQ(csharp_name(type_written_as("List<Point>"), {.namespaces = true}),
              "System.Collections.Generic.List<Shapes.Point>");
}

TEST(CSharpNames, MistakesAreExplained) {
    EXPECT_TRUE(contains(complaint_about("List<int"), "expected '>' at column 9"));
    EXPECT_TRUE(contains(complaint_about("int[99999999999]"), "expected a number"));
    EXPECT_TRUE(contains(complaint_about(""), "expected a name"));
    EXPECT_TRUE(contains(complaint_about("List<int, int>"), "there is no type List<,>"));
    EXPECT_TRUE(contains(complaint_about("Tidy[]"), "it may be Other.Tidy of Shapes, or Shapes.Tidy of Shapes"));
    EXPECT_TRUE(contains(complaint_about(std::string(500, '(')), "nested more than 64 deep"));
}

TEST(CSharpNames, MembersReadAsTheyWereDeclared) {
    const auto signature = [](const char* name) {
        return csharp_signature(method_named(shapes_assembly(), "Members`1", name));
    };
    EXPECT_EQ(signature(".ctor"), "new Members<T>(ref int, out string, in Point)");
    EXPECT_EQ(signature("get_Health"), "Members<T>.Health.get()");
    EXPECT_EQ(signature("op_Addition"), "Members<T>.operator +(Members<T>, Members<T>)");
    EXPECT_EQ(signature("op_Explicit"), "Members<T>.explicit operator long(Members<T>)");
    EXPECT_EQ(signature("Rent"), "Members<T>.Rent<U>(List<U>[], (T, U?)[,])");
    EXPECT_EQ(csharp_name(fields_of(type_named(shapes_assembly(), "Actor")).front()), "Actor.Active");
}

}  // namespace
}  // namespace unheap::test
