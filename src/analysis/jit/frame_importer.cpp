#include "analysis/jit/frame_importer.h"

#include <algorithm>

#include "analysis/jit/constant_folding.h"
#include "semantics/model_traits.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::jit {

using ir::BlockId;
using ir::index_of;
using ir::Op;
using ir::Value;

namespace {

Operand integer_operand(std::optional<int64_t> number, bool late = false) {
    return number ? Operand{.late = late, .constant = Operand::Constant::Integer, .number = *number} : Operand{};
}

bool is_never_null(const Operand& operand) { return operand.exact || operand.constant > Operand::Constant::Integer; }

bool compares_variable_with_itself(const ir::Body& body, Value comparison) {
    const Value left = body.argument(comparison, 0), right = body.argument(comparison, 1);
    return body[left].op == Op::LoadVariable && body[right].op == Op::LoadVariable && body[left].next == right &&
           body[left].variable == body[right].variable && body[left].type->stack != StackKind::Float;
}

}  // namespace

bool can_refer(const Type* type) {
    if (type == nullptr) return false;
    if (type->stack != StackKind::Struct) return type->stack >= StackKind::Reference;
    const Layout& layout = layout_of(type);
    return !layout.known() || layout.has_references || layout.has_byrefs;
}

Operand operand_of_type(const Type* type) { return {.type = type != nullptr && type->is_reference() ? type : nullptr}; }

FrameImporter::FrameImporter(Session& session, const ir::Body& body, const FrameImporter* caller)
    : session_(session),
      body_(body),
      caller_(caller),
      frame_(session.frames.emplace_back(CompiledFrame{body.method})),
      depth_(caller != nullptr ? caller->depth_ + 1 : 0),
      values_(body.instructions.size()),
      variables_(body.variables.size()),
      looping_(body.blocks.size()),
      reached_(body.blocks.size()) {}

Operand FrameImporter::import(std::span<const Operand> arguments) {
    survey();
    bind_variables(arguments);
    reach(BlockId::Entry);
    while (!pending_.empty() && !session_.is_finished()) {
        std::ranges::pop_heap(pending_, std::greater());
        const BlockId block = pending_.back();
        pending_.pop_back();
        if (block >= doubtful_end_) doubtful_since_ = caller_doubtful_since_;
        for (const auto& guard : std::ranges::equal_range(handlers_, block, {}, &std::pair<BlockId, BlockId>::first)) {
            reach(guard.second);
        }
        for (const Value value : body_.code(block)) {
            if (session_.is_finished()) break;
            if (ir::is_terminator(body_[value].op)) {
                import_terminator(value);
            } else {
                values_[index_of(value)].operand = import_instruction(value);
            }
        }
    }
    return merge_results();
}

void FrameImporter::survey() {
    for (const Value value : body_.values()) {
        for (const Value used : body_.arguments(value)) {
            values_[index_of(used)].user = value;
            ++values_[index_of(used)].use_count;
        }
        if (body_[value].op == Op::StoreVariable) ++variables_[index_of(body_[value].variable)].store_count;
    }
    // The JIT goes by the order of the IL: all that lies between a backward jump and its target is in a loop.
    size_t loop_start = SIZE_MAX;
    for (size_t index = body_.blocks.size(); index-- > 0;) {
        const auto block = static_cast<BlockId>(index);
        for (const BlockId next : body_.successors(block)) {
            if (next <= block) loop_start = std::min<size_t>(loop_start, index_of(next));
        }
        looping_[index] = loop_start <= index && body_.terminator(block).op != Op::Return;
    }
    for (const ir::Region& region : body_.regions) {
        if (region.guarded != ir::RegionId::None) handlers_.emplace_back(body_[region.guarded].entry, region.entry);
    }
    std::ranges::sort(handlers_);
    find_stacked_blocks();
}

void FrameImporter::find_stacked_blocks() {
    std::vector<uint32_t> stacked_until(body_.blocks.size());
    std::vector<BlockId> stored_in(body_.variables.size(), BlockId::None);
    for (const Value value : body_.values()) {
        const ir::Instruction& instruction = body_[value];
        const auto carry_from = [&](BlockId from) {
            if (from < instruction.block) stacked_until[index_of(from)] = index_of(instruction.block);
        };
        for (const Value used : body_.arguments(value)) carry_from(body_[used].block);
        const bool moves = instruction.op == Op::StoreVariable || instruction.op == Op::LoadVariable;
        if (!moves || body_[instruction.variable].kind != ir::VariableKind::Temporary) continue;
        BlockId& first_store = stored_in[index_of(instruction.variable)];
        if (instruction.op == Op::StoreVariable) first_store = std::min(first_store, instruction.block);
        carry_from(first_store);
    }
    stacked_.resize(body_.blocks.size());
    for (uint32_t index = 1, until = 0; index < stacked_.size(); ++index) {
        until = std::max(until, stacked_until[index - 1]);
        stacked_[index] = index <= until;
    }
}

