#include "semantics/origin.h"

#include "types/assembly.h"
#include "types/universe.h"

namespace unheap {

bool is_framework_code(const TypeDef& def) {
    if (def.missing || !def.token) return false;
    const Assembly& assembly = *def.assembly;
    if (assembly.is_framework() || &assembly == assembly.universe().core_library()) return true;
    // A self-contained program or a game brings its own copy.
    const std::string_view name = assembly.name();
    return name == "System" || name == "System.Core" || name == "System.Linq" || name == "System.Memory" ||
           name == "System.Collections" || name == "System.Collections.Concurrent";
}

bool ships_with_inputs(const MethodDef& method) {
    if (method.missing || !method.has_body()) return false;
    const Assembly& home = method.assembly();
    return home.is_support_library() ||
           (home.is_input() && !home.is_reference_assembly() && !is_framework_code(*method.owner));
}

}  // namespace unheap
