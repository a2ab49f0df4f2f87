#pragma once

#include <vector>

#include "support/arena.h"
#include "types/universe.h"

namespace unheap {

// One zero-initialised `Slot` for each method definition of a universe, found without hashing or locks. Threads share
// the slots, so make them atomic: `PerMethod<Lazy<Summary>>`.
template <typename Slot>
class PerMethod {
public:
    // The method must have a token.
    Slot& operator[](const MethodDef& method) const {
        const Assembly& assembly = method.assembly();
        const Slot* slots = assemblies_[assembly.index()].get([&] {
            const size_t count = assembly.metadata().row_count(Table::MethodDef) + 1;
            return assembly.universe().arena().template make_array<Slot>(count).data();
        });
        return const_cast<Slot&>(slots[method.token.row()]);
    }

private:
    std::vector<Lazy<Slot>> assemblies_ = std::vector<Lazy<Slot>>(Universe::max_assemblies);
};

}  // namespace unheap
