// Finding the code that a virtual, constrained or delegate call runs.
#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "analysis/escape/solver.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap::points_to {
namespace {

constexpr size_t max_deferred_calls = 10;

using CellList = boost::container::small_vector<Cell, 8>;

// CoreCLR implements the generic interfaces of T[] with the generic methods of one class.
const Method* array_interface_method(const Type* array, const Method& method) {
    const TypeDef* helper = array->universe->find_core_type({"System", "SZArrayHelper"});
    if (helper == nullptr || array->kind != TypeKind::Vector || method.owner->arguments.size() != 1) return nullptr;
    const Method* found = find_method(helper->self, method.def->name);
    if (found == nullptr || found->def->generic_count != 1) return nullptr;
    return instantiate(*found->def, helper->self, method.owner->arguments);
}

bool may_implement(const Type* type, std::string_view name_space, std::string_view name) {
    return has_missing_ancestor(type) || std::ranges::any_of(all_interfaces(type), [&](const Type* implemented) {
               return implemented->is(name_space, name);
           });
}

bool may_be_inert(const Type* type) {
    return type->is_interface() || type->incomplete || is_string(type) || type->is("System", "Array") ||
           type->is("System.Globalization", "CultureInfo") ||
           (type->def != nullptr && type->def->name_space == "System.Text" && type->def->name.ends_with("Encoding"));
}

Reason why_unresolved(const Call& call) {
    if (call.kind == CallKind::Invoke) return Reason::UnknownDelegate;
    return call.method == nullptr ? Reason::UnknownFormatter : Reason::UnknownOverride;
}

}  // namespace

void Solver::resolve_constrained(CallId id) {
    const Call call = (*this)[id];
    const Type* type = call.constraint;
    if (type->is_variable()) return summarizing_ ? defer(id, FactId::None) : give_up(id, Reason::UnknownOverride);
    const bool is_static = call.method->def->is_static();
    if (!is_static && call.argument_count == 0) return;
    if (!is_static && type->is_reference()) {
        const Cell receiver = graph_.load(argument(call, 0), contents);
        return call_target(id, Node::None, {CallKind::Virtual, call.method}, receiver);
    }
    const Method* target = call.method->def->is_virtual() ? resolve_virtual(type, call.method) : call.method;
    if (target == nullptr || type->stack == StackKind::Unknown) return give_up(id, Reason::UnknownOverride);
    Cell receiver = call.argument_count != 0 ? argument(call, 0) : Cell::Empty;
    if (!is_static && !target->owner->is_value_type()) {
        const Node box = add_fresh_object(id, NodeKind::Box, type);
        graph_.store(box, contents, graph_.load(receiver, contents), origin_at(call, Reason::Boxed));
        receiver = graph_.cell_of(box);
    }
    call_target(id, Node::None, {CallKind::Direct, target},
                call.argument_count != 0 ? std::optional(receiver) : std::nullopt);
}

void Solver::dispatch(CallId id, FactId receiver) {
    const Call call = (*this)[id];
    const Node node = graph_[receiver].node;
    const NodeData& data = graph_[node];
    const Reason unseen = why_unresolved(call);
    switch (data.kind) {
        case NodeKind::Lazy: demand(data.call); break;
        case NodeKind::Inert:
            if (call.kind == CallKind::Format || call.kind == CallKind::Provider) break;
            if (call.method->owner->primitive == ElementType::Object || converts_text(*call.method)) {
                return graph_.add(call.result, Node::Inert);
            }
            if (!may_be_inert(call.method->owner)) break;
            [[fallthrough]];
        case NodeKind::Heap:
        case NodeKind::Opaque: give_up(id, unseen, 1); break;
        case NodeKind::Symbolic:
            if ((data.marks & (mark::escapes | mark::unknown)) != 0) return give_up(id, unseen, 1);
            defer(id, receiver);
            break;
        case NodeKind::Object:
        case NodeKind::Outside:
        case NodeKind::Box: {
            const Cell alone = graph_.add_cell();
            graph_.add(alone, node, receiver);
            dispatch_on_object(id, node, alone);
            break;
        }
        // No object: it is here because one node stands for several things.
        default: break;
    }
}

void Solver::give_up_on_receiver(CallId id, Cell receiver) {
    const Reason reason = why_unresolved((*this)[id]);
    graph_.mark(receiver, mark::unknown, origin_at((*this)[id], reason));
    give_up(id, reason, 1);
}

void Solver::dispatch_on_object(CallId id, Node object, Cell receiver) {
    const Call call = (*this)[id];
    const NodeData data = graph_[object];
    const auto unresolved = [&] { give_up_on_receiver(id, receiver); };
    if (data.type == nullptr || call.kind == CallKind::Provider) return unresolved();
    // Boxing a T that is a class gives the object itself, which is in the same cell.
    if (data.kind == NodeKind::Box && data.type->is_reference()) return;
    if (call.kind == CallKind::Invoke) {
        if (data.target != nullptr) return invoke(id, object);
        if (data.type->is_delegate()) unresolved();
        return;
    }
    if (data.type->is_variable()) {
        if (call.kind == CallKind::Format) return unresolved();
        return call_target(id, object, {CallKind::Constrained, call.method, data.type}, receiver);
    }
    if (call.kind == CallKind::Format) return format(id, object, receiver);
    const Type* exact = nullable_argument(data.type) != nullptr ? nullable_argument(data.type) : data.type;
    if (is_instance_of(exact, call.method->owner) == Answer::No) {
        // A cast on the way fails for this object, unless the object decides for itself, or the cast was an unsafe
        // one. The framework makes those only after testing the type.
        const bool decides = call.method->owner->is_interface() &&
                             may_implement(exact, "System.Runtime.InteropServices", "IDynamicInterfaceCastable");
        const bool is_trusted = is_framework(*graph_[call.origin].step.method->owner);
        if (((data.marks & mark::exposed) != 0 && !is_trusted) || decides) unresolved();
        return;
    }
    const Method* target = resolve_virtual(exact, call.method);
    if (target == nullptr && exact->is_array()) target = array_interface_method(exact, *call.method);
    if (target == nullptr) return unresolved();
    call_target(id, object, {CallKind::Direct, target}, receiver);
}

