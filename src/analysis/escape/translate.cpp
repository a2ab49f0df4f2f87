#include "analysis/escape/translate.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "analysis/find_sites.h"
#include "analysis/generated_code.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap::points_to {
namespace {

using ir::index_of;
using ir::Op;
using ir::Value;

bool is_string(const Type* type) { return type->primitive == ElementType::String; }

// Whether a value of the type can carry an address out of a call.
bool may_hold_address(const Type* type) {
    return type->stack == StackKind::ByRef || type->stack == StackKind::Unknown ||
           (type->stack == StackKind::Struct && is_byref_like(type));
}

// The framework keeps no address that it is lent, unless its signature has a way to hand it back.
bool only_borrows_addresses(const Method& method) {
    const Signature& signature = signature_of(method);
    const auto is_way_back = [](const Type* type) {
        if (type->kind == TypeKind::ByRef) return may_hold_address(type->element);
        return may_hold_address(type) && span_element(type) == nullptr;
    };
    return is_framework(*method.def->owner) && !may_hold_address(signature.result) &&
           !(signature.has_this() && may_hold_address(method.owner)) &&
           std::ranges::none_of(signature.parameters, is_way_back) && method.def->name != "AsPointer";
}

class Translator {
public:
    Translator(const ir::Body& body, Solver& solver) : body_(body), solver_(solver), graph_(solver.graph()) {
        values_.assign(body.instructions.size(), Cell::None);
        variables_.assign(body.variables.size(), Cell::None);
    }

    // Without a cell for it, the result escapes.
    void translate(std::span<const Cell> arguments, Cell result, std::span<Subject> subjects) {
        result_ = result;
        bind_arguments(arguments);
        if (!subjects.empty()) subjects_.assign(body_.instructions.size(), nullptr);
        for (Subject& subject : subjects) subjects_[index_of(subject.value)] = &subject;
        for (const ir::BlockId block : body_.block_ids()) {
            for (const Value value : body_.code(block)) {
                at_ = value;
                define(value, translate_instruction(body_[value]));
            }
        }
        for (const Cache& cache : caches_) {
            if (!cache.is_filled) graph_.add(cache.cell, Node::Heap);
        }
    }

private:
    // A static in which the compiler keeps the one delegate that this method puts there.
    struct Cache {
        const FieldDef* field;
        Cell cell;
        bool is_filled = false;
    };
    using CellList = boost::container::small_vector<Cell, 8>;

    void bind_arguments(std::span<const Cell> arguments) {
        std::copy(arguments.begin(), arguments.end(), variables_.begin());
        const auto make_mutable = [&](uint32_t index) {
            if (variables_[index] != arguments[index]) return;
            variables_[index] = Cell::None;
            store_variable(static_cast<ir::VariableId>(index), arguments[index]);
        };
        for (uint32_t index = 0; index < arguments.size(); ++index) {
            if (body_.variables[index].address_taken) make_mutable(index);
        }
        for (const ir::Instruction& instruction : body_.instructions) {
            if (instruction.op == Op::StoreVariable && index_of(instruction.variable) < arguments.size()) {
                make_mutable(index_of(instruction.variable));
            }
        }
    }

    // The variable's own cell or, where its address is taken, the cell of that address.
    Cell cell_of(ir::VariableId id) {
        Cell& cell = variables_[index_of(id)];
        if (cell != Cell::None) return cell;
        const ir::Variable& variable = body_[id];
        if (!carries_references(variable.type)) return cell = variable.address_taken ? Cell::Inert : Cell::Empty;
        return cell = variable.address_taken ? graph_.cell_of(graph_.add_node(NodeKind::Storage)) : graph_.add_cell();
    }

    void store_variable(ir::VariableId id, Cell value) {
        const Cell cell = cell_of(id);
        body_[id].address_taken ? graph_.store(cell, contents, value, OriginId::None) : graph_.copy(cell, value);
    }

    void define(Value value, Cell cell) {
        Cell& known = values_[index_of(value)];
        // Blocks need not come in the order in which they run.
        if (known != Cell::None) return graph_.copy(known, cell);
        known = cell;
    }

