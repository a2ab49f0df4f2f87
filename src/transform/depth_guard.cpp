#include "transform/depth_guard.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/operands.h"
#include "ir/uses.h"
#include "transform/frames.h"
#include "types/layout.h"

namespace unheap::transform {
namespace {

using namespace ir;

// The return address, the saved registers, and what the estimate of a frame leaves out.
constexpr size_t overhead_of_frame = 96;
// A support method calls the framework through up to two others, which the first tier does not inline.
constexpr size_t frames_of_support_call = 3 * overhead_of_frame;

// The body, and those of the added methods that it reaches.
std::vector<const Body*> with_added_callees(const Rewrite& rewrite, const Body& body) {
    std::vector<const Body*> reached{&body};
    for (size_t next = 0; next < reached.size(); ++next) {
        for (const Instruction& it : reached[next]->instructions) {
            if (it.block == BlockId::None || operand_of(it.op) != Operand::Method || it.method->def->token) continue;
            const Body* callee = rewrite.env.added.body_of(*it.method->def);
            if (callee != nullptr && std::ranges::count(reached, callee) == 0) reached.push_back(callee);
        }
    }
    return reached;
}

enum class Calls : uint8_t { All, OfSupportMethods };

// Whether the body's own calls can lead back to the rewritten method. A support method is treated like a framework
// method: it may call back any object that it is given.
bool itself_leads_back(const Rewrite& rewrite, const Body& body, Calls calls) {
    for (const Value id : body.values()) {
        const Instruction& it = body[id];
        if (it.block == BlockId::None) continue;
        if (calls == Calls::OfSupportMethods &&
            (!it.is_call() || !it.method->def->token || !it.method->def->assembly().is_support_library()))
            continue;
        if (it.op == Op::CallIndirect) return true;
        if ((it.is_call() || it.op == Op::NewObject) && it.method->def->token &&
            rewrite.env.calls.may_lead_back(rewrite.source(), shape_of_call(body, id))) {
            return true;
        }
    }
    return false;
}

// Puts all but the entry block inside a try, and gives the block of its finally handler, which is still empty.
BlockId wrap_in_try_finally(Body& body) {
    const BlockId first = body.successors(BlockId::Entry)[0];
    const auto guarded = RegionId(body.regions.size()), handler = RegionId(body.regions.size() + 1);
    for (Region& region : body.regions) {
        if (region.parent == RegionId::Root) region.parent = guarded;
    }
    for (Block& block : std::span(body.blocks).subspan(1)) {
        if (block.region == RegionId::Root) block.region = guarded;
    }
    const Ids<BlockId> inside = body.block_ids();
    const BlockId exit = add_block(body, RegionId::Root), cleanup = add_block(body, handler);
    body.regions.push_back({RegionKind::Try, RegionId::Root, RegionId::None, first});
    body.regions.push_back({RegionKind::Finally, RegionId::Root, guarded, cleanup});

    const Type* type = signature_of(*body.method).result;
    const VariableId result = type->is_void() ? VariableId::None : add_variable(body, type);
    for (const BlockId block : inside) {
        const Value last = body[block].last;
        if (body[last].op != Op::Return) continue;
        if (result != VariableId::None) Builder(body, last).store(result, body.argument(last, 0));
        body[last].op = Op::Leave;
        body[last].argument_count = 0;
        set_successors(body, block, {&exit, 1});
    }
    Builder code(body, exit, body.terminator(BlockId::Entry).offset);
    code.return_value(result != VariableId::None ? code.load(result) : Value::None);
    return cleanup;
}

}  // namespace

size_t added_frames_in_recursion(const Rewrite& rewrite, const Body& body) {
    const std::vector<const Body*> reached = with_added_callees(rewrite, body);
    const auto calls_back = [&](const Body* each) {
        return itself_leads_back(rewrite, *each, Calls::OfSupportMethods);
    };
    size_t bytes = std::ranges::any_of(reached, calls_back) ? frames_of_support_call : 0;
    for (const Body* callee : std::span(reached).subspan(1)) {
        if (may_lead_back(rewrite, *callee)) bytes += frame_of(rewrite.env.added, *callee).total() + overhead_of_frame;
    }
    return bytes;
}

bool may_lead_back(const Rewrite& rewrite, const Body& body) {
    return std::ranges::any_of(with_added_callees(rewrite, body),
                               [&](const Body* each) { return itself_leads_back(rewrite, *each, Calls::All); });
}

void keep_addresses_opaque(Body& body) {
    const Uses uses(body);
    for (const Value address : body.values()) {
        if (body[address].op != Op::VariableAddress || body[address].block == BlockId::None) continue;
        const Variable& variable = body[body[address].variable];
        if (variable.kind == VariableKind::Temporary || variable.type->stack != StackKind::Struct ||
            is_generated(*variable.type->def) || !holds_references(variable.type).value_or(true))
            continue;
        VariableId carrier = VariableId::None;
        for (const Value user : uses.of(address)) {
            if (body[user].block == body[address].block) continue;
            if (carrier == VariableId::None) carrier = Builder(body, body[address].next).spill(address);
            const Value carried = Builder(body, user).load(carrier);
            std::ranges::replace(body.arguments(user), address, carried);
        }
    }
}

const Field* deep_thread_count(const Rewrite& rewrite) {
    return SupportLibrary::field(rewrite.env.support.type("DeepThreads"), "Count");
}

void charge_depth(const Rewrite& rewrite, Body& body) {
    const size_t known =
        frame_of(rewrite.env.added, body).total() + overhead_of_frame + added_frames_in_recursion(rewrite, body);
    const Type* depth = rewrite.env.support.type("Depth");
    Builder entry(body, body[BlockId::Entry].first);
    const BlockId rest = entry.split();
    Value bytes = entry.integer(static_cast<int64_t>(known));
    // Only the runtime knows how large a value of a type variable is.
    const auto holds_variable = [](const Variable& each) {
        return each.type->open && (each.type->stack == StackKind::Struct || each.type->is_variable());
    };
    const auto holders = std::ranges::count_if(body.variables, holds_variable);
    for (const Type* variable : holders != 0 ? body.method->arguments : TypeList())
        bytes = entry.binary(Opcode::Add, bytes,
                             entry.binary(Opcode::Mul, entry.size_of(variable), entry.integer(holders)));
    const VariableId charged = add_variable(body, entry.primitive(ElementType::I4));
    entry.store(charged, bytes);
    const VariableId counter = entry.spill(entry.call(SupportLibrary::method(depth, "Enter"), {entry.load(charged)}));
    entry.jump(rest);

    const uint32_t offset = body.terminator(BlockId::Entry).offset;
    Builder cleanup(body, wrap_in_try_finally(body), offset);
    cleanup.call(SupportLibrary::method(depth, "Leave"), {cleanup.load(counter), cleanup.load(charged)});
    cleanup.add({.op = Op::EndFinally});
}

}  // namespace unheap::transform
