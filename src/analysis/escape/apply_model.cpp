// What each declared model adds to the caller's graph.
#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "analysis/escape/solver.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap::points_to {
namespace {

struct TypedArgument {
    Cell cell;
    const Type* type;
    const Type* declared;  // Before generic arguments were put in.
};
using TypedArguments = boost::container::small_vector<TypedArgument, 6>;

// Those whose declared type can hold a reference, so that positions do not depend on generic arguments.
TypedArguments reference_arguments(const Solver& solver, const Call& call) {
    const Signature& signature = signature_of(*call.method);
    const TypeList declared = signature_of(call.method->def->self).parameters;
    // The constructors of String are called without a receiver.
    const size_t receivers = call.argument_count - std::min<size_t>(call.argument_count, declared.size());
    TypedArguments arguments;
    if (receivers != 0) arguments.push_back({solver.argument(call, 0), this_type(*call.method), call.method->owner});
    for (size_t position = receivers; position < call.argument_count; ++position) {
        const size_t number = position - receivers;
        if (!carries_references(declared[number])) continue;
        arguments.push_back({solver.argument(call, position), signature.parameters[number], declared[number]});
    }
    return arguments;
}

enum class TextRole : uint8_t { Copied, Text, Texts, Formatted, AllFormatted, Provider, Other };

TextRole text_role_of(const Type* type) {
    if (is_string(type)) return TextRole::Text;
    if (type->primitive == ElementType::Object) return TextRole::Formatted;
    if (points_to_plain_data(type) || type->is("System.Text", "StringBuilder")) return TextRole::Copied;
    if (type->is("System", "IFormatProvider") || type->is("System.Globalization", "CultureInfo")) {
        return TextRole::Provider;
    }
    const Type* element = type->kind == TypeKind::Vector ? type->element : span_element(type);
    if (element == nullptr) return TextRole::Other;
    if (is_string(element)) return TextRole::Texts;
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

bool is_inline_array_of(const Type* array, const Type* element) {
    if (is_generated_inline_array(array)) return true;
    if (!is_declared_inline_array(array)) return false;
    const Layout& layout = layout_of(array);
    return layout.known() && layout.fields.size() == 1 && layout.fields[0].type == element;
}

bool keeps_shape(const Method& cast, const MethodDef& caller) {
    const TypeList types = cast.arguments;
    if (cast.def->name == "GetArrayDataReference") return types.size() == 1;
    // The framework casts to an array type only what it knows to be one.
    if (types.size() == 1) return types[0]->is_array() && is_framework(*caller.owner);
    if (types.size() != 2) return false;
    return types[0] == types[1] || is_inline_array_of(types[0], types[1]) ||
           (!carries_references(types[0]) && !carries_references(types[1]));
}

// Each function that returns a bool returns false, and adds nothing, for an overload that its model does not fit.
class ModelledCall {
public:
    ModelledCall(Solver& solver, CallId id)
        : solver_(solver),
          graph_(solver.graph()),
          id_(id),
          call_(solver[id]),
          method_(*call_.method),
          result_type_(signature_of(method_).result),
          arguments_(reference_arguments(solver, call_)),
          // Overloads that take a raw pointer in the place of a byref have no such argument.
          first_(!arguments_.empty() ? arguments_[0].cell : Cell::Opaque),
          second_(arguments_.size() > 1 ? arguments_[1].cell : Cell::Empty) {}

    bool apply(Model model) {
        switch (model) {
            case Model::None: return false;
            case Model::Reads: return read();
            case Model::ReturnsInert: graph_.add(call_.result, Node::Inert); break;
            case Model::ReturnsFirst: graph_.copy(call_.result, first_, call_.origin); break;
            case Model::ReturnsEither: return_either(); break;
            case Model::ReturnsFresh: return_fresh(result_type_, Cell::Empty); break;
            case Model::Completes: return complete_task();
            case Model::Offsets: offset(); break;
            case Model::Reinterprets: reinterpret(); break;
            case Model::CastsValue: cast_value(); break;
            case Model::Loads: graph_.load(call_.result, first_, contents); break;
            case Model::Exchanges: exchange(); break;
            case Model::Fills: fill(); break;
            case Model::CopiesToSecond: copy_between_arrays(); break;
            case Model::CopiesToFirst: copy_between_addresses(); break;
            case Model::ClonesArray: return_fresh(nullptr, graph_.load(first_, contents)); break;
            case Model::MakesSpan: return make_span();
            case Model::Scans: scan(); break;
            case Model::Compares: return compare();
            case Model::Text: return handle_text();
            case Model::Interpolates: return interpolate();
            case Model::Keeps: keep(); break;
            case Model::Hides: hide(); break;
        }
        return true;
    }

private:
    OriginId because(Reason reason) { return solver_.origin_at(call_, reason); }

    // A step that follows "passed to".
    OriginId then(Reason reason, const FieldDef* field = nullptr) {
        const Step step = graph_[call_.origin].step;
        return graph_.add_origin({step.method, step.offset, reason, field}, call_.origin);
    }

    void hide() { solver_.give_up(id_, Reason::NoBody); }

    bool read() {
        graph_.add(call_.result, is_string(result_type_) ? Node::Inert : Node::Opaque);
        return true;
    }

    void return_either() {
        if (arguments_.size() != 2) return hide();
        for (const Cell cell : {first_, second_}) graph_.copy(call_.result, cell, call_.origin);
    }

    void return_fresh(const Type* array, Cell elements) {
        const Node node = solver_.add_fresh_object(id_, NodeKind::Object, array);
        graph_.store(node, contents, elements, then(Reason::StoredInElement));
        graph_.add(call_.result, node);
    }

    bool complete_task() {
        const Field* value = find_field(result_type_, "m_result");
        if (value == nullptr) return false;
        const Node task = solver_.add_fresh_object(id_, NodeKind::Object, result_type_);
        graph_.store(task, value->def, first_, then(Reason::StoredInField, value->def));
        graph_.add(call_.result, task);
        // The tasks for null and for small numbers are cached.
        graph_.add(call_.result, Node::Heap);
        return true;
    }

    void offset() {
        graph_.copy(call_.result, first_);
        if (!arguments_.empty() && !points_to_plain_data(arguments_[0].type)) {
            graph_.mark(first_, mark::offset, because(Reason::Reinterpreted));
        }
    }

    void reinterpret() {
        graph_.copy(call_.result, first_, call_.origin);
        if (keeps_shape(method_, *graph_[call_.origin].step.method)) return;
        graph_.mark(first_, mark::exposed, because(Reason::Reinterpreted));
        // Memory that was declared to hold no reference is not in the graph.
        if (method_.arguments.size() == 2 && carries_references(method_.arguments[1])) {
            graph_.add(call_.result, Node::Opaque);
        }
    }

    // Only the cast from one span to another is followed.
    void cast_value() {
        const bool between_spans = arguments_.size() == 1 && span_element(result_type_) != nullptr &&
                                   arguments_[0].type->def == result_type_->def;
        const Key pointer = between_spans ? span_pointer_field(result_type_) : nullptr;
        if (pointer == nullptr) return solver_.give_up(id_, Reason::Reinterpreted);
        graph_.copy(call_.result, first_, call_.origin);
        graph_.mark(graph_.load(first_, pointer), mark::exposed, because(Reason::Reinterpreted));
    }

    void exchange() {
        graph_.store(first_, contents, second_, then(Reason::StoredThroughReference));
        graph_.load(call_.result, first_, contents);
    }

    void fill() {
        offset();
        graph_.store(first_, contents, second_, then(Reason::StoredInElement));
    }

    bool compare() {
        if (std::ranges::any_of(arguments_, [](const TypedArgument& each) { return each.type->is_delegate(); }))
            return false;
        scan();
        return true;
    }

    void copy_between_arrays() {
        // Between arrays of structs and of objects, the runtime boxes and unboxes.
        if (!call_.arrays_agree) return scan();
        graph_.store(second_, contents, graph_.load(first_, contents), then(Reason::StoredInElement));
    }

    void copy_between_addresses() {
        if (arguments_.size() != 2 || points_to_plain_data(arguments_[0].type)) return;
        for (const Cell run : {first_, second_}) graph_.mark(run, mark::offset, because(Reason::Reinterpreted));
        graph_.store(first_, contents, graph_.load(second_, contents), then(Reason::StoredThroughReference));
    }

    bool make_span() {
        const Key pointer = span_element(result_type_) != nullptr ? span_pointer_field(result_type_) : nullptr;
        if (pointer == nullptr || method_.arguments.empty()) return false;
        if (!is_inline_array_of(method_.arguments[0], span_element(result_type_))) return false;
        const Node span = graph_.add_node(NodeKind::StructValue);
        graph_.store(span, pointer, first_, call_.origin);
        graph_.add(call_.result, span);
        return true;
    }

    void scan() {
        if (result_type_->kind == TypeKind::ByRef) return hide();
        const OriginId origin = because(Reason::Reinterpreted);
        for (const TypedArgument& argument : arguments_) {
            // A T that happens to be an array is a value, which a comparer gets to see, or which is written somewhere.
            const Type* type = argument.declared;
            const bool is_memory = type->kind == TypeKind::ByRef || type->is_array() || type == method_.owner ||
                                   method_.owner->is("System", "ValueType");
            graph_.mark(argument.cell, is_memory ? mark::exposed : mark::unknown, origin);
        }
        graph_.add(call_.result, Node::Opaque);
    }

    void keep() {
        const OriginId origin = because(Reason::KeptByRuntime);
        for (const TypedArgument& argument : arguments_) graph_.mark(argument.cell, mark::escapes, origin);
        graph_.add(call_.result, Node::Heap);
    }

    void format(Cell values, Cell provider, Cell texts) {
        solver_.add_call_within(id_, {.kind = CallKind::Format, .result = texts, .origin = call_.origin},
                                std::array{values});
        if (provider == Cell::Empty || provider == Cell::Inert) return;
        solver_.add_call_within(id_, {.kind = CallKind::Provider, .origin = call_.origin},
                                std::array{provider, values});
    }

    static bool fits_text_model(const TypedArgument& argument) {
        const TextRole role = text_role_of(argument.type);
        if (role != TextRole::Texts && role != TextRole::AllFormatted) return role != TextRole::Other;
        return argument.type->is_array() || span_pointer_field(argument.type) != nullptr;
    }

    Cell elements_of(const TypedArgument& sequence) {
        const bool is_span = !sequence.type->is_array();
        return graph_.load(is_span ? graph_.load(sequence.cell, span_pointer_field(sequence.type)) : sequence.cell,
                           contents);
    }

    bool handle_text() {
        const bool returns_builder = result_type_->is("System.Text", "StringBuilder");
        const bool returns_array = result_type_->kind == TypeKind::Vector;
        const bool result_fits =
            returns_builder || returns_array || is_string(result_type_) || !carries_references(result_type_);
        if (!result_fits || !std::ranges::all_of(arguments_, fits_text_model)) return false;

        // A method that has nothing to change may return the very string that it was given.
        const Cell texts = returns_builder ? Cell::Empty : returns_array ? graph_.add_cell() : call_.result;
        const Cell values = graph_.add_cell();
        Cell provider = Cell::Empty;
        for (const TypedArgument& argument : arguments_) {
            switch (text_role_of(argument.type)) {
                case TextRole::Text: graph_.copy(texts, argument.cell, call_.origin); break;
                case TextRole::Texts: graph_.copy(texts, elements_of(argument), call_.origin); break;
                case TextRole::Formatted: graph_.copy(values, argument.cell, call_.origin); break;
                case TextRole::AllFormatted: graph_.copy(values, elements_of(argument), call_.origin); break;
                case TextRole::Provider: provider = argument.cell; break;
                default: break;
            }
        }
        format(values, provider, texts);
        if (!is_constant(provider)) graph_.mark(provider, mark::unknown, because(Reason::UnknownFormatter));
        graph_.add(texts, Node::Inert);
        if (returns_builder) graph_.copy(call_.result, first_);
        if (returns_array) return_fresh(result_type_, carries_references(result_type_->element) ? texts : Cell::Empty);
        return true;
    }

    bool interpolate() {
        const Field* provider = find_field(method_.owner, "_provider");
        if (arguments_.size() < 2 || provider == nullptr) return false;
        const Type* type = arguments_[1].type;
        if (!carries_references(type) || points_to_plain_data(type)) return true;
        if (!type->is_reference()) return false;
        format(second_, graph_.load(graph_.load(first_, contents), provider->def), Cell::Empty);
        return true;
    }

    Solver& solver_;
    Graph& graph_;
    const CallId id_;
    const Call call_;
    const Method& method_;
    const Type* const result_type_;
    const TypedArguments arguments_;
    const Cell first_, second_;
};

}  // namespace

bool apply_model(Solver& solver, CallId call, Model model) {
    return model != Model::None && ModelledCall(solver, call).apply(model);
}

}  // namespace unheap::points_to