    // A native integer in the place of a reference may point anywhere.
    Cell operand(size_t position) {
        const Value value = body_.argument(at_, position);
        const Type* type = body_[value].type;
        if (type == nullptr || type->stack < StackKind::Reference) return Cell::Opaque;
        Cell& cell = values_[index_of(value)];
        return cell != Cell::None ? cell : cell = graph_.add_cell();
    }

    // An operand that goes to a place of type `destination`.
    Cell operand_as(size_t position, const Type* destination) {
        if (destination->stack < StackKind::Reference) {
            lose_to_pointer(position);
            return Cell::Empty;
        }
        return carries_references(destination) ? operand(position) : Cell::Empty;
    }

    void lose_to_pointer(size_t position) {
        const Cell cell = operand(position);
        if (is_constant(cell)) return;
        // The framework uses a pointer only while the object is pinned.
        const MethodDef& method = *body_.method->def;
        const bool trusted = body_.frames.size() == 1 && only_borrows_addresses(method.self);
        graph_.mark(cell, trusted ? mark::exposed : mark::unknown, origin(Reason::Pointer));
    }

    OriginId origin(Reason reason, const FieldDef* field = nullptr, const MethodDef* callee = nullptr) {
        const ir::Instruction& instruction = body_[at_];
        return graph_.add_origin({body_.frames[instruction.frame].method, instruction.offset, reason, field, callee});
    }

    void mark_cell(Cell cell, uint8_t marks, Reason reason, const FieldDef* field = nullptr) {
        if (!is_constant(cell)) graph_.mark(cell, marks, origin(reason, field));
    }

    void store(Cell base, Key key, Cell value, Reason reason) {
        if (value == Cell::Empty || (is_constant(base) && is_constant(value))) return;
        graph_.store(base, key, value, is_constant(value) ? OriginId::None : origin(reason, key));
    }

    Cell load(Cell base, Key key, const Type* type) {
        if (!carries_references(type)) return Cell::Empty;
        return is_constant(base) && is_string(type) ? Cell::Inert : graph_.load(base, key);
    }

    Cell mark_operands(uint8_t marks, Reason reason) {
        for (size_t position = 0; position < body_[at_].argument_count; ++position) {
            mark_cell(operand(position), marks, reason);
        }
        return Cell::Opaque;
    }

    Node add_object(NodeKind kind, const Type* type) {
        const Node node = graph_.add_node(kind, type);
        if (Subject* subject = current_subject()) {
            subject->node = node;
            solver_.ask_about(node);
        }
        return node;
    }

    Subject* current_subject() const { return subjects_.empty() ? nullptr : subjects_[index_of(at_)]; }