void FrameImporter::bind_variables(std::span<const Operand> arguments) {
    for (const ir::VariableId id : body_.variable_ids()) {
        const ir::Variable& variable = body_[id];
        VariableFacts& facts = variables_[index_of(id)];
        const bool is_passed = index_of(id) < std::min<size_t>(arguments.size(), body_.argument_count);
        if (is_passed && facts.store_count == 0 && !variable.address_taken) {
            facts.operand = arguments[index_of(id)];
            facts.operand.late = false;
            continue;
        }
        if (variable.kind != ir::VariableKind::Temporary) facts.operand = operand_of_type(variable.type);
        using Stores = ConnectionGraph::Stores;
        const bool is_overwritten = facts.store_count > (variable.kind == ir::VariableKind::Argument ? 0U : 1U);
        facts.operand.node = add_variable(variable.type, variable.kind == ir::VariableKind::Temporary ? Stores::AllLast
                                                         : is_overwritten                             ? Stores::Many
                                                                                                      : Stores::One);
        if (variable.pinned) escape(facts.operand, "pinned");
        if (variable.kind == ir::VariableKind::Argument) facts.store_count += 2;
        if (is_passed) store_variable(id, arguments[index_of(id)], BlockId::Entry);
    }
}

void FrameImporter::reach(BlockId block) {
    if (reached_[index_of(block)]) return;
    reached_[index_of(block)] = true;
    pending_.push_back(block);
    std::ranges::push_heap(pending_, std::greater());
}

void FrameImporter::import_terminator(Value value) {
    const ir::Instruction& instruction = body_[value];
    if (instruction.op == Op::Return && instruction.argument_count != 0) {
        results_.push_back(argument(value, 0));
        if (caller_ == nullptr) need(results_.back());
    } else if (instruction.op == Op::Throw) {
        escape(argument(value, 0), "thrown");
    }
    note_doubtful_blocks(value);
    const auto successors = body_.successors(instruction.block);
    if (const std::optional<size_t> taken = folded_successor(value)) return reach(successors[*taken]);
    if (instruction.op == Op::Branch) {
        for (const Operand& tested : arguments_of(value)) session_.graph.use(tested.node);
    }
    for (const BlockId next : successors) reach(next);
}

void FrameImporter::note_doubtful_blocks(Value terminator) {
    if (session_.request.guess != Guess::Bold) return;
    const ir::Instruction& instruction = body_[terminator];
    const auto successors = body_.successors(instruction.block);
    bool may_fold = successors.size() > 1 && successors[0] > instruction.block && !folded_successor(terminator);
    may_fold = may_fold && std::ranges::all_of(arguments_of(terminator), &Operand::is_derived);
    if (may_fold) doubtful_since_ = session_.graph.next_node();
    if (!may_fold && instruction.block >= doubtful_end_) return;
    if (instruction.op == Op::Return) doubtful_end_ = BlockId::None;
    for (const BlockId next : successors) doubtful_end_ = std::max(doubtful_end_, next);
}

std::optional<size_t> FrameImporter::folded_successor(Value value) const {
    const ir::Instruction& instruction = body_[value];
    if (instruction.op != Op::Branch && instruction.op != Op::Switch) return std::nullopt;
    const Operand left = argument(value, 0);
    const Operand right = argument(value, instruction.argument_count - 1);
    if ((left.late || right.late) && !has(session_.runtime, trait::uses_results_of_inlined_calls)) return std::nullopt;
    if (instruction.op == Op::Switch) {
        const uint64_t last = body_[instruction.block].successor_count - 1;
        return left.integer() ? std::optional(std::min(static_cast<uint64_t>(left.number), last)) : std::nullopt;
    }
    if (instruction.argument_count == 2) {
        if (compares_variable_with_itself(body_, value)) return fold_comparison(instruction.opcode, 0, 0) ? 0 : 1;
        if (!left.integer() || !right.integer()) return std::nullopt;
        return fold_comparison(instruction.opcode, left.number, right.number) ? 0 : 1;
    }
    // Of objects, only a literal and a box on the stack of the IL are known not to be null.
    const bool is_box = body_[body_.argument(value, 0)].op == Op::Box && left.exact && left.type->is_value_type();
    if (left.constant == Operand::Constant::No && !is_box) return std::nullopt;
    const bool truth = is_never_null(left) || left.number != 0;
    return truth == (instruction.opcode == Opcode::Brtrue) ? 0 : 1;
}

