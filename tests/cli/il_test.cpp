#include <algorithm>

#include "harness/harness.h"
#include "report/text.h"

namespace unheap::test {
namespace {

std::string listing_of(const std::string& assembly, Words options = {}) {
    options.insert(options.begin(), {"il", assembly});
    const ProcessResult result = run_unheap(options);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
}

// Mono's assembler reads the listing back, and the runtime judges whether it still means the same.
void expect_listing_to_assemble_again(const std::string& original, std::string_view name) {
    std::string listing = listing_of(original);
    // That assembler knows permission sets only in their older form, as XML.
    if (const size_t start = listing.find(".permissionset"); start != std::string::npos) {
        listing.erase(start, listing.find(')', start) + 1 - start);
    }
    const auto before = probe(Host::Mono, original);
    const auto after = probe(Host::Mono, assemble_text(name, listing));
    ASSERT_EQ(after.size(), before.size());
    for (const auto& [method, probed] : before) EXPECT_EQ(after.at(method).results, probed.results) << method;
}

TEST(Il, CompilerOutputAssemblesAgainAndBehavesTheSame) {
    expect_listing_to_assemble_again(compile("il/Listed.cs", {.target = Target::Mono}), "Listed");
}

TEST(Il, UnusualIlAssemblesAgainAndBehavesTheSame) {
    const std::string unusual = assemble("il/Unusual.il");
    expect_listing_to_assemble_again(unusual, "Unusual");
    const std::string listing = listing_of(unusual);
    EXPECT_TRUE(contains(listing, "int32[2...5,0...] 'needs \\'quotes\\''"));
    EXPECT_TRUE(contains(listing, "// invalid IL at IL_0000"));
    EXPECT_TRUE(contains(listing, ".emitbyte 0xA6"));
}

TEST(Il, ShowsSourceLinesAndTheBytesThatTheRuntimeAllocates) {
    const std::string assembly = compile("il/Listed.cs");
    const int64_t boxed = probe(Host::FirstTier, compile("harness/Known.cs")).at("Known::Box").bytes;
    const std::string listing = listing_of(assembly, {"--method", "Cases.Boxes", "--method", "Arrays"});
    EXPECT_TRUE(contains(listing, fmt::format("// line {}: return total;", line_of("il/Listed.cs", "// the box"))));
    EXPECT_TRUE(
        contains(listing, fmt::format("box        [System.Runtime]System.Int64  // allocates {} bytes", boxed)));
    EXPECT_TRUE(contains(listing, "newarr     [System.Runtime]System.Int32  // allocates 64 bytes"));
    EXPECT_TRUE(contains(listing, "ldarg.0  // count"));
    EXPECT_TRUE(contains(listing, "  // fixedSize"));
    EXPECT_FALSE(contains(listing, "Handlers"));
}

TEST(Il, AMethodBringsItsLambdasAndStateMachine) {
    const std::string assembly = compile("il/Listed.cs");
    EXPECT_TRUE(contains(listing_of(assembly, {"--method", "Cases.Lambda"}), "'<Lambda>b__0'(int32 number)"));
    EXPECT_TRUE(contains(listing_of(assembly, {"--method", "Cases.Numbers"}), "bool MoveNext()"));

    const ProcessResult none = run_unheap({"il", assembly, "--method", "Absent"});
    EXPECT_EQ(none.status, 2);
    EXPECT_TRUE(contains(none.errors, "Listed.dll: no method matches 'Absent'"));
}

TEST(Il, ControlCharactersInNamesStayText) {
    const std::string assembly = copy_with_folder(compile("il/Listed.cs"));
    std::string image = read_file(assembly);
    image.replace(image.find("Handlers"), 8, "\x1b[2J\xC2\x9B\n\xFF");
    write_file(assembly, image);
    const std::string listing = listing_of(assembly);
    EXPECT_TRUE(contains(listing, "'\\033[2J\\u009b\\n\uFFFD'"));
    EXPECT_EQ(listing.find('\x1b'), std::string::npos);
    EXPECT_EQ(valid_utf8(listing), listing);
}

TEST(Il, ListsAsManyInstructionsAsMonodisOnAnyNumberOfThreads) {
    const auto count_instructions = [](std::string_view listing) {
        size_t count = 0;
        for (size_t at = listing.find("IL_"); at != std::string::npos; at = listing.find("IL_", at + 1)) {
            count += listing.substr(at + 7, 2) == ": " ? 1 : 0;
        }
        return count;
    };
    const std::string library = mono_folder() + "/System.Numerics.dll";
    const std::string listing = listing_of(library);
    EXPECT_EQ(count_instructions(listing), count_instructions(output_of({"monodis", library})));
    EXPECT_TRUE(listing_of(library, {"--threads", "1"}) == listing);
}

}  // namespace
}  // namespace unheap::test
