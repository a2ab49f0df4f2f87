// The two assemblies that the tests of inputs lay out in folders, packages and projects.
#pragma once

#include "harness/harness.h"

namespace unheap::test {

inline std::string engine_assembly(Target target = Target::Net) {
    return compile("inputs/Engine.cs", {.target = target});
}

inline std::string game_assembly(Target target = Target::Net, bool debug = false) {
    return compile("inputs/Game.cs", {.target = target, .debug = debug, .references = {engine_assembly(target)}});
}

// Returns `to`.
inline std::string copy_to(const std::string& from, const std::string& to) {
    write_file(to, read_file(from));
    return to;
}

// With an object header, Entity's reference and a Vector.
constexpr int ship_bytes = 16 + 8 + 16;

}  // namespace unheap::test