Operand FrameImporter::merge_results() {
    if (caller_ == nullptr) {
        for (const Operand& result : results_) escape(result, "returned");
        return {};
    }
    if (results_.size() == 1) {
        // With several returns in the IL the result goes through a variable, even if all but one are folded away.
        const auto returns = [](const ir::Instruction& instruction) { return instruction.op == Op::Return; };
        if (session_.request.guess == Guess::Timid && results_[0].integer() &&
            std::ranges::count_if(body_.instructions, returns) > 1) {
            return {};
        }
        results_[0].late = true;
        return results_[0];
    }
    const Type* type = signature_of(*body_.method).result;
    Operand merged = operand_of_type(type);
    merged.node = add_variable(type);
    merged.late = true;
    merged.derived = std::ranges::all_of(results_, &Operand::is_derived);
    for (const Operand& result : results_) {
        if (result.addresses_local) escape(result, "its struct's address is kept in a variable");
        session_.graph.assign(merged.node, result.node);
    }
    const auto agrees = [&](const Operand& result) { return result.type == results_[0].type; };
    if (!results_.empty() && results_[0].type != nullptr && results_[0].constant != Operand::Constant::Type &&
        std::ranges::all_of(results_, agrees)) {
        merged.type = results_[0].type;
        merged.exact = std::ranges::all_of(results_, &Operand::exact);
    }
    return merged;
}

// A value that is on the stack of the IL at the end of a block goes through a variable of no particular class.
Operand FrameImporter::argument(Value value, size_t position) const {
    const Value used = body_.argument(value, position);
    const Operand& operand = values_[index_of(used)].operand;
    if (body_[used].block == body_[value].block) return operand;
    return {.node = operand.node,
            .addresses_local = operand.addresses_local,
            .exposes = operand.addresses_local,
            .derived = operand.is_derived()};
}

bool FrameImporter::names_shared_type(Value value) const {
    if (!session_.is_shared(body_[value].operand_type)) return false;
    const ir::Body* written = session_.request.bodies.body_of(body_.method->def->self);
    return written == nullptr || written->instructions.size() != body_.instructions.size() ||
           (*written)[value].op != body_[value].op || (*written)[value].operand_type->open;
}

Operands FrameImporter::arguments_of(Value value) const {
    Operands operands;
    for (size_t position = 0; position < body_[value].argument_count; ++position)
        operands.push_back(argument(value, position));
    return operands;
}

