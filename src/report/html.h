// A report as one page that works offline. The page draws itself from the command's JSON.
#pragma once

#include <functional>
#include <string_view>

namespace unheap {

class JsonWriter;
class Output;

// `command` is scan, layout or profile, and `write_json` writes what its `--format json` does. The source lines near
// each "file" and "line" in there go into the page too.
void write_html_report(Output& output, std::string_view command, const std::function<void(JsonWriter&)>& write_json);

}  // namespace unheap
