#include "report/html.h"

#include <rapidjson/reader.h>

#include <map>
#include <set>

#include "report/html_template.h"
#include "report/json.h"
#include "support/output.h"
#include "support/source_files.h"

namespace unheap {
namespace {

// A report gets passed around, so it holds no more of the source than it takes to read a site.
constexpr uint32_t source_lines_around = 4;
constexpr size_t max_page_line_bytes = 400;

using MentionedLines = std::map<std::string, std::set<uint32_t>>;

// In every report, a "line" follows the "file" that it lies in.
struct PositionCollector : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, PositionCollector> {
    MentionedLines lines;
    std::string key, file;

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        key.assign(text, size);
        if (key == "file") file.clear();
        return true;
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        if (key == "file") file.assign(text, size);
        return true;
    }
    bool Uint(unsigned number) {
        if (key == "line" && !file.empty()) lines[file].insert(number);
        return true;
    }
    // NOLINTEND(readability-identifier-naming)
};

std::string source_lines_json(const std::string& report) {
    PositionCollector positions;
    rapidjson::StringStream stream(report.c_str());
    rapidjson::Reader().Parse(stream, positions);

    const SourceFiles sources;
    std::string text;
    JsonWriter json(text);
    json.begin_object();
    for (const auto& [file, lines] : positions.lines) {
        if (lines.empty() || sources.line(file, *lines.begin()).empty()) continue;
        json.key(file).begin_object();
        uint32_t next = 1;
        for (const uint32_t line : lines) {
            next = std::max(next, line - std::min(line, source_lines_around));
            for (; next <= line + source_lines_around; ++next) {
                json.field(std::to_string(next), sources.line(file, next).substr(0, max_page_line_bytes));
            }
        }
        json.end_object();
    }
    json.end_object();
    return text;
}

// Inside a script element only `<` can start anything, and in JSON it stands only in strings, where it can be escaped.
void write_script_safe(Output& output, std::string_view json) {
    for (size_t mark = 0; (mark = json.find('<')) != std::string_view::npos; json.remove_prefix(mark + 1)) {
        output.write(json.substr(0, mark));
        output.write("\\u003c");
    }
    output.write(json);
}

}  // namespace

void write_html_report(Output& output, std::string_view command, const std::function<void(JsonWriter&)>& write_json) {
    std::string report;
    {
        JsonWriter json(report);
        write_json(json);
    }
    constexpr std::string_view slot = "%DATA%";
    const std::string_view page = html_template();
    output.write(page.substr(0, page.find(slot)));
    output.write(R"({"command":")" + std::string(command) + R"(","report":)");
    write_script_safe(output, report);
    output.write(R"(,"sources":)");
    write_script_safe(output, source_lines_json(report));
    output.write("}");
    output.write(page.substr(page.find(slot) + slot.size()));
}

}  // namespace unheap
