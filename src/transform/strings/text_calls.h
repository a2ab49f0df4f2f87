// Reading calls of the string methods, and the lists of operands that compilers build for them.
#pragma once

#include <optional>
#include <string>

#include "ir/flow_graph.h"
#include "ir/uses.h"

namespace unheap::transform::strings {

inline bool is_text(const Type* type) { return type != nullptr && type->primitive == ElementType::String; }
inline bool is_array_of(const Type* type, ElementType element) {
    return type != nullptr && type->kind == TypeKind::Vector && type->element->primitive == element;
}

inline bool calls_string(const ir::Instruction& it) {
    return it.is_call() && it.block != ir::BlockId::None && is_text(it.method->owner) && !it.method->def->missing;
}
inline bool calls_string(const ir::Instruction& it, std::string_view name) {
    return calls_string(it) && it.method->def->name == name;
}
bool calls_builder(const ir::Instruction& it, std::string_view name);

std::u16string literal_of(const ir::Instruction& string);
// A copy that lives as long as the universe.
std::u16string_view lasting(Universe& universe, std::u16string_view text);

// Whether the block of `value` ends in a throw. Nothing there is worth more code.
bool precedes_throw(const ir::Body& body, ir::Value value);

// Whether it only compares its operand with null.
bool tests_for_null(const ir::Body& body, ir::Value user);

// A snapshot of what is known about a body.
class BodyFacts {
public:
    explicit BodyFacts(const ir::Body& read);

    const ir::Body& body;
    const ir::Uses uses;
    const ir::FlowGraph graph;

    // The reachable instructions, each after all that it uses.
    std::span<const ir::Value> order() const { return order_; }
    uint32_t position(ir::Value value) const { return positions_[ir::index_of(value)]; }
    bool is_used_once(ir::Value value) const { return uses.of(value).size() == 1; }
    // Whether every path to `second` passes `first`.
    bool precedes(ir::Value first, ir::Value second) const;

private:
    std::vector<ir::BlockId> dominators_;
    std::vector<ir::Value> order_;
    std::vector<uint32_t> positions_;
};

struct Operands {
    std::vector<ir::Value> values;  // None for an element that is left null.
    // What only packs them for the call, each after all that it uses.
    std::vector<ir::Value> packing;
};

// The call's arguments from `first` on; or, where that is one array or span made for this call, its elements. A char
// that the compiler made into a span is given as that span. Nothing for any other list.
std::optional<Operands> operands_of(const BodyFacts& facts, ir::Value call, size_t first);

}  // namespace unheap::transform::strings
