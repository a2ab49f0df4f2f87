#include "transform/collections/sources.h"

#include <algorithm>

#include "semantics/call_targets.h"
#include "semantics/interception.h"
#include "semantics/object_traits.h"
#include "semantics/subtypes.h"
#include "transform/collections/members.h"
#include "transform/strings/text_calls.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap::transform::collections {
namespace {

using namespace ir;

constexpr unsigned max_copies_followed = 8;

// Looks through the variables that only ever get one value.
Value first_holder_of(const Body& body, const Uses& uses, Value value) {
    for (unsigned step = 0; step < max_copies_followed && body[value].op == Op::LoadVariable; ++step) {
        const Value only = uses.only_value_of(body, body[value].variable);
        if (only == Value::None) break;
        value = only;
    }
    return value;
}

const Type* type_behind(const Instruction& it) { return it.op == Op::Box ? it.operand_type : it.type; }

// Whether no object of this static type can implement the interface, even after the assembly's dependencies are
// replaced.
bool surely_lacks(const Type* type, std::string_view name_space, std::string_view name) {
    const std::vector<const Type*> exact_types = exact_types_of(type);
    const auto is_it = [&](const Type* implemented) { return implemented->is(name_space, name); };
    return !exact_types.empty() && std::ranges::all_of(exact_types, [&](const Type* exact) {
        return has_lasting_shape(*exact->def) && !has_missing_ancestor(exact) && !may_intercept_casts(exact) &&
               std::ranges::none_of(all_interfaces(exact), is_it);
    });
}

// Whether an input derives from one of the framework's collections, and may give it a CopyTo of its own.
bool has_subclass_that_copies(const TypeDef& collection) {
    const auto implements_again = [](const TypeDef* subclass) {
        return std::ranges::any_of(declared_interfaces(subclass->self), [](const Type* implemented) {
            return implemented->is("System.Collections.Generic", "ICollection`1");
        });
    };
    return std::ranges::any_of(collection.self->universe->inputs(), [&](const Assembly* input) {
        const auto subclasses = subtypes_in(*input, collection);
        return collection.assembly != input && std::ranges::any_of(subclasses, implements_again);
    });
}

SequenceKind kind_of_type(const Type* type) {
    if (!type->is_array() && family_of(type) != nullptr && has_subclass_that_copies(*type->def))
        return SequenceKind::Other;
    if (type->kind == TypeKind::Vector || (family_of(type) != nullptr && type->def->name == "List`1"))
        return SequenceKind::Indexed;
    if (type->def == nullptr || type->primitive == ElementType::Object || type->is_interface())
        return SequenceKind::Unknown;
    const TypeDef& outermost = type->def->enclosing != nullptr ? *type->def->enclosing : *type->def;
    if (const Family* family = family_of(outermost.self))
        return family->is_hashed ? SequenceKind::Stock : SequenceKind::Enumerated;
    if (type->is("System.Collections.Immutable", "ImmutableArray`1")) return SequenceKind::Stock;
    return surely_lacks(type, "System.Collections.Generic", "ICollection`1") ? SequenceKind::Enumerated
                                                                             : SequenceKind::Other;
}

SequenceKind kind_of_value(const Body& body, Value value) {
    return is_query(body, value) ? SequenceKind::Query : kind_of_type(type_behind(body[value]));
}

// The kind of sequence that all the method's returns agree on. This recognises a `yield` method, whose body only makes
// its iterator.
SequenceKind kind_returned_by(Callees& callees, const Method& method) {
    const IndexedBody* callee = callees.body_of(method);
    if (callee == nullptr || has_tail_call(callee->body)) return SequenceKind::Unknown;
    const Body& body = callee->body;
    std::optional<SequenceKind> all;
    for (const Value at : body.values()) {
        if (body[at].op != Op::Return || body[at].block == BlockId::None) continue;
        const SequenceKind kind = kind_of_value(body, first_holder_of(body, callee->uses, body.argument(at, 0)));
        all = !all || all == kind ? kind : SequenceKind::Unknown;
    }
    return all.value_or(SequenceKind::Unknown);
}

bool is_formatted_by_framework(const Type* type) {
    if (const Type* wrapped = nullable_argument(type)) type = wrapped;
    if (type->def == nullptr) return type->is_array();
    return type->is_enum() || (type->def->is_sealed() && is_framework_code(*type->def)) ||
           surely_lacks(type, "System", "ISpanFormattable");
}

bool formats_only_in_framework(const BodyFacts& facts, Value call) {
    const Body& body = facts.body;
    const TypeList parameters = signature_of(*body[call].method).parameters;
    if (parameters.empty() || body[call].method->def->name == "AppendFormatted")
        return !parameters.empty() && is_formatted_by_framework(parameters[0]);
    const size_t first = parameters[0]->is("System", "IFormatProvider") ? 3 : 2;
    if (first >= body[call].argument_count) return false;
    const auto is_plain = [&](Value operand) {
        return operand == Value::None || body[operand].op == Op::Null ||
               is_formatted_by_framework(type_behind(body[operand]));
    };
    if (parameters.back()->primitive == ElementType::Object || parameters.back()->is_variable())
        return std::ranges::all_of(body.arguments(call).subspan(first), is_plain);
    const std::optional<strings::Operands> list = strings::operands_of(facts, call, first);
    return list && std::ranges::all_of(list->values, is_plain);
}

}  // namespace

bool is_query(const Body& body, Value value) {
    const auto calls = [&](ObjectTrait trait) {
        return body[value].op == Op::Call && has_trait(*body[value].method->def, trait);
    };
    while (calls(ObjectTrait::RefinesOrdering)) value = body.argument(value, 0);
    return calls(ObjectTrait::MakesIterator);
}

SequenceKind kind_of_sequence(Callees& callees, const Body& body, const Uses& uses, Value sequence) {
    const Value holder = first_holder_of(body, uses, sequence);
    const Instruction& it = body[holder];
    const SequenceKind kind = kind_of_value(body, holder);
    const Method* callee = kind == SequenceKind::Unknown && it.is_call() ? certain_target(body, holder) : nullptr;
    return callee != nullptr ? kind_returned_by(callees, *callee) : kind;
}

bool may_show_storage(Callees& callees, const BodyFacts& facts, Value call) {
    const Body& body = facts.body;
    if (!body[call].is_call()) return true;
    if (!body[call].method->def->name.ends_with("Range")) return !formats_only_in_framework(facts, call);
    const TypeList parameters = signature_of(*body[call].method).parameters;
    const auto sequence = std::ranges::find_if(parameters, &Type::is_interface);
    if (sequence == parameters.end()) return true;
    const Value source = body.argument(call, 1 + static_cast<size_t>(sequence - parameters.begin()));
    const SequenceKind kind = kind_of_sequence(callees, body, facts.uses, source);
    return kind == SequenceKind::Unknown || kind == SequenceKind::Other;
}

}  // namespace unheap::transform::collections
