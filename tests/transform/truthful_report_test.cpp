// Holds the report of `optimize` against the real runtime: what it calls removed, with no condition, is really gone.
//
// The profiler counts the objects of each type that each case makes, before and after. Every object that was made at a
// site which the report claims must be missing from the second count.
#include <algorithm>
#include <map>
#include <sstream>

#include "harness/harness.h"
#include "support/folders.h"

namespace unheap::test {
namespace {

// The objects of one type that one stack made, from a case of the fixture inwards.
struct MeasuredStack {
    std::vector<const Json*> frames;
    std::string type;
    int64_t count;

    std::string key() const { return type + " under " + (*frames.front())["method"].text(); }
};

// In the first tier, where the JIT itself keeps nothing off the heap.
Json profile_warm_calls(const std::string& assembly, const Words& arguments) {
    const std::string saved = scratch_folder() + "/profile.json";
    Words command{"profile", "--stacks", "--save", saved, "--", "dotnet"};
    command.insert(command.end(), {compile("transform/WarmCalls.cs", {.executable = true}), assembly});
    command.insert(command.end(), arguments.begin(), arguments.end());
    const ProcessResult run = run_unheap(
        command, {{"DOTNET_TC_CallCounting", "0"}, {"DOTNET_TC_OnStackReplacement_InitialCounter", "7fffffff"}});
    EXPECT_EQ(run.status, 0) << run.errors;
    return parse_json(read_file(saved));
}

std::vector<MeasuredStack> measured_stacks(const Json& profile) {
    std::vector<MeasuredStack> stacks;
    for (const Json& stack : profile["stacks"]) {
        MeasuredStack measured{{}, stack["type"].text(), stack["count"].integer()};
        bool is_measured = false;
        for (const Json& index : stack["frames"]) {
            const Json& frame = profile["frames"][static_cast<size_t>(index.integer())];
            if (is_measured && frame["assembly"].text() != "WarmCalls") measured.frames.push_back(&frame);
            is_measured |= frame["method"].text() == "WarmCalls::Measured";
        }
        if (!measured.frames.empty()) stacks.push_back(std::move(measured));
    }
    return stacks;
}

// The report gives a type as the instruction names it, perhaps with generic variables, and the profile gives it
// exactly.
bool is_claimed_type(const Json& claim, const std::string& type) {
    if (claim["type"].is_null()) return contains(type, "Iterator") || contains(type, "Enumerator");
    const std::string named = claim["type"].text();
    const auto definition = [](const std::string& name) { return name.substr(0, name.find('`')); };
    return definition(named) == definition(type) && named.ends_with(']') == type.ends_with(']');
}

// Whether the entry of the report speaks of these objects. Its instruction is that of the frame at `depth`.
bool is_claimed_by(const Json& claim, const MeasuredStack& stack, size_t depth) {
    if (!is_claimed_type(claim, stack.type)) return false;
    const auto callees = std::span(stack.frames).subspan(depth + 1);
    const auto is_own_code = [](const Json* frame) { return !(*frame)["framework"].truth(); };
    const auto last_own = std::ranges::find_if(callees.rbegin(), callees.rend(), is_own_code);
    if (last_own == callees.rend()) return true;
    return claim.has("allocated_in") && (**last_own)["method"].text() == claim["allocated_in"].text();
}

const Json* find_claim(const std::multimap<std::string, const Json*>& claims, const MeasuredStack& stack) {
    for (size_t depth = 0; depth < stack.frames.size(); ++depth) {
        const Json& frame = *stack.frames[depth];
        if (frame["framework"].truth()) continue;
        const auto [first, end] = claims.equal_range(frame["token"].text() + "+" + frame["offset"].text());
        for (auto claim = first; claim != end; ++claim) {
            if (is_claimed_by(*claim->second, stack, depth)) return claim->second;
        }
    }
    return nullptr;
}

// Returns the report.
Json expect_claims_hold(std::string_view fixture, const Words& arguments) {
    const std::string original = compile(fixture), folder = scratch_folder() + "/optimized";
    Json report = unheap_json({"optimize", original, "--output", folder});
    std::multimap<std::string, const Json*> claims;
    for (const Json& entry : report["removed"]) {
        if (entry["extent"].text() == "always")
            claims.emplace(entry["token"].text() + "+" + entry["offset"].text(), &entry);
    }

    std::map<std::string, int64_t> unclaimed, remaining;
    std::map<std::string, const Json*> claimed;
    const Json before = profile_warm_calls(original, arguments);
    for (const MeasuredStack& stack : measured_stacks(before)) {
        const Json* claim = find_claim(claims, stack);
        claim != nullptr ? void(claimed[stack.key()] = claim) : void(unclaimed[stack.key()] += stack.count);
    }
    const Json after = profile_warm_calls(join_path(folder, file_name_of(original)), arguments);
    for (const MeasuredStack& stack : measured_stacks(after)) remaining[stack.key()] += stack.count;

    EXPECT_FALSE(claimed.empty()) << "no claim was put to the test";
    for (const auto& [key, claim] : claimed) EXPECT_LE(remaining[key], unclaimed[key]) << key << ": " << claim->text();
    return report;
}

class PlainRemovals : public testing::TestWithParam<const char*> {};

TEST_P(PlainRemovals, AreGoneFromTheMeasuredObjects) {
    expect_claims_hold("transform/" + std::string(GetParam()) + ".cs", {"7", "0", "1", "40", "300"});
}

INSTANTIATE_TEST_SUITE_P(TruthfulReport, PlainRemovals,
                         testing::Values("StackObjects", "StackTraps", "Sequences", "Buffers"),
                         [](const auto& each) { return std::string(each.param); });

// A line of the fixture may end in "// extent: E", or in "// extent: E, for CONDITION".
TEST(TruthfulReport, TellsTheThreeExtentsApart) {
    constexpr std::string_view fixture = "transform/Extents.cs", mark = "// extent: ";
    const Json removed = expect_claims_hold(fixture, {"7", "0", "40", "20000"})["removed"];
    std::istringstream lines(read_file(fixture_path(fixture)));
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        const size_t start = line.find(mark);
        const Json entries = removed.where("line", std::to_string(++number));
        if (start == std::string::npos) continue;
        const std::string wanted = line.substr(start + mark.size());
        const auto is_as_marked = [&](const Json& entry) {
            const Json& condition = entry["condition"];
            return entry["extent"].text() + (condition.is_null() ? "" : ", for " + condition.text()) == wanted;
        };
        EXPECT_TRUE(wanted == "none" ? entries.size() == 0 : std::ranges::any_of(entries, is_as_marked))
            << line << "\n"
            << entries.text();
    }
}

TEST(TruthfulReport, SaysTheSameInTextAndInItsTotals) {
    const std::string library = compile("transform/Extents.cs");
    const Json report = unheap_json({"optimize", library, "--dry-run"});
    const auto total = [&](const char* extent) {
        EXPECT_EQ(report["totals"][extent].integer(), report["removed"].where("extent", extent).size());
        return report["totals"][extent].text();
    };
    const std::string text = run_unheap({"optimize", library, "--dry-run"}).output;
    EXPECT_TRUE(contains(text, "Would remove " + total("always") + " allocations, remove " + total("conditional") +
                                   " more for some types or sizes, and move " + total("moved") + " more to rare paths"))
        << text;
    EXPECT_TRUE(contains(text, "removed new Tally (24 bytes) in Extents.PlainObject [stack]"));
    EXPECT_TRUE(contains(text, "in Extents.ListOfAnySize, only for up to 64 KB [collections]"));
    EXPECT_TRUE(contains(text, "moved new Tally (24 bytes) in Extents.RarelyKept to a rare path [cold-paths]"));

    const std::string scanned = run_unheap({"scan", library, "--all"}).output;
    EXPECT_TRUE(contains(scanned, "optimize removes it for up to 64 KB"));
    EXPECT_TRUE(contains(scanned, "optimize moves it to a rare path"));
}

}  // namespace
}  // namespace unheap::test
