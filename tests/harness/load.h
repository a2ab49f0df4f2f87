// Loads assemblies into the test's own process, for tests of one layer.
#pragma once

#include <string>
#include <string_view>

#include "types/assembly.h"

namespace unheap::test {

// With its references and PDB. Each path is loaded once, and stays loaded.
const Assembly& load(const std::string& path);

// The only definition with this simple name, and the only method with this name in such a type.
const TypeDef& type_named(const Assembly& assembly, std::string_view name);
const MethodDef& method_named(const Assembly& assembly, std::string_view type, std::string_view name);

}  // namespace unheap::test
