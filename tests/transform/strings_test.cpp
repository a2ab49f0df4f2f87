#include "transform/differential.h"
#include "transform/strings/format_string.h"

namespace unheap::test {
namespace {

using transform::strings::is_simple_integer_format;
using transform::strings::parse_format_string;

TEST(Strings, FormattingKeepsResultsAndOrder) { expect_same_behaviour("transform/Formatting.cs"); }

TEST(Strings, SlicesKeepResultsAndExceptions) { expect_same_behaviour("transform/Slices.cs"); }

TEST(Strings, CapacityAndIdentityStay) { expect_same_behaviour("transform/TextTraps.cs"); }

TEST(Strings, SliceModelsAgreeWithTheFramework) { expect_same_behaviour("transform/SliceSweep.cs"); }

TEST(Strings, FormatItemsAreRead) {
    const auto segments = parse_format_string(u"{{a{1,-12:N2}b}}", 2).value();
    ASSERT_EQ(segments.size(), 2U);
    EXPECT_EQ(segments[0].literal, u"{a");
    EXPECT_EQ(segments[0].item.value().operand, 1U);
    EXPECT_EQ(segments[0].item.value().alignment, -12);
    EXPECT_EQ(segments[0].item.value().format, u"N2");
    EXPECT_EQ(segments[1].literal, u"b}");
    EXPECT_FALSE(segments[1].item);
}

TEST(Strings, DoubtfulFormatStringsAreRefused) {
    for (const std::u16string_view text :
         {u"{", u"}", u"{0", u"{1}", u"{0 }", u"{0,}", u"{0:}", u"{0:D}}}", u"{0:a{{b}"}) {
        EXPECT_FALSE(parse_format_string(text, 1));
    }
    EXPECT_TRUE(is_simple_integer_format(u"X32"));
    for (const std::u16string_view format : {u"D33", u"D99999", u"N0", u"D-1", u"Dx"}) {
        EXPECT_FALSE(is_simple_integer_format(format));
    }
}

}  // namespace
}  // namespace unheap::test
