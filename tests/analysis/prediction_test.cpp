// The predicted bytes of each case against what the runtimes measure.
#include <fmt/format.h>

#include <sstream>

#include "harness/harness.h"

namespace unheap::test {
namespace {

struct RuntimeUnderTest {
    std::string runtime, tier;
    Host host;
    int older = 0;
    size_t inexact = 0;  // How many cases the model knows only bounds for.
    bool debug = false;
};

std::ostream& operator<<(std::ostream& stream, const RuntimeUnderTest& model) {
    return stream << model.runtime << '_' << (model.debug ? "debug" : model.tier);
}

std::string compile_jit_cases(Target target = Target::Net, int older = 0, bool debug = false) {
    return compile(
        "jit/Common.cs",
        {.target = target,
         .debug = debug,
         .name = "Cases",
         .more_sources = {"jit/Arrays.cs", "jit/Boxes.cs", "jit/Delegates.cs", "jit/Doubts.cs", "jit/Escapes.cs",
                          "jit/Everyday.cs", "jit/Inlining.cs", "jit/KeptBoxes.cs", "jit/Library.cs", "jit/Limits.cs",
                          "jit/Mixed.cs", "jit/MixedArrays.cs", "jit/MixedCasts.cs", "jit/MoreLimits.cs",
                          "jit/Net11.cs", "jit/Objects.cs", "jit/Spans.cs"},
         .older_runtime = older});
}

std::string bounds_text(const Json& method) {
    return method["min_bytes"].text() + ".." + (method["max_bytes"].is_null() ? "?" : method["max_bytes"].text());
}

bool lies_within(int64_t bytes, const Json& method) {
    return method["min_bytes"].integer() <= bytes &&
           (method["max_bytes"].is_null() || bytes <= method["max_bytes"].integer());
}

class Prediction : public testing::TestWithParam<RuntimeUnderTest> {};

TEST_P(Prediction, EqualsTheMeasuredBytes) {
    const RuntimeUnderTest& model = GetParam();
    Environment environment;
    if (model.older != 0) {
        if (!file_exists(older_dotnet_root(model.older))) GTEST_SKIP() << "needs `scripts/setup older newer`";
        environment = {{"DOTNET_ROOT", older_dotnet_root(model.older)}};
    }
    const std::string cases =
        compile_jit_cases(model.host == Host::Mono ? Target::Mono : Target::Net, model.older, model.debug);
    const ProcessResult result = run_unheap(
        {"explain", cases, "--method", "*::Run", "--runtime", model.runtime, "--tier", model.tier, "--format", "json"},
        environment);
    const Json report = parse_json(result.output);
    const auto measured = probe(model.host, cases, "Run", model.older);
    size_t compared = 0;
    std::vector<std::string> inexact;
    for (const Json& method : report["methods"]) {
        const auto truth = measured.find(method["method"].text());
        if (truth == measured.end()) continue;
        ++compared;
        const int64_t bytes = truth->second.bytes;
        EXPECT_TRUE(lies_within(bytes, method)) << truth->first << ": " << bytes << ", not " << bounds_text(method);
        if (bounds_text(method) != fmt::format("{0}..{0}", bytes)) inexact.push_back(truth->first);
    }
    fmt::print("{} of {} cases are exact\n", compared - inexact.size(), compared);
    EXPECT_LE(inexact.size(), model.inexact) << fmt::format("{}", fmt::join(inexact, " "));
    EXPECT_GT(compared, 400U);
}

INSTANTIATE_TEST_SUITE_P(Runtimes, Prediction,
                         testing::Values(RuntimeUnderTest{"net11", "first", Host::FirstTier, 11, 5},
                                         RuntimeUnderTest{"net11", "optimized", Host::Optimized, 11, 34},
                                         RuntimeUnderTest{"net11", "optimized", Host::Optimized, 11, 3, true},
                                         RuntimeUnderTest{"net10", "first", Host::FirstTier, 0, 6},
                                         RuntimeUnderTest{"net10", "optimized", Host::Optimized, 0, 45},
                                         RuntimeUnderTest{"net10", "optimized", Host::Optimized, 0, 4, true},
                                         RuntimeUnderTest{"net9", "first", Host::FirstTier, 9, 5},
                                         RuntimeUnderTest{"net9", "optimized", Host::Optimized, 9, 59},
                                         RuntimeUnderTest{"net8", "first", Host::FirstTier, 8, 7},
                                         RuntimeUnderTest{"net8", "optimized", Host::Optimized, 8, 59},
                                         RuntimeUnderTest{"mono", "optimized", Host::Mono, 0, 9}),
                         testing::PrintToStringParamName());

TEST(Bounds, AreAsMarkedAndHoldWhatIsMeasured) {
    const std::string assembly = compile("explain/Bounds.cs");
    const Json methods = unheap_json({"explain", assembly, "--method", "Bounds::*", "--tier", "first"})["methods"];
    const auto measured = probe(Host::FirstTier, assembly);
    std::istringstream lines(read_file(fixture_path("explain/Bounds.cs")));
    size_t marks = 0;
    for (std::string line; std::getline(lines, line);) {
        const size_t mark = line.find("// bounds: ");
        if (mark == std::string::npos) continue;
        ++marks;
        const size_t name_end = line.find('('), name_start = line.rfind(' ', name_end) + 1;
        const std::string name = "Bounds::" + line.substr(name_start, name_end - name_start);
        const Json method = methods.only("method", name);
        EXPECT_EQ(bounds_text(method), line.substr(mark + 11)) << name;
        EXPECT_TRUE(lies_within(measured.at(name).bytes, method)) << name << " allocates " << measured.at(name).bytes;
    }
    EXPECT_EQ(marks, measured.size());
}

TEST(Bounds, HoldInADebugBuild) {
    const std::string assembly = compile("explain/Bounds.cs", {.debug = true});
    const Json methods = unheap_json({"explain", assembly, "--method", "Bounds::*"})["methods"];
    for (const auto& [name, truth] : probe(Host::Optimized, assembly)) {
        EXPECT_TRUE(lies_within(truth.bytes, methods.only("method", name))) << name << " allocates " << truth.bytes;
    }
    EXPECT_EQ(bounds_text(methods.only("method", "Bounds::WarmCache")), "0..0");
}

TEST(Fates, AreAsMarked) {
    const Json sites = unheap_json({"scan", compile("explain/Fates.cs")})["sites"];
    std::istringstream lines(read_file(fixture_path("explain/Fates.cs")));
    size_t number = 0, marks = 0;
    for (std::string line; std::getline(lines, line);) {
        const Json found = sites.where("line", std::to_string(++number));
        const size_t start = line.find("; // ");
        if (start == std::string::npos) continue;
        ++marks;
        const std::string mark = line.substr(start + 5), word = mark.substr(0, mark.find(':'));
        // A call that allocates only if unseen code does is listed too, and has no type.
        const auto is_doubt = [](const Json& site) {
            return site["type"].is_null() && site["detail"].text().starts_with("only if");
        };
        EXPECT_EQ(std::all_of(found.begin(), found.end(), is_doubt), mark == "none") << line;
        for (const Json& site : found) {
            if (is_doubt(site)) continue;
            const auto text_of = [&](std::string_view key) { return site.has(key) ? site[key].text() : ""; };
            const std::string story =
                word == "call" ? text_of("type") + " " + text_of("detail") : text_of("fate_reason");
            EXPECT_EQ(site[word == "call" ? "kind" : "fate"].text(), word) << line;
            EXPECT_TRUE(contains(story, mark.substr(std::min(mark.size(), word.size() + 2)))) << line;
        }
    }
    EXPECT_GT(marks, 15U);
}

TEST(Fates, StayOnTheHeapWithoutTheOptimizer) {
    const auto local_site = [](const std::string& assembly, Words options) {
        options.insert(options.begin(), {"scan", assembly});
        const Json site = unheap_json(options)["sites"].only("method", "Fates::Local");
        return site["fate"].text() + ": " + site["fate_reason"].text();
    };
    const std::string release = compile("explain/Fates.cs");
    EXPECT_EQ(local_site(release, {"--tier", "first"}), "heap: the first tier puts no object on the stack");
    EXPECT_EQ(local_site(release, {"--runtime", "net8"}), "heap: .NET 8 puts no object on the stack");
    EXPECT_EQ(local_site(release, {"--runtime", "mono"}), "heap: Mono has no escape analysis");
    EXPECT_EQ(local_site(compile("explain/Fates.cs", {.debug = true}), {}), "heap: a Debug build is never optimized");
}

// A scan inlines only the calls that can matter to a site; explain inlines all.
TEST(Fates, AreTheSameInScanAndExplain) {
    const std::string cases = compile_jit_cases();
    const auto place_of = [](const Json& site) { return site["token"].text() + "+" + site["offset"].text(); };
    std::map<std::string, std::string> scanned;
    const Json scan = unheap_json({"scan", cases}), explained = unheap_json({"explain", cases, "--method", "*"});
    for (const Json& site : scan["sites"]) scanned[place_of(site)] = site["fate"].text();
    for (const Json& method : explained["methods"]) {
        for (const Json& site : method["sites"]) {
            // Only explain sees that the JIT folds the branch on which an object escapes.
            if (site["escape"].text() == "escapes") continue;
            if (site.has("fate_reason") && contains(site["fate_reason"].text(), "likely to remove")) continue;
            EXPECT_EQ(scanned.at(place_of(site)), site["fate"].text()) << method["method"].text();
        }
    }
    EXPECT_GT(scanned.size(), 500U);
}

}  // namespace
}  // namespace unheap::test
