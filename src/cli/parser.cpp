// The only file that includes CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/command.h"
#include "support/error.h"
#include "support/output.h"

namespace unheap {
namespace {

void add_to_parser(CLI::App& parser, const Option& option) {
    if (option.is_flag()) {
        parser.add_flag_callback(option.names, [&option] { option.take(""); }, option.help);
        return;
    }
    const auto take_all = [&option](const CLI::results_t& values) {
        for (const std::string& value : values) option.take(value);
        return true;
    };
    CLI::Option* added = parser.add_option(option.names, take_all, option.help);
    added->type_name(option.value_name)->required(option.required);
    if (option.repeats && option.is_positional()) {
        added->expected(1, -1)->allow_extra_args();
    } else {
        added->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::TakeLast);
    }
}

void add_to_parser(CLI::App& program, const Command& command) {
    CLI::App& parser = *program.add_subcommand(command.name, command.summary)->group("Commands");
    for (const Option& option : command.options) add_to_parser(parser, option);
    std::string footer = command.examples.empty() ? "" : "Examples:";
    for (const std::string& example : command.examples) footer += "\n  " + example;
    parser.footer(footer);
}

}  // namespace

Command* parse_command_line(std::span<Command> commands, int count, const char* const* words) {
    CLI::App program("Finds, explains, measures and removes heap allocations in compiled .NET assemblies.", "unheap");
    program.set_version_flag("--version", "unheap " UNHEAP_VERSION, "Print the version and exit");
    program.require_subcommand(0, 1);
    program.get_formatter()->label("SUBCOMMAND", "COMMAND");
    for (const Command& command : commands) add_to_parser(program, command);
    program.footer("Run 'unheap COMMAND --help' for a command's options.");

    const auto chosen = [&]() -> Command* {
        for (Command& command : commands) {
            if (program.got_subcommand(command.name)) return &command;
        }
        return nullptr;
    };
    try {
        program.parse(count, words);
    } catch (const CLI::CallForVersion& version) {
        write_file("-", std::string(version.what()) + '\n');
        return nullptr;
    } catch (const CLI::CallForHelp&) {
        write_file("-", program.help());
        return nullptr;
    } catch (const CLI::ParseError& problem) {
        if (const Command* command = chosen()) fail("{}\nSee 'unheap {} --help'.", problem.what(), command->name);
        fail("'{}' is not a command\nSee 'unheap --help'.", words[1]);
    }
    if (chosen() == nullptr) fail("a command is needed\n{}", program.help());
    return chosen();
}

}  // namespace unheap