    Cell translate_instruction(const ir::Instruction& instruction) {
        switch (instruction.op) {
            case Op::String: return Cell::Inert;
            case Op::CaughtException: return Cell::Heap;
            case Op::TypeToken:
            case Op::MethodToken:
            case Op::FieldToken:
            case Op::ArgumentList:
            case Op::TypedReferenceValue: return Cell::Opaque;
            case Op::LoadVariable: {
                const ir::Variable& variable = body_[instruction.variable];
                if (variable.type->stack < StackKind::Reference) return Cell::Empty;
                const Cell cell = cell_of(instruction.variable);
                return variable.address_taken ? graph_.load(cell, contents) : cell;
            }
            case Op::StoreVariable:
                if (const Cell value = operand_as(0, body_[instruction.variable].type); value != Cell::Empty) {
                    store_variable(instruction.variable, value);
                }
                break;
            case Op::VariableAddress: return cell_of(instruction.variable);
            case Op::Unary: lose_to_pointer(0); break;
            case Op::Binary: return instruction.type->stack == StackKind::ByRef ? move_address() : Cell::Empty;
            case Op::Load:
            case Op::LoadElement: return load(operand(0), contents, instruction.type);
            case Op::Store:
                store(operand(0), contents, operand_as(1, instruction.operand_type), Reason::StoredThroughReference);
                break;
            case Op::StoreElement:
                store(operand(0), contents, operand_as(2, instruction.operand_type), Reason::StoredInElement);
                break;
            case Op::CopyBlock: return mark_operands(mark::exposed, Reason::Reinterpreted);
            case Op::LoadField:
            case Op::StoreField:
            case Op::FieldAddress: return access_field(instruction);
            case Op::LoadStatic:
            case Op::StoreStatic: return access_static(instruction);
            case Op::StaticAddress: return Cell::Heap;
            case Op::NewArray: return graph_.cell_of(add_object(NodeKind::Object, instruction.type));
            case Op::NewObject: return construct(*instruction.method);
            case Op::Box: return box(instruction.operand_type);
            case Op::UnboxAny: return unbox(instruction.operand_type);
            // An address inside an array or a box is told apart from it only by how it is used.
            case Op::ElementAddress:
            case Op::Unbox:
            case Op::CastClass:
            case Op::IsInstance: return operand(0);
            case Op::Call:
            case Op::CallVirtual: return call(instruction);
            case Op::CallIndirect:
            case Op::MakeTypedReference: return mark_operands(mark::unknown, Reason::Pointer);
            case Op::Return:
                if (instruction.argument_count != 0) give_back(operand_as(0, signature_of(*body_.method).result));
                break;
            case Op::Throw: return mark_operands(mark::escapes, Reason::Thrown);
            case Op::TailJump: jump_away(); break;
            default: break;
        }
        return Cell::Empty;
    }

    void give_back(Cell value) {
        if (result_ == Cell::None) return mark_cell(value, mark::escapes, Reason::Returned);
        graph_.copy(result_, value, is_constant(value) ? OriginId::None : origin(Reason::Returned));
    }

    void jump_away() {
        for (uint32_t index = 0; index < body_.argument_count; ++index) {
            mark_cell(cell_of(static_cast<ir::VariableId>(index)), mark::unknown, Reason::Pointer);
        }
        give_back(Cell::Opaque);
    }

    Cell move_address() {
        const Cell address = operand(body_[body_.argument(at_, 0)].type->stack == StackKind::ByRef ? 0 : 1);
        mark_cell(address, mark::exposed, Reason::Reinterpreted);
        return address;
    }

    Cell access_field(const ir::Instruction& instruction) {
        const Field& field = *instruction.field;
        const bool stores = instruction.op == Op::StoreField;
        const Cell value = stores ? operand_as(1, field.type) : Cell::Empty;
        if (!carries_references(field.type)) return instruction.op == Op::FieldAddress ? operand(0) : Cell::Empty;
        const Cell base = operand(0);
        const TypeDef& owner = *field.def->owner;
        if (owner.missing || field.def->missing) return mark_operands(mark::unknown, Reason::MissingCode);
        // Following the text in every field would triple the work, for the sake of a few string sites.
        if (is_string(field.type) && is_string(field_of(*field.def)->type)) {
            if (instruction.op == Op::LoadField) return Cell::Inert;
            if (!stores) return either(base, Cell::Opaque);
            mark_cell(value, mark::unknown, Reason::StringInField, field.def);
        }
        const Type* base_type = body_[body_.argument(at_, 0)].type;
        const bool by_address = field.owner->is_value_type() && base_type->stack != StackKind::Struct;
        if ((owner.flags & type_flag::explicit_layout) != 0) {
            const bool is_value = field.owner->is_value_type() && !by_address;
            mark_cell(base, is_value ? mark::unknown : mark::exposed, Reason::Overlapped, field.def);
            if (is_value) return Cell::Opaque;
        }
        // Boxing turns T? into T, also in generic code, so the two must look alike.
        const bool transparent = by_address && nullable_argument(field.owner) != nullptr;
        const Key key = transparent ? contents : field.def;
        if (instruction.op == Op::LoadField) {
            if (!by_address && nullable_argument(field.owner) != nullptr) return base;
            return load(by_address && !transparent ? graph_.load(base, contents) : base, key, field.type);
        }
        if (stores) {
            if (!by_address || transparent) {
                store(base, key, value, transparent ? Reason::StoredThroughReference : Reason::StoredInField);
            } else if (!is_constant(base) || !is_constant(value)) {
                graph_.store_in_struct(base, key, value, origin(Reason::StoredInField, key));
            }
            return Cell::Empty;
        }
        if (is_constant(base) || transparent) return base;
        const Cell address = graph_.add_cell();
        graph_.address(address, base, key,
                       field.owner->is_value_type() ? NodeKind::StructFieldAddress : NodeKind::FieldAddress);
        return address;
    }

