#include "transform/differential.h"

#include <algorithm>
#include <sstream>

#include "support/error.h"
#include "support/folders.h"
#include "transform/optimize.h"

namespace unheap::test {
namespace {

struct ByteMark {
    std::string method;  // Class::Name
    std::string on_net, on_mono;
};

std::string word_after(const std::string& line, std::string_view lead) {
    const size_t found = line.find(lead);
    if (found == std::string::npos) return {};
    const size_t start = found + lead.size();
    return line.substr(start, line.find_first_of(" ,.:{\r", start) - start);
}

std::string declared_method_name(const std::string& line) {
    // A tuple result has a parenthesis too, but after a space.
    size_t end = line.find('(');
    while (end != std::string::npos && end > 0 && line[end - 1] == ' ') end = line.find('(', end + 1);
    if (end == std::string::npos) fail("a mark must stand above a method, not above: {}", line);
    const size_t start = line.rfind(' ', end) + 1;
    return line.substr(start, end - start);
}

std::vector<ByteMark> read_byte_marks(std::string_view fixture) {
    std::istringstream lines(read_file(fixture.starts_with('/') ? std::string(fixture) : fixture_path(fixture)));
    std::vector<ByteMark> marks;
    std::string owner;
    for (std::string line; std::getline(lines, line);) {
        if (std::string name = word_after(line, "public static class "); !name.empty()) owner = std::move(name);
        const std::string on_net = word_after(line, "// bytes: ");
        if (on_net.empty()) continue;
        const std::string on_mono = word_after(line, ", mono ");
        while (std::getline(lines, line) && line.find("public static ") == std::string::npos) continue;
        marks.push_back({owner + "::" + declared_method_name(line), on_net, on_mono.empty() ? on_net : on_mono});
    }
    return marks;
}

bool is_marked_method(const std::string& name, const ByteMark& mark) {
    return name == mark.method || name.ends_with("." + mark.method) || name.ends_with("+" + mark.method);
}

void expect_marked_bytes(Host host, const std::string& goal, int64_t before, int64_t after) {
    if (goal == "any" || goal == "traces") return;
    const bool is_limit = goal != "same" && goal != "fewer";
    if (is_limit) {
        EXPECT_LE(after, std::stoll(goal));
    }
    if (host == Host::Optimized) return;
    if (goal == "same") {
        EXPECT_EQ(after, before) << "it must be refused";
        EXPECT_GT(before, 0) << "there is nothing to refuse";
    } else {
        EXPECT_LT(is_limit ? std::stoll(goal) : after, before) << "nothing is saved";
    }
}

void compare_on_host(Host host, const std::string& original, const std::string& optimized,
                     const std::vector<ByteMark>& marks) {
    SCOPED_TRACE(host == Host::Mono ? "on Mono" : host == Host::FirstTier ? "in the first tier" : "in the last tier");
    const auto before = probe(host, original), after = probe(host, optimized);
    ASSERT_EQ(after.size(), before.size());
    for (const auto& [name, old] : before) {
        EXPECT_EQ(after.at(name).results, old.results) << name;
        const auto throws = [&](const ByteMark& mark) {
            return mark.on_net == "traces" && is_marked_method(name, mark);
        };
        if (std::ranges::any_of(marks, throws)) continue;
        EXPECT_LE(after.at(name).bytes, old.bytes) << name;
    }
    for (const ByteMark& mark : marks) {
        SCOPED_TRACE(mark.method);
        const auto marked =
            std::ranges::find_if(before, [&](const auto& each) { return is_marked_method(each.first, mark); });
        // A case may be compiled for one target only.
        if (marked == before.end() && (host == Host::Mono ? mark.on_mono : mark.on_net) == "any") continue;
        ASSERT_TRUE(marked != before.end()) << "the probe did not call it";
        expect_marked_bytes(host, host == Host::Mono ? mark.on_mono : mark.on_net, marked->second.bytes,
                            after.at(marked->first).bytes);
    }
}

}  // namespace

Json expect_same_behaviour_on(Target target, std::string_view fixture, const DifferentialOptions& options) {
    CompileOptions build = options.compile;
    build.target = target;
    const std::string original = compile(fixture, build), folder = scratch_folder() + "/optimized";
    const std::string optimized = join_path(folder, file_name_of(original));

    Words command{"optimize", test::folder_of(original), "--output", folder, "--why-not"};
    command.insert(command.end(), options.arguments.begin(), options.arguments.end());
    Json report = unheap_json(command);
    for (const Json& assembly : report["assemblies"]) EXPECT_EQ(assembly["faults"].text(), "[]");

    const Host compiler = target == Target::Mono ? Host::Mono : Host::Optimized;
    if (const std::string refused = jit_refusals(compiler, optimized); !refused.empty()) {
        EXPECT_EQ(refused, jit_refusals(compiler, original));
    }

    const std::vector<ByteMark> marks = read_byte_marks(fixture);
    if (target == Target::Net) compare_on_host(Host::FirstTier, original, optimized, marks);
    compare_on_host(compiler, original, optimized, marks);
    return report;
}

Json expect_same_behaviour(std::string_view fixture, const DifferentialOptions& options) {
    if (options.on_mono) expect_same_behaviour_on(Target::Mono, fixture, options);
    return expect_same_behaviour_on(Target::Net, fixture, options);
}

Words only_passes_named(std::string_view part) {
    Words arguments;
    for (const transform::PassDescription& pass : transform::pass_descriptions()) {
        if (pass.name.find(part) == std::string_view::npos)
            arguments.insert(arguments.end(), {"--skip", std::string(pass.name)});
    }
    return arguments;
}

}  // namespace unheap::test
