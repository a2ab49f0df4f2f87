#pragma once

#include <string>

#include "ir/body.h"

namespace unheap::ir {

// The body as text, for tests and debugging.
std::string to_text(const Body& body);

}  // namespace unheap::ir