    Cache& cache_for(const FieldDef& field) {
        // A cache is read and filled close together.
        constexpr size_t max_distance = 4;
        for (size_t back = 1; back <= std::min(max_distance, caches_.size()); ++back) {
            if (caches_[caches_.size() - back].field == &field) return caches_[caches_.size() - back];
        }
        return caches_.emplace_back(&field, graph_.add_cell());
    }

    Cell access_static(const ir::Instruction& instruction) {
        const Field& field = *instruction.field;
        const bool is_cache = field.type->is_delegate() && is_delegate_cache(*field.def);
        if (instruction.op == Op::LoadStatic) {
            if (!carries_references(field.type)) return Cell::Empty;
            if (is_string(field.type) || (field.type->is_array() && is_empty_array(*field.def))) return Cell::Inert;
            return is_cache ? cache_for(*field.def).cell : Cell::Heap;
        }
        const Cell value = operand_as(0, field.type);
        mark_cell(value, mark::escapes, Reason::StoredInStatic, field.def);
        if (is_cache) {
            Cache& cache = cache_for(*field.def);
            graph_.copy(cache.cell, value);
            cache.is_filled = true;
        }
        return Cell::Empty;
    }

    Cell box(const Type* type) {
        if (type->is_reference()) return operand(0);
        const Cell value = carries_references(type) ? operand(0) : Cell::Empty;
        const Node node = add_object(NodeKind::Box, type);
        if (value != Cell::Empty) graph_.store(node, contents, value, origin(Reason::Boxed));
        return type->stack == StackKind::Unknown ? either(graph_.cell_of(node), value) : graph_.cell_of(node);
    }

    Cell unbox(const Type* type) {
        if (type->is_reference()) return operand(0);
        const Cell value = load(operand(0), contents, type);
        return type->stack == StackKind::Unknown ? either(operand(0), value) : value;
    }

    Cell either(Cell first, Cell second) {
        if (first == second || second == Cell::Empty) return first;
        const Cell cell = graph_.add_cell();
        graph_.copy(cell, first);
        graph_.copy(cell, second);
        return cell;
    }

    Cell construct_delegate(const Type* type) {
        const Node node = add_object(NodeKind::Object, type);
        const Value function = body_.argument(at_, 1);
        const Op op = body_[function].op;
        if ((op == Op::FunctionAddress || op == Op::VirtualFunctionAddress) && body_.constraint(function) == nullptr) {
            graph_[node].target = body_[function].method;
            graph_[node].target_kind = op == Op::FunctionAddress ? CallKind::Direct : CallKind::Virtual;
        }
        graph_.store(node, contents, operand(0), origin(Reason::BoundToDelegate));
        return graph_.cell_of(node);
    }

    Cell construct(const Method& constructor) {
        const Type* type = constructor.owner;
        if (type->is_array()) return graph_.cell_of(add_object(NodeKind::Object, type));
        if (type->is_delegate() && body_[at_].argument_count == 2) return construct_delegate(type);
        const bool is_struct = type->is_value_type();
        Cell receiver = Cell::Inert;
        if (!is_struct) {
            receiver = graph_.cell_of(add_object(NodeKind::Object, type));
            if (may_have_finalizer(type)) {
                const bool certain = !has_missing_ancestor(type);
                mark_cell(receiver, certain ? mark::escapes : mark::unknown,
                          certain ? Reason::Finalizable : Reason::MissingCode);
            }
        } else if (carries_references(type)) {
            receiver = graph_.cell_of(graph_.add_node(NodeKind::Storage));
        }
        CellList arguments = {receiver};
        add_call({CallKind::Direct, &constructor}, 0, arguments, nullptr);
        return is_struct ? graph_.load(receiver, contents) : receiver;
    }

