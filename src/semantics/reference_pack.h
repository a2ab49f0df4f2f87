// The reference assemblies of one target framework, which say exactly what it has.
#pragma once

#include <memory>

#include "semantics/framework_version.h"
#include "types/universe.h"

namespace unheap {

// Threads may share it.
class ReferencePack {
public:
    // Null where the pack is not on this machine.
    static std::unique_ptr<ReferencePack> find(FrameworkVersion version);

    ReferencePack(const std::string& folder, FrameworkFamily family);

    // Null where the pack has none of that name.
    const Assembly* assembly(std::string_view name) const { return universe_.probe(name); }

private:
    mutable Universe universe_;
};

// A type that the assembly defines or forwards, by a name such as "System.Span`1+Enumerator"; null where there is none.
const TypeDef* find_type_by_full_name(const Assembly& assembly, std::string_view name);

// The access of the field or method that the type itself declares with this signature (see member_signatures.h).
std::optional<Access> find_declared_member(const TypeDef& type, std::string_view signature);

}  // namespace unheap
