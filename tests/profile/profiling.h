// Runs the fixture profile/Subject.cs under the profiler.
#pragma once

#include "harness/harness.h"

namespace unheap::test {

constexpr std::string_view subject_source = "profile/Subject.cs";

inline const std::string& subject_program() {
    static const std::string path = compile(subject_source, {.executable = true});
    return path;
}

struct ProfiledSubject {
    ProcessResult run;
    std::string path;  // Of the saved profile.
    Json profile;

    // The subject prints it last.
    int64_t collector_total() const { return std::stoll(run.output); }

    // The entries of `list` on the marked line of the subject.
    Json at(std::string_view mark, std::string_view list = "lines") const {
        const int line = line_of(subject_source, "// " + std::string(mark));
        return profile[list].where("assembly", "Subject").where("line", std::to_string(line));
    }
};

inline ProfiledSubject profile_subject(const Words& arguments, const Words& options = {},
                                       const Environment& environment = {}) {
    const std::string path = scratch_folder() + "/profile.json";
    Words words = {"profile", "--format", "json", "--output", path};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", "dotnet", subject_program()});
    words.insert(words.end(), arguments.begin(), arguments.end());
    const ProcessResult run = run_unheap(words, environment);
    return {run, path, parse_json(read_file(path))};
}

inline int64_t sum_of(const Json& entries, std::string_view key) {
    int64_t sum = 0;
    for (const Json& entry : entries) sum += entry[key].integer();
    return sum;
}

// "1000 of Link in 24000; 9 of int[] in 8392 via List<T>.Add"
inline std::string summary_of(const Json& entries) {
    std::string text;
    for (const Json& entry : entries) {
        text += text.empty() ? "" : "; ";
        text += entry["count"].text() + " of " + entry["type_name"].text() + " in " + entry["bytes"].text();
        if (!entry["via"].is_null()) text += " via " + entry["via"].text();
    }
    return text;
}

}  // namespace unheap::test
