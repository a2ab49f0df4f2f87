// dangling-reference, for pointers: one into the method's own frame is left in a field or handed out through a
// parameter. Lending such a pointer to a callee by way of a field is common, so a call after the store excuses it.
#include <algorithm>

#include "analysis/generated_code.h"
#include "rules/common/addresses.h"
#include "rules/safety/checks.h"
#include "support/error.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr size_t max_pointer_steps = 16;
constexpr size_t max_blocks_after_store = 32;

// The instruction that an address was derived from.
Value root_of_address(const BodyIndex& index, Value address) {
    for (size_t step = 0; step < max_pointer_steps; ++step) {
        address = index.source(address);
        const Value outer = outer_address(index.body, address);
        if (outer == Value::None) break;
        address = outer;
    }
    return address;
}

bool is_callers_storage(const BodyIndex& index, Value address) {
    const ir::Instruction& root = index.body[root_of_address(index, address)];
    return root.op == Op::LoadVariable && ir::index_of(root.variable) < index.body.argument_count;
}

// No call can use the field, and no store replaces it, before the method returns.
bool is_left_behind(const BodyIndex& index, Value store) {
    const ir::Body& body = index.body;
    const auto uses_or_replaces = [&](Value at) {
        for (; at != Value::None; at = body[at].next) {
            if (body[at].is_call() || body[at].op == Op::CallIndirect) return true;
            const bool names_field = body[at].op >= Op::LoadField && body[at].op <= Op::StaticAddress;
            if (names_field && body[at].field == body[store].field) return true;
        }
        return false;
    };
    if (uses_or_replaces(body[store].next)) return false;
    std::vector<ir::BlockId> reached{body[store].block};
    for (size_t next = 0; next < reached.size(); ++next) {
        for (const ir::BlockId block : index.graph().successors(reached[next])) {
            if (std::ranges::find(reached, block) != reached.end()) continue;
            if (reached.size() == max_blocks_after_store || uses_or_replaces(body[block].first)) return false;
            reached.push_back(block);
        }
    }
    return true;
}

}  // namespace

void check_stored_pointer(const BodyIndex& index, Value store, std::vector<Finding>& findings) {
    const ir::Body& body = index.body;
    const ir::Instruction& instruction = body[store];
    const bool indirect = instruction.op == Op::Store;
    const Type* stored = indirect ? body[body.argument(store, 0)].type->element : instruction.field->type;
    if (stored == nullptr || stored->kind != TypeKind::Pointer) return;
    const Op origin = body[root_of_address(index, body.arguments(store).back())].op;
    if (origin != Op::VariableAddress && origin != Op::StackAlloc) return;
    if (instruction.op != Op::StoreStatic && !is_callers_storage(index, body.argument(store, 0))) return;
    if (!indirect && !is_left_behind(index, store)) return;

    const std::string_view what = origin == Op::StackAlloc ? "a stackalloc buffer" : "a local variable";
    findings.push_back(
        {Rule::DanglingReference, place_of(*body.method->def, instruction.offset),
         fmt::format("A pointer to {} is stored in {}, and outlives that storage (CS8352 for a span). Let "
                     "the caller supply the storage, or use native memory.",
                     what, indirect ? "the caller's variable" : user_name(*instruction.field->def)),
         std::string(what)});
}

}  // namespace unheap
