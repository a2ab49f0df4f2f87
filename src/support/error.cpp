#include "support/error.h"

namespace unheap {

void throw_error(fmt::string_view format, fmt::format_args arguments) { throw Error(fmt::vformat(format, arguments)); }

}  // namespace unheap