void Solver::invoke(CallId id, Node delegate) {
    const Method& target = *graph_[delegate].target;
    const Call inner = {graph_[delegate].target_kind, &target};
    const Signature& signature = signature_of(target);
    const size_t expected = signature.parameters.size() + (signature.has_this() ? 1 : 0);
    const size_t given = (*this)[id].argument_count;
    if (expected == given) {
        call_target(id, delegate, inner, graph_.load(graph_.cell_of(delegate), contents));
    } else if (expected + 1 == given) {
        call_target(id, delegate, inner, std::nullopt);
    }
}

void Solver::format(CallId id, Node object, Cell receiver) {
    const Type* type = graph_[object].type;
    const bool is_plain = is_string(type) || type->is_enum() ||
                          (type->is_value_type() && is_framework(*type->def) && !carries_references(type));
    if (is_plain) return graph_.copy((*this)[id].result, type->is_reference() ? receiver : Cell::Inert);
    const Method* to_string = find_method(universe_->primitive(ElementType::Object), "ToString");
    if (to_string == nullptr || may_implement(type, "System", "IFormattable")) return give_up_on_receiver(id, receiver);
    call_target(id, object, {CallKind::Virtual, to_string}, receiver);
}

// `receiver` takes the place of the first argument; without one, that argument is dropped.
void Solver::call_target(CallId id, Node object, Call target, std::optional<Cell> receiver) {
    const Call call = (*this)[id];
    CellList arguments;
    if (receiver) arguments.push_back(*receiver);
    for (size_t position = 1; position < call.argument_count; ++position) arguments.push_back(argument(call, position));
    target.origin = origin_at({.method = target.method, .origin = call.origin}, Reason::PassedTo);
    if (object == Node::None || call.generation == 0 || target.kind != CallKind::Direct) {
        target.result = call.result;
        const CallId added = add_call_within(id, target, {arguments.data(), arguments.size()});
        if (call.demanded) demand(added);
        return;
    }
    const auto [entry, is_new] = dispatched_.try_emplace({object, target.method}, CallId::None);
    if (is_new || (*this)[entry->second].argument_count != arguments.size()) {
        CellList joined(arguments.size());
        std::ranges::generate(joined, [&] { return graph_.add_cell(); });
        target.result = carries_references(signature_of(*target.method).result) ? graph_.add_cell() : Cell::Empty;
        entry->second = add_call_within(id, target, {joined.data(), joined.size()});
    }
    const Call shared = (*this)[entry->second];
    for (size_t position = 0; position < arguments.size(); ++position) {
        graph_.copy(argument(shared, position), arguments[position]);
    }
    graph_.copy(call.result, shared.result);
    if (call.demanded) demand(entry->second);
}

void Solver::defer(CallId id, FactId receiver) {
    const Call call = (*this)[id];
    const Node node = receiver != FactId::None ? graph_[receiver].node : Node::None;
    auto same = std::ranges::find_if(deferred_, [&](const DeferredCall& deferred) {
        const Call& other = (*this)[deferred.call];
        return deferred.receiver == node && other.kind == call.kind && other.method == call.method &&
               other.constraint == call.constraint && other.argument_count == call.argument_count;
    });
    if (same == deferred_.end()) {
        if (deferred_.size() == max_deferred_calls) {
            if (node == Node::None) return give_up(id, Reason::TooComplex);
            graph_.mark(node, mark::unknown, {receiver, origin_at(call, Reason::TooComplex)});
            return give_up(id, Reason::TooComplex, 1);
        }
        CellList joined(call.argument_count);
        for (Cell& cell : joined) {
            cell = graph_.add_cell();
            graph_.mark(cell, mark::shared, OriginId::None);
        }
        const Node result = graph_.add_node(NodeKind::Symbolic);
        const Call collector = {call.kind, call.method, call.constraint, graph_.add_cell(), call.origin};
        graph_.add(collector.result, result);
        same = deferred_.insert(same, {record_call(collector, {joined.data(), joined.size()}), node, result});
    }
    const Call collector = (*this)[same->call];
    for (size_t position = 0; position < call.argument_count; ++position) {
        if (position == 0 && node != Node::None) {
            graph_.add(argument(collector, 0), node, receiver);
        } else {
            graph_.copy(argument(collector, position), argument(call, position));
        }
    }
    graph_.copy(call.result, collector.result);
}

bool Solver::give_up_deferred_calls(bool all) {
    bool any = false;
    for (const DeferredCall& deferred : deferred_) {
        const Call& call = (*this)[deferred.call];
        const bool out_of_sight =
            deferred.receiver != Node::None && (graph_[deferred.receiver].marks & (mark::escapes | mark::unknown)) != 0;
        if (call.given_up || !(all || out_of_sight)) continue;
        const Reason reason = out_of_sight ? why_unresolved(call) : Reason::TooComplex;
        graph_.mark(deferred.result, mark::unknown, {.origin = origin_at(call, reason)});
        give_up(deferred.call, reason);
        any = true;
    }
    return any;
}

}  // namespace unheap::points_to