Operand FrameImporter::import_instruction(Value value) {
    const ir::Instruction& instruction = body_[value];
    switch (instruction.op) {
        case Op::Integer: return integer_operand(instruction.integer);
        case Op::Null: return integer_operand(0);
        case Op::SizeOf: return integer_operand(inline_size(instruction.operand_type));
        case Op::String:
            return {.exact = true,
                    .constant = Operand::Constant::String,
                    .number = instruction.extra,
                    .type = instruction.type};
        case Op::TypeToken: return {.constant = Operand::Constant::Type, .type = instruction.operand_type};

        case Op::LoadVariable: return variables_[index_of(instruction.variable)].operand;
        case Op::StoreVariable: store_variable(instruction.variable, argument(value, 0), instruction.block); return {};
        case Op::VariableAddress: {
            const Operand& variable = variables_[index_of(instruction.variable)].operand;
            return {.node = variable.node,
                    .addresses_local = true,
                    .exposes = body_[instruction.variable].type->stack != StackKind::Struct};
        }

        case Op::Unary:
        case Op::Binary: return import_arithmetic(value);
        case Op::Compare: return import_comparison(value);

        case Op::LoadField:
            if (const Type* owner = body_[body_.argument(value, 0)].type; owner->stack == StackKind::Struct) {
                return load_through({.node = argument(value, 0).node, .addresses_local = true}, instruction.type);
            }
            [[fallthrough]];
        case Op::Load: return load_through(argument(value, 0), instruction.type);
        case Op::StoreField: store_through(argument(value, 0), argument(value, 1), "stored in a field"); return {};
        case Op::Store: store_through(argument(value, 0), argument(value, 1), "stored through a reference"); return {};
        case Op::LoadStatic: {
            Operand loaded = operand_of_type(instruction.type);
            loaded.derived = instruction.field->def->is_readonly();
            return loaded;
        }
        case Op::StoreStatic:
            escape(argument(value, 0), "stored in a static");
            need(argument(value, 0));
            return {};
        case Op::FieldAddress: {
            const Operand owner = argument(value, 0);
            return {.node = owner.node, .addresses_local = owner.addresses_local, .exposes = owner.exposes};
        }
        case Op::Unbox: return {.node = argument(value, 0).node};
        case Op::ArrayLength:
            // The length is folded only where the array is known. Otherwise it is read from the object.
            if (!argument(value, 0).exact) session_.graph.use(argument(value, 0).node);
            return {.derived = argument(value, 0).is_derived()};
        case Op::InitObject:
            if (!argument(value, 0).addresses_local) need(argument(value, 0));
            [[fallthrough]];
        case Op::LoadElement: return load_through(argument(value, 0), instruction.type);
        case Op::StoreElement:
        case Op::ElementAddress:
            import_element_access(value);
            return {.node = instruction.op == Op::ElementAddress ? argument(value, 0).node : GraphNode::None};

        case Op::NewArray: return import_new_array(value);
        case Op::NewObject: return import_new_object(value);
        case Op::Box: return import_box(value, instruction.operand_type, argument(value, 0));
        case Op::UnboxAny:
            if (nullable_argument(instruction.operand_type) != nullptr) {
                escape(argument(value, 0), "a helper unboxes nullable values");
            }
            if (!instruction.operand_type->is_reference()) return load_through(argument(value, 0), instruction.type);
            [[fallthrough]];
        case Op::CastClass:
        case Op::IsInstance: return import_cast(value, instruction.operand_type);
        case Op::Call:
        case Op::CallVirtual: return import_call(value);
        default:
            for (const Operand& used : arguments_of(value)) escape(used, "used in a way that the JIT does not follow");
            return operand_of_type(instruction.type);
    }
}

void FrameImporter::store_variable(ir::VariableId variable, const Operand& value, BlockId block) {
    VariableFacts& facts = variables_[index_of(variable)];
    if (value.addresses_local) escape(value, "its struct's address is kept in a variable");
    if (facts.operand.node == GraphNode::None && body_[variable].type->stack == StackKind::NativeInt) {
        escape(value, "turned into a pointer");
    }
    session_.graph.assign(facts.operand.node, value.node);
    if (body_[variable].pinned) need(value);
    facts.operand.derived = value.is_derived() && (facts.store_count == 1 || !looping_[index_of(block)]);
    // A variable that is assigned once takes its value's class, but never its constant.
    if (facts.store_count == 1 && !body_[variable].address_taken && facts.operand.type != nullptr &&
        value.type != nullptr && value.constant != Operand::Constant::Type &&
        (value.exact || is_instance_of(value.type, facts.operand.type) == Answer::Yes)) {
        facts.operand.type = value.type;
        facts.operand.exact = value.exact;
        facts.operand.late = value.late || (stacked_[index_of(block)] && !is_exact(body_[variable].type));
    }
}

Operand FrameImporter::load_through(const Operand& address, const Type* type) {
    Operand loaded = operand_of_type(type);
    loaded.derived = address.is_derived();
    if (address.exposes) escape(address, "its variable's address is taken");
    if (!address.addresses_local) {
        session_.graph.use(address.node);
    } else if (address.node != GraphNode::None && can_refer(type)) {
        loaded.node = address.node;
    }
    return loaded;
}

void FrameImporter::store_through(const Operand& address, const Operand& value, std::string_view cause) {
    if (address.exposes) escape(address, "its variable's address is taken");
    if (address.addresses_local && address.node != GraphNode::None && !value.addresses_local) {
        return session_.graph.assign(address.node, value.node);
    }
    session_.graph.use(address.node);
    escape(value, cause);
    need(address);
    need(value, address.node);
}

