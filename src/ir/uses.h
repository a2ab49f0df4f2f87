// Def-use chains, computed on demand.
#pragma once

#include "ir/body.h"

namespace unheap::ir {

// A snapshot: make a new one after changing the body.
class Uses {
public:
    explicit Uses(const Body& body);

    // The instructions that take `value` as an argument, once for each time that they do.
    std::span<const Value> of(Value value) const { return list(index_of(value)); }
    // The instructions that load, store or take the address of `variable`.
    std::span<const Value> of(VariableId variable) const { return list(value_count_ + index_of(variable)); }

    // The one value that a local is ever given, or None. A load may still come before the store, and see zero.
    Value only_value_of(const Body& body, VariableId variable) const;

private:
    std::span<const Value> list(size_t key) const {
        return {users_.data() + starts_[key], users_.data() + starts_[key + 1]};
    }

    size_t value_count_;
    std::vector<uint32_t> starts_;
    std::vector<Value> users_;
};

}  // namespace unheap::ir
