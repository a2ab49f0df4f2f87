// Seeded damage to our own fixtures, through every command that reads assemblies without running them.
#include <fmt/core.h>

#include <random>

#include "cli/capped_runs.h"

namespace unheap::test {
namespace {

constexpr int damaged_copies = 40;

// Half of the copies are damaged only in their metadata, where most of the reading happens.
std::string damage(std::string image, std::mt19937& random) {
    if (random() % 8 == 0) return image.substr(0, random() % image.size());
    const size_t start = random() % 2 == 0 ? 0 : image.find("BSJB");
    for (size_t count = size_t{1} << random() % 5; count > 0; --count) {
        const size_t place = start + random() % (image.size() - start);
        const std::array<uint32_t, 4> values{0, 0xFF, static_cast<uint32_t>(random()), image[place] + 1U};
        image[place] = static_cast<char>(values[random() % values.size()]);
    }
    return image;
}

std::vector<Words> commands_on(const std::string& path) {
    return {{"scan", path, "--all", "--paths"},
            {"layout", path, "--all"},
            {"il", path},
            {"verify", path},
            {"check", path},
            {"explain", path, "--method", "*"},
            {"optimize", path, "--output", scratch_folder()}};
}

TEST(DamagedFiles, AnAssemblyGetsAnAnswerOrAnErrorWithItsName) {
    const std::string path = copy_with_folder(compile("inputs/Varied.cs", {.flags = {"-debug:embedded"}}));
    const std::string intact = read_file(path);
    const std::vector<Words> commands = commands_on(path);
    for (const Words& command : commands) EXPECT_LE(run_unheap(command).status, 1) << command.front();

    std::mt19937 random(1);
    int answered = 0, refused = 0;
    for (int copy = 0; copy < damaged_copies; ++copy) {
        write_file(path, damage(intact, random));
        for (const Words& command : commands) {
            SCOPED_TRACE(command.front() + " of copy " + std::to_string(copy));
            const ProcessResult result = run_unheap(command);
            ++(result.status == 2 ? refused : answered);
            EXPECT_TRUE(result.status < 2 || contains(result.errors, "Varied.dll")) << result.errors;
        }
    }
    EXPECT_GT(answered, damaged_copies);
    EXPECT_GT(refused, damaged_copies);
}

TEST(DamagedFiles, APrefixMayStandBeforeAnyInstruction) {
    std::string methods;
    for (const char* prefix : {"tail.", "volatile.", "readonly.", "unaligned. 1", "constrained. int32"}) {
        for (const char* code :
             {"{} ret", "{} br End", "ldnull {} throw", "{} ldnull pop", "ldc.i4.0 {} box int32 pop"}) {
            methods += fmt::format(".method static void M{}() {{ ldc.i4.0 box int32 pop {} End: ret }}\n",
                                   methods.size(), fmt::format(fmt::runtime(code), prefix));
        }
    }
    expect_printed(assembly_with(".class Prefixed {" + methods + "}", ""), "`tail.` is not followed by a call");
}

TEST(DamagedFiles, APdbNeverFailsTheJob) {
    const std::string path = copy_with_folder(compile("inputs/Varied.cs"));
    const std::string pdb = folder_of(path) + "/Varied.pdb", intact = read_file(pdb);
    const std::vector<Words> commands{commands_on(path).front(), {"il", path}, commands_on(path).back()};
    std::mt19937 random(2);
    for (int copy = 0; copy < damaged_copies / 2; ++copy) {
        write_file(pdb, damage(intact, random));
        for (const Words& command : commands) {
            const ProcessResult result = run_unheap(command);
            EXPECT_EQ(result.status, 0) << command.front() << " of copy " << copy << ": " << result.errors;
        }
    }
}

}  // namespace
}  // namespace unheap::test
