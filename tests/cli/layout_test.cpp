#include "harness/harness.h"

namespace unheap::test {
namespace {

std::string drawing_of(const std::string& type) {
    return run_unheap({"layout", compile("layout/Shapes.cs"), "--type", type}).output;
}

TEST(LayoutCommand, DrawsPaddingAndASmallerOrder) {
    EXPECT_EQ(drawing_of("Particle"), R"(struct Shapes.Particle (Shapes, net10)
  32 bytes inline, 48 boxed, aligned to 8, 12 bytes of padding, sequential layout
  offset  size
       0     1  |#       |  bool Alive
       1     7  | .......|  padding
       8     8  |########|  double Mass
      16     2  |##      |  short Kind
      18     2  |  ..    |  padding
      20     8  |    ####|  Point At
                |####    |
      28     1  |    #   |  bool Seen
      29     3  |     ...|  padding
  24 bytes in this order: Mass, At, Kind, Alive, Seen
)");
}

TEST(LayoutCommand, DrawsHeadersInheritedFieldsAndBuffers) {
    const std::string player = drawing_of("Player");
    EXPECT_TRUE(contains(player, "-16    16  |========|  object header"));
    EXPECT_TRUE(contains(player, "|#       |  bool Active, from Actor"));
    EXPECT_TRUE(contains(player, "8     8  |@@@@@@@@|  string Name"));
    EXPECT_TRUE(contains(drawing_of("Packet"), "4    20  |    ####|  int Words[5]"));
}

TEST(LayoutCommand, GivesTheReasonForARefusal) {
    EXPECT_TRUE(contains(drawing_of("HoldsClash"), "refuses Clash: fields Reference and Bits overlap"));
    EXPECT_TRUE(contains(drawing_of("Askew"), "its offset 4 is not a multiple of 8"));
    EXPECT_TRUE(contains(drawing_of("List<Span<int>>"), "Span<int> is a ref struct"));
    EXPECT_TRUE(contains(drawing_of("Nullable<string>"), "must be a value type"));
    EXPECT_TRUE(contains(drawing_of("byte[100000, 100000]"), "so many elements"));
}

TEST(LayoutCommand, TheOverviewStartsWithWhatDeservesALook) {
    const std::string text = run_unheap({"layout", compile("layout/Shapes.cs"), "--top", "4"}).output;
    EXPECT_TRUE(contains(text, "1 smaller in another field order, 3 refused"));
    EXPECT_TRUE(contains(text, "Shapes.Particle"));
    EXPECT_FALSE(contains(text, "Shapes.Player"));
    EXPECT_TRUE(contains(text, "not drawn: add --all"));
}

TEST(LayoutCommand, ANameOrAPatternMayMatchSeveralTypes) {
    const std::string shapes = compile("layout/Shapes.cs");
    EXPECT_EQ(unheap_json({"layout", shapes, "--type", "Tidy"})["types"].size(), 2U);
    EXPECT_EQ(unheap_json({"layout", shapes, "--type", "Shapes.Pa*t*"})["types"].size(), 3U);
    const ProcessResult absent = run_unheap({"layout", shapes, "--type", "Nothing"});
    EXPECT_EQ(absent.status, 2);
    EXPECT_TRUE(contains(absent.errors, "there is no type Nothing"));
}

TEST(LayoutCommand, FrameworkTypesNeedNoInput) {
    const auto size_on = [](const char* runtime) {
        const Words command{"layout", "--type", "(bool, int, bool)", "--runtime", runtime, "--format", "json"};
        return parse_json(run_unheap(command, {}, scratch_folder()).output)["types"][0]["inline_size"].integer();
    };
    EXPECT_EQ(size_on("net10"), 8);
    EXPECT_EQ(size_on("mono"), 12);
}

}  // namespace
}  // namespace unheap::test