    // Appends the operands from `first_parameter` on to `arguments`. `result` is null where there is none.
    Cell add_call(Call call, size_t first_parameter, CellList& arguments, const Type* result) {
        const TypeList parameters = signature_of(*call.method).parameters;
        std::optional<bool> borrows;
        for (size_t position = first_parameter; position < body_[at_].argument_count; ++position) {
            const size_t number = position - first_parameter;
            Cell cell = number < parameters.size() ? operand_as(position, parameters[number]) : operand(position);
            if (number < parameters.size() && is_constant(cell) && is_string(parameters[number])) cell = Cell::Inert;
            if (!is_constant(cell) && number < parameters.size() && points_to_plain_data(parameters[number])) {
                if (!borrows) borrows = call.kind == CallKind::Direct && only_borrows_addresses(*call.method);
                if (*borrows) cell = Cell::Inert;
            }
            arguments.push_back(cell);
        }
        const bool returns = result != nullptr && carries_references(result);
        Subject* subject = current_subject();
        if (subject == nullptr && std::ranges::all_of(arguments, [](Cell cell) { return is_constant(cell); })) {
            if (!returns) return Cell::Empty;
            if (is_string(result)) return Cell::Inert;
        }
        call.result = returns ? graph_.add_cell() : Cell::Empty;
        call.origin = origin(Reason::PassedTo, nullptr, call.method->def);
        const CallId id = solver_.add_call(call, {arguments.data(), arguments.size()});
        if (subject != nullptr && subject->node == Node::None && returns) {
            subject->call = id;
            solver_.demand(id);
            solver_.demand(CallId::None);
            solver_.keep_going_when_all_escape();
        }
        return call.result;
    }

    Cell access_array(const Method& accessor) {
        if (accessor.def->name == "Address") return operand(0);
        if (accessor.def->name == "Get") return load(operand(0), contents, accessor.owner->element);
        const Cell value = operand_as(body_[at_].argument_count - 1, accessor.owner->element);
        store(operand(0), contents, value, Reason::StoredInElement);
        return Cell::Empty;
    }

    bool arrays_agree() const {
        const Type* element = nullptr;
        for (const Value argument : body_.arguments(at_)) {
            const Type* type = body_[argument].type;
            if (type->stack < StackKind::Reference) continue;
            if (!type->is_array()) return false;
            if (element != nullptr && element != type->element &&
                !(element->is_reference() && type->element->is_reference())) {
                return false;
            }
            element = type->element;
        }
        return true;
    }

    // Concatenation returns one of its operands only when all the others are empty.
    bool concatenates_with_literal(const Method& method) const {
        return method.def->name == "Concat" && std::ranges::all_of(signature_of(method).parameters, is_string) &&
               std::ranges::any_of(body_.arguments(at_), [&](Value value) {
                   return body_[value].op == Op::String && body_[value].extra != 0;
               });
    }

