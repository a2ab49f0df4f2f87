// The one way a job fails: an exception whose text is ready for the user.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

namespace unheap {

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    throw_error(format, fmt::make_format_args(arguments...));
}

}  // namespace unheap
