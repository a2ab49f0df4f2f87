// Which methods of a type store to its fields.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "ir/body.h"

namespace unheap {

// It stores to the field, or takes its address.
inline bool may_write_field(const ir::Instruction& instruction, const FieldDef& field) {
    using enum ir::Op;
    const ir::Op op = instruction.op;
    return (op == StoreField || op == FieldAddress || op == StoreStatic || op == StaticAddress) &&
           instruction.field->def == &field;
}

// Reads a type's IL when it is first asked about one of its fields. Threads may share it.
class FieldStores {
public:
    // The methods of the field's type, and of the types inside it, that store to it or take its address. For a readonly
    // field, only initializers are looked at.
    std::span<const MethodDef* const> writers_of(const FieldDef& field) const;

private:
    using Writers = std::map<const FieldDef*, std::vector<const MethodDef*>>;

    mutable std::mutex lock_;
    mutable std::map<std::pair<const TypeDef*, bool>, Writers> types_;
};

}  // namespace unheap
