// Adding what a callee does to its caller's graph, from the callee's summary or from its declared model.
#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "analysis/escape/solver.h"
#include "types/universe.h"

namespace unheap::points_to {
namespace {

struct TypedArgument {
    Cell cell;
    const Type* type;
};
using TypedArguments = boost::container::small_vector<TypedArgument, 6>;

// Those whose declared type can hold a reference, so that positions do not depend on generic arguments.
TypedArguments reference_arguments(const Solver& solver, const Call& call) {
    const Signature& signature = signature_of(*call.method);
    const TypeList declared = signature_of(call.method->def->self).parameters;
    // The constructors of String are called without a receiver.
    const size_t receivers = call.argument_count - std::min<size_t>(call.argument_count, declared.size());
    TypedArguments arguments;
    if (receivers != 0) arguments.push_back({solver.argument(call, 0), this_type(*call.method)});
    for (size_t position = receivers; position < call.argument_count; ++position) {
        if (!carries_references(declared[position - receivers])) continue;
        arguments.push_back({solver.argument(call, position), signature.parameters[position - receivers]});
    }
    return arguments;
}

enum class TextRole : uint8_t { Copied, Text, Texts, Formatted, AllFormatted, Provider, Other };

TextRole text_role_of(const Type* type) {
    if (type->primitive == ElementType::String) return TextRole::Text;
    if (type->primitive == ElementType::Object) return TextRole::Formatted;
    if (points_to_plain_data(type) || type->is("System.Text", "StringBuilder")) return TextRole::Copied;
    if (type->is("System", "IFormatProvider") || type->is("System.Globalization", "CultureInfo")) {
        return TextRole::Provider;
    }
    const Type* element = type->kind == TypeKind::Vector ? type->element : span_element(type);
    if (element == nullptr) return TextRole::Other;
    if (element->primitive == ElementType::String) return TextRole::Texts;
    if (element->primitive == ElementType::Object) return TextRole::AllFormatted;
    return carries_references(element) ? TextRole::Other : TextRole::Copied;
}

// The field in which a span points to its elements; null for the portable spans of older frameworks.
Key span_pointer_field(const Type* span) {
    const Field* field = find_field(span, "_reference");
    return field != nullptr ? field->def : nullptr;
}

// The compiler's own buffers for collection expressions and `params` spans: nothing reads their one field by name.
bool is_generated_inline_array(const Type* type) {
    return type->def != nullptr && (type->def->name.starts_with("<>y__InlineArray") ||
                                    (type->def->name.starts_with("InlineArray") && is_framework(*type->def)));
}

bool keeps_shape(const Method& method, const MethodDef& caller) {
    const TypeList types = method.arguments;
    if (method.def->name == "GetArrayDataReference") return types.size() == 1;
    // The framework casts to an array type only what it knows to be one.
    if (types.size() == 1) return types[0]->is_array() && is_framework(*caller.owner);
    if (types.size() != 2) return false;
    return types[0] == types[1] || is_generated_inline_array(types[0]) ||
           (!carries_references(types[0]) && !carries_references(types[1]));
}

}  // namespace

Node Solver::add_fresh_object(CallId id, NodeKind kind, const Type* type) {
    const Node node = graph_.add_node(kind, type);
    graph_[node].call = (*this)[id].first;
    return node;
}

void Solver::apply_summary(CallId id, const Summary& summary) {
    if (!summary.known) {
        call_at(id).settled = true;
        return give_up(id, summary.reason);
    }
    const Call call = (*this)[id];
    if (call.argument_count > ArgumentStates::capacity) give_up(id, Reason::TooComplex, ArgumentStates::capacity);
    if (summary.effects.empty()) return;
    boost::container::small_vector<Cell, 32> slots = {Cell::Empty, Cell::Heap, Cell::Opaque, Cell::Inert, call.result};
    for (size_t position = 0; position < call.argument_count; ++position) slots.push_back(argument(call, position));
    while (slots.size() < summary.slot_count) slots.push_back(graph_.add_cell());
    for (const Effect& effect : summary.effects) apply_effect(id, effect, {slots.data(), slots.size()});
}

void Solver::apply_effect(CallId id, const Effect& effect, std::span<const Cell> slots) {
    const Cell target = slots[effect.target], source = slots[effect.source];
    const Substitution generics = (*this)[id].method->substitution();
    const auto origin_with = [&](Trail inside) {
        Origin origin = graph_[(*this)[id].origin];
        origin.step.inside = inside;
        return graph_.add_origin(origin.step, origin.outer);
    };
    const auto origin = [&] { return effect.trail.count != 0 ? origin_with(effect.trail) : (*this)[id].origin; };
    const Type* type = effect.type != nullptr ? substitute(effect.type, generics) : nullptr;
    const Method* method = effect.method != nullptr ? substitute(effect.method, generics) : nullptr;
    switch (effect.kind) {
        case Effect::Kind::New: {
            const Node node = add_fresh_object(id, effect.node, type);
            graph_[node].target = method;
            graph_[node].target_kind = effect.call;
            graph_.add(target, node);
            break;
        }
        case Effect::Kind::Copy: graph_.copy(target, source, origin()); break;
        case Effect::Kind::Load: graph_.load(target, source, effect.key); break;
        case Effect::Kind::Store: graph_.store(target, effect.key, source, origin()); break;
        case Effect::Kind::Address: graph_.address(target, source, effect.key, effect.node); break;
        case Effect::Kind::Mark: graph_.mark(source, effect.marks, origin()); break;
        case Effect::Kind::Call: {
            // The last step of the trail is the deferred call itself, and those before it lead there.
            const OriginId outer = origin_with({effect.trail.steps, effect.trail.count - 1});
            const OriginId own = graph_.add_origin(effect.trail.steps[effect.trail.count - 1], outer);
            add_call_within(id, {effect.call, method, type, target, own},
                            slots.subspan(effect.source, effect.argument_count));
            break;
        }
    }
}

void Solver::add_formatting(CallId id, Cell provider, Cell values, Cell result) {
    const OriginId origin = (*this)[id].origin;
    add_call_within(id, {.kind = CallKind::Format, .result = result, .origin = origin}, std::array{values});
    if (provider == Cell::Empty || provider == Cell::Inert) return;
    add_call_within(id, {.kind = CallKind::Provider, .origin = origin}, std::array{provider, values});
}

bool Solver::apply_text_model(CallId id) {
    const Call call = (*this)[id];
    const TypedArguments arguments = reference_arguments(*this, call);
    const Type* result = signature_of(*call.method).result;
    const bool returns_builder = result->is("System.Text", "StringBuilder");
    const bool returns_array = result->kind == TypeKind::Vector;
    if (carries_references(result) && result->primitive != ElementType::String && !returns_builder && !returns_array) {
        return false;
    }
    const bool followable = std::ranges::all_of(arguments, [](const TypedArgument& each) {
        const TextRole role = text_role_of(each.type);
        const bool has_elements = role == TextRole::Texts || role == TextRole::AllFormatted;
        return role != TextRole::Other &&
               (!has_elements || each.type->is_array() || span_pointer_field(each.type) != nullptr);
    });
    if (!followable) return false;

    // A method that has nothing to change may return the very string that it was given.
    const Cell same_text = returns_builder ? Cell::Empty : returns_array ? graph_.add_cell() : call.result;
    const Cell values = graph_.add_cell();
    Cell provider = Cell::Empty;
    bool formats = false;
    for (const auto& [cell, type] : arguments) {
        const TextRole role = text_role_of(type);
        if (role == TextRole::Provider) provider = cell;
        if (role == TextRole::Provider || role == TextRole::Copied) continue;
        Cell source = cell;
        if (role == TextRole::Texts || role == TextRole::AllFormatted) {
            source = graph_.load(type->is_array() ? cell : graph_.load(cell, span_pointer_field(type)), contents);
        }
        const bool is_text = role == TextRole::Text || role == TextRole::Texts;
        graph_.copy(is_text ? same_text : values, source, call.origin);
        formats = formats || !is_text;
    }
    if (formats) add_formatting(id, provider, values, same_text);
    if (!is_constant(provider)) graph_.mark(provider, mark::unknown, origin_at(call, Reason::UnknownFormatter));
    graph_.add(same_text, Node::Inert);
    if (returns_builder && !arguments.empty()) graph_.copy(call.result, arguments[0].cell);
    if (returns_array) {
        const Node array = add_fresh_object(id, NodeKind::Object, result);
        if (carries_references(result->element)) graph_.store(array, contents, same_text, call.origin);
        graph_.add(call.result, array);
    }
    return true;
}

bool Solver::apply_interpolation_model(CallId id) {
    const TypedArguments arguments = reference_arguments(*this, (*this)[id]);
    const Field* provider = find_field((*this)[id].method->owner, "_provider");
    if (arguments.size() < 2 || provider == nullptr) return false;
    const auto [value, type] = arguments[1];
    if (!carries_references(type) || points_to_plain_data(type)) return true;
    if (!type->is_reference()) return false;
    add_formatting(id, graph_.load(graph_.load(arguments[0].cell, contents), provider->def), value, Cell::Empty);
    return true;
}

void Solver::apply_reinterpreting_model(CallId id) {
    const Call call = (*this)[id];
    const Cell address = call.argument_count != 0 ? argument(call, 0) : Cell::Empty;
    graph_.copy(call.result, address, call.origin);
    if (keeps_shape(*call.method, *graph_[call.origin].step.method)) return;
    graph_.mark(address, mark::exposed, origin_at(call, Reason::Reinterpreted));
    // Memory that was declared to hold no reference is not in the graph.
    const TypeList types = call.method->arguments;
    if (types.size() == 2 && carries_references(types[1])) graph_.add(call.result, Node::Opaque);
}

bool Solver::apply_model(CallId id, Model model) {
    if (model == Model::None) return false;
    if (model == Model::Text) return apply_text_model(id);
    if (model == Model::Interpolates) return apply_interpolation_model(id);
    const Call call = (*this)[id];
    const TypedArguments arguments = reference_arguments(*this, call);
    // Overloads that take a raw pointer in the place of a byref have no such argument.
    const Cell first = !arguments.empty() ? arguments[0].cell : Cell::Opaque;
    const Cell second = arguments.size() > 1 ? arguments[1].cell : Cell::Empty;
    const auto mark_all = [&](uint8_t marks, Reason reason) {
        const OriginId origin = origin_at(call, reason);
        for (const auto& [cell, type] : arguments) {
            const bool is_memory = type->kind == TypeKind::ByRef || type->is_array() || type == call.method->owner ||
                                   call.method->owner->is("System", "ValueType");
            graph_.mark(cell, marks == mark::exposed && !is_memory ? mark::unknown : marks, origin);
        }
        graph_.add(call.result, marks == mark::escapes ? Node::Heap : Node::Opaque);
    };
    const auto stored = [&](Reason reason) {
        const Step step = graph_[call.origin].step;
        return graph_.add_origin({step.method, step.offset, reason}, call.origin);
    };
    switch (model) {
        case Model::Reads:
            graph_.add(call.result, signature_of(*call.method).result->primitive == ElementType::String ? Node::Inert
                                                                                                        : Node::Opaque);
            // Object.Equals(a, b) calls a.Equals(b).
            return !(call.method->is("System", "Object", "Equals") && call.method->def->is_static());
        case Model::ReturnsInert: graph_.add(call.result, Node::Inert); break;
        case Model::ReturnsEither:
            if (arguments.size() != 2) {
                give_up(id, Reason::NoBody);
                break;
            }
            graph_.copy(call.result, second, call.origin);
            [[fallthrough]];
        case Model::ReturnsFirst: graph_.copy(call.result, first, call.origin); break;
        case Model::ReturnsFresh:
            graph_.add(call.result, add_fresh_object(id, NodeKind::Object, signature_of(*call.method).result));
            break;
        case Model::Offsets:
            graph_.copy(call.result, first);
            if (!arguments.empty() && !points_to_plain_data(arguments[0].type)) {
                graph_.mark(first, mark::offset, origin_at(call, Reason::Reinterpreted));
            }
            break;
        case Model::Reinterprets: apply_reinterpreting_model(id); break;
        case Model::Exchanges:
            graph_.store(first, contents, second, stored(Reason::StoredThroughReference));
            [[fallthrough]];
        case Model::Loads: graph_.load(call.result, first, contents); break;
        case Model::CopiesToSecond:
            // Between arrays of structs and of objects, the runtime boxes and unboxes.
            if (!call.arrays_agree) return apply_model(id, Model::Scans);
            graph_.store(second, contents, graph_.load(first, contents), stored(Reason::StoredInElement));
            break;
        case Model::CopiesToFirst:
            if (arguments.size() != 2 || points_to_plain_data(arguments[0].type)) break;
            for (const Cell run : {first, second})
                graph_.mark(run, mark::offset, origin_at(call, Reason::Reinterpreted));
            graph_.store(first, contents, graph_.load(second, contents), stored(Reason::StoredThroughReference));
            break;
        case Model::MakesSpan: {
            const Key pointer = span_pointer_field(signature_of(*call.method).result);
            if (pointer == nullptr || call.method->arguments.empty() ||
                !is_generated_inline_array(call.method->arguments[0]))
                return false;
            const Node span = graph_.add_node(NodeKind::StructValue);
            graph_.store(span, pointer, first, call.origin);
            graph_.add(call.result, span);
            break;
        }
        case Model::ClonesArray: {
            const Node clone = add_fresh_object(id, NodeKind::Object, nullptr);
            graph_.store(clone, contents, graph_.load(first, contents), call.origin);
            graph_.add(call.result, clone);
            break;
        }
        case Model::Scans:
            if (signature_of(*call.method).result->kind == TypeKind::ByRef) return apply_model(id, Model::Hides);
            mark_all(mark::exposed, Reason::Reinterpreted);
            break;
        case Model::Keeps: mark_all(mark::escapes, Reason::KeptByRuntime); break;
        default: give_up(id, Reason::NoBody);
    }
    return true;
}

}  // namespace unheap::points_to
