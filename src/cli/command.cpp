#include "cli/command.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"

namespace unheap {

Option& Command::flag(std::string names, bool& target, std::string help) {
    return options.emplace_back(Option{
        .names = std::move(names), .help = std::move(help), .take = [&target](const std::string&) { target = true; }});
}

Option& Command::option(std::string names, std::string value_name, std::string& target, std::string help) {
    return options.emplace_back(Option{.names = std::move(names),
                                       .value_name = std::move(value_name),
                                       .help = std::move(help),
                                       .take = [&target](const std::string& value) { target = value; }});
}

Option& Command::option(std::string names, std::string value_name, size_t& target, std::string help) {
    const auto take = [&target, names](const std::string& value) {
        const char* end = value.data() + value.size();
        const auto [stop, problem] = std::from_chars(value.data(), end, target);
        if (problem != std::errc() || stop != end) fail("{}: '{}' is not a whole number of 0 or more", names, value);
    };
    return options.emplace_back(
        Option{.names = std::move(names), .value_name = std::move(value_name), .help = std::move(help), .take = take});
}

Option& Command::option(std::string names, std::string value_name, std::vector<std::string>& target, std::string help) {
    return options.emplace_back(Option{.names = std::move(names),
                                       .value_name = std::move(value_name),
                                       .help = std::move(help),
                                       .repeats = true,
                                       .take = [&target](const std::string& value) { target.push_back(value); }});
}

Option& Command::choice(std::string names, std::span<const std::string_view> words, std::function<void(size_t)> take,
                        std::string help) {
    Option& added = options.emplace_back(Option{.names = std::move(names), .help = std::move(help)});
    for (const std::string_view word : words) {
        if (!added.choices.empty()) added.value_name += '|';
        added.value_name += word;
        added.choices.emplace_back(word);
    }
    added.take = [names = added.names, listed = added.value_name, choices = added.choices,
                  take = std::move(take)](const std::string& value) {
        const auto found = std::ranges::find(choices, value);
        if (found == choices.end()) fail("{}: '{}' is not one of {}", names, value, listed);
        take(static_cast<size_t>(found - choices.begin()));
    };
    return added;
}

Option& Command::positional(std::string names, std::string& target, std::string help) {
    Option& added = option(std::move(names), "", target, std::move(help));
    added.required = true;
    return added;
}

Option& Command::positional(std::string names, std::vector<std::string>& target, std::string help) {
    Option& added = option(std::move(names), "", target, std::move(help));
    added.required = true;
    return added;
}

}  // namespace unheap