// An array of references goes to a helper that checks its element type, unless the JIT can prove the check needless.
void FrameImporter::import_element_access(Value value) {
    const ir::Instruction& instruction = body_[value];
    const Operand array = argument(value, 0);
    const bool stores = instruction.op == Op::StoreElement;
    session_.graph.use(array.node);
    if (stores) store_through({.node = array.node}, argument(value, 2), "stored in an array");
    if (!instruction.operand_type->is_reference() || (instruction.prefixes & ir::prefix::readonly) != 0) return;
    const Type* element = array.type != nullptr && array.type->is_array() ? array.type->element : nullptr;
    bool proved = stores && argument(value, 2).integer();
    if (element != nullptr && !names_shared_type(value)) {
        const Type* stored = stores ? argument(value, 2).type : nullptr;
        const bool fits = element->primitive == ElementType::Object ||
                          (stored != nullptr && is_instance_of(stored, element) == Answer::Yes);
        proved = proved || is_exact(element) || (stores && array.exact && !array.late && fits);
    }
    if (proved) return;
    escape(array, "its element type is checked by a helper");
    need(array);
}

Operand FrameImporter::import_arithmetic(Value value) {
    const ir::Instruction& instruction = body_[value];
    const Operand left = argument(value, 0);
    if (instruction.op == Op::Unary) {
        escape(left, "turned into a pointer");
        const StackKind kind = body_[body_.argument(value, 0)].type->stack;
        return left.integer() ? integer_operand(fold_unary(instruction.opcode, kind, left.number), left.late)
                              : Operand{.derived = left.is_derived()};
    }
    const Operand right = argument(value, 1);
    if (left.integer() && right.integer() && !left.late && !right.late) {
        return integer_operand(fold_binary(instruction.opcode, instruction.type->stack, left.number, right.number));
    }
    if (instruction.type->stack != StackKind::ByRef) return {.derived = left.is_derived() && right.is_derived()};
    return left.node != GraphNode::None ? left : Operand{.node = right.node, .addresses_local = right.addresses_local};
}

Operand FrameImporter::import_comparison(Value value) {
    const Operand left = argument(value, 0), right = argument(value, 1);
    const Opcode opcode = body_[value].opcode;
    if (compares_variable_with_itself(body_, value)) return integer_operand(fold_comparison(opcode, 0, 0));
    if (left.integer() && right.integer()) {
        return integer_operand(fold_comparison(opcode, left.number, right.number), left.late || right.late);
    }
    if (Candidate* box = fresh_box(value, 0); box != nullptr && right.integer()) {
        box->removal = "it is only tested for null";
        return left.type->is_value_type() ? integer_operand(fold_comparison(opcode, 1, 0)) : Operand{};
    }
    if (!left.exact || !right.integer()) {
        session_.graph.use(left.node);
        session_.graph.use(right.node);
    }
    return {.derived = left.is_derived() && right.is_derived()};
}

Operand FrameImporter::import_cast(Value value, const Type* target) {
    Operand object = argument(value, 0);
    const bool tests = body_[value].op == Op::IsInstance;
    if (object.integer()) return object;
    // The cast is imported before the call that gives its object is inlined.
    const Type* known = object.late                                  ? body_[body_.argument(value, 0)].type
                        : object.constant != Operand::Constant::Type ? object.type
                                                                     : nullptr;
    // Whether the JIT sees through a test of a shared struct depends on what else it has inlined.
    const auto is_shared_struct = [&](const Type* type) { return type->is_value_type() && session_.is_shared(type); };
    const bool tests_shared = known != nullptr && (is_shared_struct(known) || is_shared_struct(target));
    const Guess guess = session_.request.guess;
    const bool is_unprovable =
        tests_shared && guess != Guess::Likely ? guess == Guess::Timid : names_shared_type(value);
    const bool by_helper = is_unprovable || nullable_argument(target) != nullptr;
    const Answer answer = known != nullptr && !by_helper ? is_instance_of(known, target) : Answer::Maybe;
    if (answer == Answer::Yes) return object;
    // Once its class is initialized, the JIT looks at the object in a static readonly field.
    const ir::Instruction& source = body_[body_.argument(value, 0)];
    const bool may_be_seen = guess == Guess::Bold && source.op == Op::LoadStatic && source.field->def->is_readonly();
    if (answer == Answer::No && tests && ((object.exact && !object.late) || is_exact(known) || may_be_seen))
        return integer_operand(0, object.late);
    if (tests && !by_helper && (is_exact(target) || target->is_value_type())) {
        session_.graph.use(object.node);
    } else {
        escape(object, "cast to a type that the JIT cannot prove");
        need(object);
    }
    return {.node = object.node, .derived = object.is_derived(), .type = target};
}

}  // namespace unheap::jit
