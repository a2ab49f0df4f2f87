#include "harness/harness.h"

namespace unheap::test {
namespace {

// The schema comes from npm, as the lock file pins it.
std::string sarif_schema_complaints(const std::string& log) {
    const std::string folder = binary_path("sarif_schema");
    for (const std::string name : {"/package.json", "/package-lock.json", "/validate.js"}) {
        write_file(folder + name, read_file(project_path("tests/rules/sarif_schema") + name));
    }
    if (!file_exists(folder + "/node_modules/.package-lock.json")) {
        output_of({"npm", "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"});
    }
    const std::string path = scratch_folder() + "/log.sarif";
    write_file(path, log);
    return output_of({"node", folder + "/validate.js", path});
}

TEST(Sarif, IsValidAgainstItsSchema) {
    const std::string with_lines = compile("rules/Hot.cs", {.references = {compile("rules/Engines.cs")}});
    const std::string without_lines = sdk_folder() + "/Newtonsoft.Json.dll";
    std::string log =
        run_unheap({"scan", with_lines, without_lines, compile("rules/Costs.cs"), "--format", "sarif"}).output;
    EXPECT_TRUE(contains(log, "codeFlows"));
    EXPECT_EQ(sarif_schema_complaints(log), "");

    log.replace(log.find("\"level\""), 7, "\"lever\"");
    EXPECT_NE(sarif_schema_complaints(log), "");
}

}  // namespace
}  // namespace unheap::test
