#include "transform/frames.h"

#include <algorithm>

#include "ir/operands.h"
#include "metadata/il_body.h"
#include "semantics/runtimes.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap::transform {
namespace {

using namespace ir;

constexpr size_t word = 8, assumed_size_of_variable = 16, stack_alignment = 16;
// On x64 and Arm64: a struct of up to two words can travel in registers, of which there are at least six.
constexpr size_t largest_register_struct = 2 * word, argument_register_bytes = 6 * word;
// The return address and the saved registers of a small optimized method, and the same in the first tier.
constexpr size_t optimized_overhead = 48, unoptimized_overhead = 64;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

bool lives_in_memory(const Type* type) { return type->stack == StackKind::Struct || type->stack == StackKind::Unknown; }

size_t outgoing_bytes(const AddedCode& added, const Body& body, Value call) {
    size_t in_registers = 0, in_memory = 0;
    for (const Value argument : body.arguments(call)) {
        const size_t size = round_up(estimated_size(added, body[argument].type), word);
        (size > largest_register_struct ? in_memory : in_registers) += size;
    }
    return in_memory + in_registers - std::min(in_registers, argument_register_bytes);
}

// Mono gives a slot of its own to each argument, variable and result of a helper that it inlines.
size_t inlined_helper_bytes(const Method& callee) {
    const MethodDef& def = *callee.def;
    if (!def.assembly().is_support_library() || (def.impl_flags & impl_flag::aggressive_inlining) == 0) return 0;
    const Signature& signature = signature_of(callee);
    const IlBody il = il_body_of(def);
    size_t bytes =
        word * (signature.parameters.size() + (signature.has_this() ? 1 : 0) + (signature.result->is_void() ? 0 : 1) +
                (il.locals ? def.assembly().locals(il.locals).size() : 0));
    for (IlReader reader(il.code); !reader.at_end();) {
        const IlInstruction it = reader.next();
        if (it.opcode == Opcode::Call) bytes += inlined_helper_bytes(*def.assembly().method(it.token()));
    }
    return bytes;
}

// `structs_left` ends the descent where invalid metadata has structs that hold each other.
size_t size_within(const AddedCode& added, const Type* type, size_t& structs_left) {
    // The output may run on any processor, so pointers count as words even where a 32-bit one is modelled.
    if (type->is_reference() || type->stack == StackKind::ByRef || type->stack == StackKind::NativeInt) return word;
    if (!lives_in_memory(type)) return inline_size(type).value_or(word);
    if (type->def == nullptr || type->def->missing || structs_left == 0) return assumed_size_of_variable;
    if (!type->open && !is_generated(*type->def)) {
        const size_t widening = holds_references(type).value_or(false) ? word / type->universe->pointer_size() : 1;
        return inline_size(type).value_or(assumed_size_of_variable) * widening;
    }
    --structs_left;
    size_t size = 0;
    for (const FieldDef& field : fields_of(*type->def)) {
        if (!field.is_static()) size += size_within(added, instantiate(field, type)->type, structs_left);
    }
    return size * std::max(1U, added.inline_array_length(*type->def));
}

}  // namespace

size_t estimated_size(const AddedCode& added, const Type* type) {
    size_t structs_left = 512;
    return size_within(added, type, structs_left);
}

FrameSize frame_of(const AddedCode& added, const Body& body) {
    FrameSize frame;
    const auto count = [&](const Type* type, bool is_carried) {
        const size_t size = round_up(estimated_size(added, type), word);
        (lives_in_memory(type) ? frame.structs : frame.scalars) += size;
        if (is_carried && !lives_in_memory(type)) frame.carried += size;
        if (type->stack == StackKind::Struct && is_generated(*type->def)) frame.storage += size;
    };
    std::vector<bool> is_used(body.variables.size()), is_spilled(body.instructions.size());
    std::vector<const Type*> returned;
    size_t outgoing = 0, outgoing_last = 0;
    const bool may_run_on_mono = runtimes_of(body.method->def->assembly()).has_desktop();
    for (const Value id : body.values()) {
        const Instruction& it = body[id];
        if (it.block == BlockId::None) continue;
        if (operand_of(it.op) == Operand::Variable && index_of(it.variable) >= body.argument_count)
            is_used[index_of(it.variable)] = true;
        for (const Value argument : body.arguments(id)) {
            const Op source = body[argument].op;
            const bool is_recomputed = is_constant(source) || accesses_variable(source);
            if (body[argument].block != it.block && !is_recomputed) is_spilled[index_of(argument)] = true;
        }
        if (!it.is_call() && it.op != Op::NewObject) continue;
        if (may_run_on_mono && it.method->def->token) frame.scalars += inlined_helper_bytes(*it.method);
        // The optimizing JIT makes a jump of the last call, which then uses the method's own arguments and result.
        const bool is_last = body[it.next].op == Op::Return && body[it.block].region == RegionId::Root;
        size_t& most = is_last ? outgoing_last : outgoing;
        most = std::max(most, outgoing_bytes(added, body, id));
        frame.ends_in_self_call |= is_last && it.op != Op::NewObject && it.method->def == body.method->def;
        frame.lent_variables += static_cast<size_t>(std::ranges::count_if(
            body.arguments(id), [&](Value argument) { return body[argument].op == Op::VariableAddress; }));
        if (is_last) continue;
        if (it.type != nullptr && lives_in_memory(it.type) && std::ranges::count(returned, it.type) == 0)
            returned.push_back(it.type);
    }
    for (const VariableId id : body.variable_ids()) {
        if (is_used[index_of(id)]) count(body[id].type, body[id].kind == VariableKind::Temporary);
        if (index_of(id) < body.argument_count) frame.scalars += word;
    }
    for (const Value id : body.values()) {
        if (is_spilled[index_of(id)]) count(body[id].type, true);
    }
    for (const Type* type : returned) frame.structs += round_up(estimated_size(added, type), word);
    frame.structs += outgoing;
    frame.scalars += outgoing_last - std::min(outgoing_last, outgoing);
    return frame;
}

FrameSize frame_as_compiled(const AddedCode& added, const Body& body) {
    FrameSize frame = frame_of(added, body);
    // The original IL also needs a few shared slots for the values that it keeps on the stack across a branch.
    constexpr size_t shared_slots = 2 * word;
    if (body.regions.size() > 1 || runtimes_of(body.method->def->assembly()).has_desktop())
        frame.scalars -= frame.carried - std::min(frame.carried, shared_slots);
    return frame;
}

bool shortens_recursion(const FrameSize& before, const FrameSize& after) {
    const auto grows_by_a_tenth = [](size_t was, size_t is, size_t overhead) {
        return is > was && 10 * round_up(is - was, stack_alignment) > was + overhead;
    };
    // The optimizing JIT keeps a struct of one word, such as the lease of an array, as it would one more scalar.
    const bool has_more_structs = after.structs > before.structs + word;
    return (before.ends_in_self_call && after.lent_variables > before.lent_variables) ||
           (has_more_structs && grows_by_a_tenth(before.structs, after.structs, optimized_overhead)) ||
           grows_by_a_tenth(before.total(), after.total(), unoptimized_overhead);
}

}  // namespace unheap::transform