    Cell call(const ir::Instruction& instruction) {
        const Method& method = *instruction.method;
        const bool has_this = signature_of(method).has_this() && instruction.argument_count != 0;
        if (method.owner->is_array() && has_this && method.def->missing) return access_array(method);
        Call call = {instruction.op == Op::CallVirtual ? CallKind::Virtual : CallKind::Direct, &method,
                     body_.constraint(at_)};
        if (call.constraint != nullptr) call.kind = CallKind::Constrained;
        call.arrays_agree = method.def->name.size() >= 4 && method.owner->is("System", "Array") && arrays_agree();
        CellList arguments;
        if (has_this) arguments.push_back(operand(0));
        if (call.kind == CallKind::Virtual && has_this) resolve_by_static_type(call);

        const std::optional<Site> site = current_subject() != nullptr ? site_of(body_, at_) : std::nullopt;
        Cell made = Cell::Empty;
        if (site && site->kind == SiteKind::Box) {
            // Of a T, only an enum is known to be boxed for a virtual method, and all enums share their methods.
            const bool is_any_enum = site->type->is_variable() && method.def->is_virtual();
            const Node hidden = is_any_enum ? add_object(NodeKind::Object, body_.universe().system_type("Enum"))
                                            : add_object(NodeKind::Box, site->type);
            graph_.store(hidden, contents, graph_.load(arguments[0], contents), origin(Reason::Boxed));
            arguments[0] = graph_.cell_of(hidden);
            call.kind = CallKind::Virtual;
        } else if (site) {
            made = graph_.cell_of(add_object(NodeKind::Object, site->type));
            if (site->kind == SiteKind::StateMachine) mark_cell(made, mark::escapes, Reason::Suspends);
        }
        if (is_string(method.owner) && concatenates_with_literal(method)) return site ? made : Cell::Inert;
        const Cell result = add_call(call, has_this ? 1 : 0, arguments, instruction.type);
        return made != Cell::Empty && instruction.type != nullptr ? either(made, result) : result;
    }

    void resolve_by_static_type(Call& call) const {
        if (!call.method->def->is_virtual()) {
            call.kind = CallKind::Direct;
            return;
        }
        const Type* receiver = body_[body_.argument(at_, 0)].type;
        if (receiver == call.method->owner || !receiver->is_reference() || receiver->def == nullptr ||
            !receiver->def->is_sealed())
            return;
        if (const Method* target = resolve_virtual(receiver, call.method)) call = {CallKind::Direct, target};
    }

    const ir::Body& body_;
    Solver& solver_;
    Graph& graph_;
    Value at_ = Value::None;
    Cell result_ = Cell::None;
    boost::container::small_vector<Cell, 512> values_;
    boost::container::small_vector<Cell, 64> variables_;
    boost::container::small_vector<Subject*, 256> subjects_;  // By instruction.
    boost::container::small_vector<Cache, 4> caches_;
};

}  // namespace

void translate_for_verdicts(const ir::Body& body, std::span<Subject> subjects, Solver& solver) {
    solver.reset(body.universe(), false, body.instructions.size());
    boost::container::small_vector<Cell, 16> arguments;
    for (uint32_t index = 0; index < body.argument_count; ++index) {
        const Type* type = body.variables[index].type;
        arguments.push_back(is_string(type) ? Cell::Inert : carries_references(type) ? Cell::Heap : Cell::Empty);
    }
    Translator(body, solver).translate({arguments.data(), arguments.size()}, Cell::None, subjects);
}

void translate_for_summary(const ir::Body& body, ArgumentStates states, Solver& solver, Boundary& boundary) {
    solver.reset(body.universe(), true, body.instructions.size());
    Graph& graph = solver.graph();
    constexpr std::array constant_cells = {Cell::Empty, Cell::Inert, Cell::Opaque, Cell::Heap};
    boost::container::small_vector<Cell, 16> arguments;
    boundary.arguments.assign(body.argument_count, Node::None);
    boundary.coarseness = 0;
    for (uint32_t index = 0; index < body.argument_count; ++index) {
        if (states[index] != ArgumentState::Tracked) {
            arguments.push_back(constant_cells[static_cast<size_t>(states[index])]);
            continue;
        }
        boundary.arguments[index] = graph.add_node(NodeKind::Symbolic);
        solver.ask_about(boundary.arguments[index]);
        arguments.push_back(graph.cell_of(boundary.arguments[index]));
    }
    boundary.result = carries_references(signature_of(*body.method).result) ? graph.add_cell() : Cell::Empty;
    if (boundary.result != Cell::Empty) solver.keep_going_when_all_escape();
    Translator(body, solver).translate({arguments.data(), arguments.size()}, boundary.result, {});
}

}  // namespace unheap::points_to
