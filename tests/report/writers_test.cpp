#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "harness/harness.h"
#include "report/json.h"
#include "report/text.h"

namespace unheap::test {
namespace {

TEST(Text, MakesUntrustedTextHarmless) {
    EXPECT_EQ(printable("Größe<T>"), "Größe<T>");
    EXPECT_EQ(printable("a\x1b[2J\nb\tc"), "a\\u001b[2J\\u000ab c");
    EXPECT_EQ(printable("\xC2\x9B"), "\\u009b");
    EXPECT_EQ(printable("a\xFF-\xE2\x82"), "a\uFFFD-\uFFFD");
}

TEST(Text, ColoursOnlyWhenAsked) {
    EXPECT_EQ(TextStyle{}.paint(Style::Red, "x"), "x");
    EXPECT_EQ(TextStyle{.colour = true}.paint(Style::Red, "x"), "\x1b[31mx\x1b[0m");
}

TEST(Text, WritesCounts) {
    EXPECT_EQ(with_commas(999), "999");
    EXPECT_EQ(with_commas(1234567), "1,234,567");
    EXPECT_EQ(counted(1, "site"), "1 site");
    EXPECT_EQ(counted(1000, "assembly", "assemblies"), "1,000 assemblies");
}

TEST(JsonWriter, WritesEachKindOfValue) {
    std::string text;
    JsonWriter json(text);
    json.begin_object();
    json.field("text", "a\"\n");
    json.field("signed", -1);
    json.field("large", UINT64_MAX);
    json.field("unknown", std::optional<int>());
    json.field("flag", true);
    json.field_or_null("empty", "");
    json.end_object();
    EXPECT_EQ(text, R"({"text":"a\"\n","signed":-1,"large":18446744073709551615,"unknown":null,)"
                    R"("flag":true,"empty":null})");
}

TEST(JsonWriter, EscapesAByteWhereverItStands) {
    const std::pair<std::string, std::string> cases[] = {
        {"\"", R"(\")"}, {"\\", R"(\\)"}, {"\x1F", R"(\u001F)"}, {{'\0'}, R"(\u0000)"}, {"\xFF", "\xEF\xBF\xBD"},
        {" ", " "},      {"", ""}};
    for (const auto& [byte, escaped] : cases) {
        for (size_t place = 0; place < size_t{18} * 18; ++place) {
            const auto surrounded = [&](const std::string& middle) {
                return std::string(place / 18, 'a').append(middle).append(place % 18, 'z');
            };
            std::string text;
            JsonWriter json(text);
            json.begin_array();
            json.value(surrounded(byte));
            json.end_array();
            EXPECT_EQ(text, "[\"" + surrounded(escaped) + "\"]");
        }
    }
}

TEST(JsonWriter, JoinsParallelElementsInOrder) {
    for (const size_t count : {0, 1, 100, 20000}) {
        std::string text;
        JsonWriter json(text);
        json.begin_array();
        json.value(-1);
        // Long runs of items write nothing, so some chunks are empty.
        const auto is_written = [](size_t index) { return index / 500 % 2 == 0; };
        json.elements(count, [&](JsonWriter& element, size_t index) {
            if (is_written(index)) element.value(index);
        });
        json.value(-2);
        json.end_array();

        std::string expected = "[-1";
        for (size_t index = 0; index < count; ++index) {
            if (is_written(index)) append(expected, ",{}", index);
        }
        EXPECT_EQ(text, expected + ",-2]");
    }
}

RC_GTEST_PROP(JsonWriter, AnyBytesGiveValidJson, (const std::string& bytes)) {
    std::string text;
    JsonWriter json(text);
    json.begin_array();
    json.value(bytes);
    json.end_array();
    RC_ASSERT(parse_json(text)[0].text() == valid_utf8(bytes));
}

}  // namespace
}  // namespace unheap::test
