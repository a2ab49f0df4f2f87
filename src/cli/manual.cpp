// unheap manual: the manual page, in roff.
#include "cli/options.h"
#include "report/text.h"

namespace unheap {
namespace {

std::string as_roff(std::string_view plain) {
    // The invisible \& keeps a leading dot or quote from starting a request.
    std::string text = "\\&";
    for (const char c : plain) {
        if (c == '-' || c == '\\') text += '\\';
        text += c == '\\' ? 'e' : c;
    }
    return text;
}

void append_manual_section(std::string& page, const Command& command) {
    append(page, ".SS unheap {} [OPTIONS]", command.name);
    for (const Option& option : command.options) {
        if (option.is_positional()) append(page, " {}{}", option.names, option.repeats ? "..." : "");
    }
    append(page, "\n{}.\n", as_roff(command.summary));
    for (const Option& option : command.options) {
        append(page, ".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", as_roff(option.names), as_roff(option.value_name),
               as_roff(option.help));
    }
    if (command.examples.empty()) return;
    page += ".PP\n.EX\n";
    for (const std::string& example : command.examples) page += as_roff(example) + '\n';
    page += ".EE\n";
}

std::string manual_page() {
    std::string page = fmt::format(R"(.TH UNHEAP 1 "" "unheap {}"
.SH NAME
unheap \- find, explain, measure and remove heap allocations in .NET assemblies
.SH SYNOPSIS
\fBunheap\fR \fICOMMAND\fR [\fIOPTIONS\fR] [\fIPATH\fR...]
.SH DESCRIPTION
Reports go to standard output, and notes and progress to standard error.
\fBunheap @\fR\fIFILE\fR takes its arguments from the lines of that file.
.SH COMMANDS
)",
                                   program_version());
    for (const Command& command : all_commands()) append_manual_section(page, command);
    return page + R"(.SH EXIT STATUS
0 when done; 1 when \fBcheck\fR or \fBverify\fR found a fault; 2 when the job could not be done.
\fBprofile\fR passes on its program's status.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The pages in share/doc/unheap/docs.
)";
}

}  // namespace

void declare_manual(Command& command) {
    auto& output = command.settings<std::string>();
    add_output_option(command, output);
    command.examples = {"unheap manual | man -l -"};
    command.run = [&output] {
        write_file(output, manual_page());
        return status_done;
    };
}

}  // namespace unheap
