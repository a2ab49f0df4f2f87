#include "harness/harness.h"

namespace unheap::test {
namespace {

constexpr std::string_view shared_callees = R"(
public static class Cases
{
    sealed class Tally
    {
        public int Sum;
        // The handlers keep the clones from being inlined.
        public void Add(int n) { try { Grow(n + 1); } finally { Sum++; } }
        public void AddMore(int n) { try { Grow(n + 2); } finally { Sum++; } }
        public void Grow(int n) { try { Sum += n; } finally { Sum++; } }
    }
    public static int First(int n) { var tally = new Tally(); tally.Add(n); return tally.Sum; }
    public static int Second(int n) { var tally = new Tally(); tally.Add(2 * n); return tally.Sum; }
    public static int Third(int n) { var tally = new Tally(); tally.AddMore(n); return tally.Sum; }
})";

TEST(Duplicates, AreWrittenOnce) {
    const std::string original = compile_text("SharedCallees", shared_callees), folder = scratch_folder();
    const std::string optimized = folder + "/SharedCallees.dll";
    ASSERT_EQ(unheap_json({"optimize", original, "--output", folder})["removed"].size(), 3U);

    const std::string listing = output_of({binary_path("unheap"), "il", optimized});
    for (const std::string name : {"Add", "AddMore", "Grow"}) {
        const std::string declaration = "static void " + name + '(';
        EXPECT_TRUE(contains(listing, declaration));
        EXPECT_EQ(listing.find(declaration), listing.rfind(declaration)) << name;
        EXPECT_FALSE(contains(listing, name + '|')) << "a second clone would get a number";
    }
    const auto before = probe(Host::FirstTier, original);
    for (const auto& [name, after] : probe(Host::FirstTier, optimized)) {
        EXPECT_EQ(after.results, before.at(name).results) << name;
    }
}

}  // namespace
}  // namespace unheap::test
