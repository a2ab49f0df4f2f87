#include "emit/local_slots.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

#include "ir/typing.h"
#include "semantics/target.h"
#include "types/access.h"
#include "types/universe.h"

namespace unheap::emit {
namespace {

using namespace ir;

// The JIT learns the exact class of an object, and whether it escapes, for each local as a whole. So objects share a
// slot only in methods that already have too many locals to be inlined.
constexpr size_t plenty_of_locals = 32;

bool has_unknown_category(const Type* type) {
    if (!type->incomplete) return false;
    if (type->def != nullptr && type->def->category == Category::Unknown) return true;
    return (type->element != nullptr && has_unknown_category(type->element)) ||
           std::ranges::any_of(type->arguments, has_unknown_category);
}

class SlotAssigner {
public:
    SlotAssigner(const Body& body, const StackPlan& plan) : body_(body), plan_(plan), remaining_(plan.use_counts) {
        slots_.of_variable.assign(body.variables.size(), LocalSlots::none);
        slots_.of_value.assign(body.instructions.size(), LocalSlots::none);
    }

    LocalSlots run() {
        for (const BlockId block : body_.block_ids()) {
            for (const Value value : body_.code(block)) visit(value);
        }
        put_busiest_first();
        return std::move(slots_);
    }

private:
    // A temporary's class is inferred, and may be one that this assembly cannot name.
    const Type* nameable(const Type* type) const {
        const TypeDef& owner = *body_.method->def->owner;
        const bool is_fine = !type->is_reference() || (can_access(owner, type) && target_has(*owner.assembly, type));
        return is_fine ? type : body_.universe().primitive(ElementType::Object);
    }

    const Type* spill_type(const Type* type) const {
        switch (type->stack) {
            case StackKind::Int32: return body_.universe().primitive(ElementType::I4);
            case StackKind::Int64: return body_.universe().primitive(ElementType::I8);
            case StackKind::NativeInt:
                return type->kind == TypeKind::Pointer ? type : body_.universe().primitive(ElementType::I);
            default: return nameable(type);
        }
    }

    uint32_t add_local(const Type* type, bool pinned = false) {
        slots_.locals.push_back({type, pinned});
        slots_.guessed |= has_unknown_category(type);
        weights_.push_back(0);
        return static_cast<uint32_t>(slots_.locals.size() - 1);
    }

    void use_variable(VariableId id, uint32_t times) {
        if (index_of(id) < body_.argument_count) return;
        const Variable& variable = body_[id];
        uint32_t& slot = slots_.of_variable[index_of(id)];
        if (slot == LocalSlots::none) {
            const bool is_inferred = variable.kind == VariableKind::Temporary && !variable.address_taken;
            slot = add_local(is_inferred ? nameable(variable.type) : variable.type, variable.pinned);
        }
        weights_[slot] += times;
    }

    uint32_t take_slot(const Type* type) {
        const bool may_hold_objects = type->is_reference() || zeroed_in_memory(type);
        std::vector<uint32_t>& unused = unused_[type];
        if (unused.empty() || (may_hold_objects && slots_.locals.size() < plenty_of_locals)) return add_local(type);
        const uint32_t slot = unused.back();
        unused.pop_back();
        return slot;
    }

    // Arithmetic on an enum gives an integer that may be wider than the enum, and of which width is not known.
    bool may_not_fit(Value value, const Type* local) const {
        const Instruction& source = body_[value];
        return may_be_missing_enum(local) &&
               (source.type != local || source.op == Op::Binary || source.op == Op::Unary);
    }

    void visit(Value value) {
        const Instruction& instruction = body_[value];
        const uint32_t index = index_of(value);
        for (const Value argument : body_.arguments(value)) {
            const uint32_t used = index_of(argument);
            if (plan_.home(argument) != Home::Local || plan_.used_elsewhere[used] || --remaining_[used] != 0) continue;
            unused_[slots_.locals[slots_.of_value[used]].type].push_back(slots_.of_value[used]);
        }

        if (instruction.op == Op::LoadVariable || instruction.op == Op::StoreVariable) {
            use_variable(instruction.variable, plan_.home(value) == Home::Recomputed ? plan_.use_counts[index] : 1);
        } else if (instruction.op == Op::VariableAddress) {
            use_variable(instruction.variable, 0);  // `ldloca` has no shorter form.
        } else if (instruction.op == Op::Default && zeroed_in_memory(instruction.type)) {
            const auto [zero, is_new] = zeros_.try_emplace(instruction.type);
            if (is_new) zero->second = add_local(instruction.type);
            slots_.of_value[index] = zero->second;
        }

        if (instruction.op == Op::StoreVariable && body_[instruction.variable].kind == VariableKind::Temporary) {
            slots_.guessed |= may_not_fit(body_.argument(value, 0), body_[instruction.variable].type);
        }

        if (plan_.home(value) != Home::Local) return;
        slots_.guessed |= may_not_fit(value, instruction.type);
        const Type* type = spill_type(instruction.type);
        slots_.of_value[index] = plan_.used_elsewhere[index] ? add_local(type) : take_slot(type);
        weights_[slots_.of_value[index]] += 1 + plan_.use_counts[index];
    }

    void put_busiest_first() {
        std::vector<uint32_t> order(weights_.size()), new_slots(weights_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{}, [&](uint32_t slot) { return weights_[slot]; });
        const std::vector<LocalVariable> unsorted = slots_.locals;
        for (uint32_t slot = 0; slot < order.size(); ++slot) {
            slots_.locals[slot] = unsorted[order[slot]];
            new_slots[order[slot]] = slot;
        }
        for (auto* slots : {&slots_.of_variable, &slots_.of_value}) {
            for (uint32_t& slot : *slots) slot = slot == LocalSlots::none ? slot : new_slots[slot];
        }
    }

    const Body& body_;
    const StackPlan& plan_;
    LocalSlots slots_;
    std::vector<uint32_t> remaining_, weights_;
    boost::unordered_flat_map<const Type*, std::vector<uint32_t>> unused_;
    boost::unordered_flat_map<const Type*, uint32_t> zeros_;
};

}  // namespace

LocalSlots assign_slots(const Body& body, const StackPlan& plan) { return SlotAssigner(body, plan).run(); }

}  // namespace unheap::emit
