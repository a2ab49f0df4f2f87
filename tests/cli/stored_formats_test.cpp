// Files that version 0.1.0 saved must open whole in every later one.
#include <set>

#include "harness/harness.h"

namespace unheap::test {
namespace {

std::string stored_program() { return compile("stored/Ledger.cs", {.executable = true}); }

// Later versions may add fields.
void expect_stored_values(const Json& stored, const Json& shown) {
    if (stored.keys().empty()) {
        ASSERT_EQ(shown.size(), stored.size());
        if (stored.size() == 0) {
            EXPECT_EQ(shown.text(), stored.text());
        }
        for (size_t index = 0; index < stored.size(); ++index) expect_stored_values(stored[index], shown[index]);
    }
    for (const std::string& key : stored.keys()) expect_stored_values(stored[key], shown[key]);
}

TEST(StoredFormats, EverySettingStillCounts) {
    const ProcessResult run =
        run_unheap({"check", stored_program(), "--config", fixture_path("stored/settings.toml"), "--format", "json"});
    std::set<std::string> found;
    for (const Json& finding : parse_json(run.output)["findings"].where("assembly", "Ledger"))
        found.insert(finding["name"].text() + " " + finding["rule"].text() + " " + finding["severity"].text());
    EXPECT_EQ(found,
              (std::set<std::string>{"Ledger.Budgeted no-alloc error", "Ledger.Café string-box warning",
                                     "Ledger.Grow no-alloc error", "Ledger.Guarded no-alloc error",
                                     "Ledger.Post no-alloc error", "Ledger.Tick hot-allocation error",
                                     "Row wasted-padding warning", "lambda in Ledger.Label string-box warning"}));
}

TEST(StoredFormats, EveryLineOfABaselineStillMatches) {
    const ProcessResult run = run_unheap({"check", stored_program(), "--config", fixture_path("stored/settings.toml"),
                                          "--baseline", fixture_path("stored/baseline.toml")});
    EXPECT_EQ(run.output, "Passed: 5 contracts checked at the optimized tier; no findings. The baseline accepts 11.\n");
}

TEST(StoredFormats, AProfileKeepsEveryValue) {
    const std::string path = fixture_path("stored/profile.json");
    expect_stored_values(parse_json(read_file(path)), unheap_json({"profile", "--load", path}));
    const Json sites = unheap_json({"scan", stored_program(), "--profile", path})["sites"];
    EXPECT_EQ(sites.only("method", "Books.Ledger::Tick")["measured_bytes"].integer(), 4000);
}

TEST(StoredFormats, ALaterVersionIsRefusedAsSuch) {
    const std::string path = scratch_folder() + "/later.toml";
    write_file(path, std::string_view("version = 3\nnew-key = true\n"));
    for (const char* option : {"--config", "--baseline"}) {
        const ProcessResult run = run_unheap({"check", stored_program(), option, path});
        EXPECT_EQ(run.status, 2);
        EXPECT_TRUE(contains(run.errors, "later.toml:1: this unheap reads the format up to version"));
        EXPECT_TRUE(contains(run.errors, "and not version 3"));
    }
}

}  // namespace
}  // namespace unheap::test
