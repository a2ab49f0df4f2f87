// The only file that knows where the project is, so that the compiler cache serves the others to every checkout.
#include "harness/files.h"

namespace unheap::test {

std::string project_path(std::string_view relative) { return UNHEAP_SOURCE_DIR "/" + std::string(relative); }
std::string binary_path(std::string_view relative) { return UNHEAP_BINARY_DIR "/" + std::string(relative); }

}  // namespace unheap::test
