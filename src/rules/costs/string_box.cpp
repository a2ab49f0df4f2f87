// string-box: a value is boxed only so that Concat or Format can call its ToString.
#include <algorithm>

#include "analysis/ranking.h"
#include "rules/costs/checks.h"
#include "semantics/runtimes.h"
#include "support/error.h"
#include "types/assembly.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr size_t max_steps_to_span = 400;

enum class TextUse : uint8_t { Concatenation, Format, Append };

std::optional<TextUse> text_use_of(const Method& method) {
    const std::string_view name = method.def->name;
    if (method.owner->primitive == ElementType::String) {
        if (name == "Concat" || name == "Join") return TextUse::Concatenation;
        if (name == "Format") return TextUse::Format;
    } else if (method.owner->is("System.Text", "StringBuilder")) {
        if (name == "AppendFormat") return TextUse::Format;
        if (name == "Append" || name == "Insert" || name == "AppendJoin") return TextUse::Append;
    } else if (method.owner->is("System", "Console") || method.owner->is("System.IO", "TextWriter")) {
        if (name.starts_with("Write"))
            return signature_of(method).parameters.size() > 1 ? TextUse::Format : TextUse::Append;
    } else if (method.owner->is(compiler_services, "DefaultInterpolatedStringHandler")) {
        return TextUse::Append;
    }
    return std::nullopt;
}

// The one value that goes into an element of a `params` array or span is used wherever the whole is.
Value params_array_holding(const BodyIndex& index, Value store) {
    const Value array = index.source(index.body.argument(store, 0));
    return index.body[array].op == Op::NewArray ? array : Value::None;
}

// C# 13 fills an inline array through InlineArrayElementRef, and then makes a span of it.
Value params_span_holding(const BodyIndex& index, Value store) {
    const ir::Body& body = index.body;
    const auto buffer_of = [&](Value call, std::string_view helper) {
        if (body[call].op != Op::Call || body[call].method->def->name != helper || body[call].argument_count == 0) {
            return ir::VariableId::None;
        }
        const ir::Instruction& address = body[index.source(body.argument(call, 0))];
        return address.op == Op::VariableAddress ? address.variable : ir::VariableId::None;
    };
    const ir::VariableId buffer = buffer_of(index.source(body.argument(store, 0)), "InlineArrayElementRef");
    if (buffer == ir::VariableId::None) return Value::None;
    const size_t end = std::min(body.instructions.size(), ir::index_of(store) + max_steps_to_span);
    for (uint32_t at = ir::index_of(store); at < end; ++at) {
        if (buffer_of(Value{at}, "InlineArrayAsReadOnlySpan") == buffer) return Value{at};
    }
    return Value::None;
}

// The text-building call that is all the value is used for, or None.
Value sole_text_call(const BodyIndex& index, Value value, bool is_list) {
    const ir::Body& body = index.body;
    Value found = Value::None;
    for (const Value user : index.consumers(value)) {
        const Op op = body[user].op;
        if (is_list && op == Op::StoreElement) continue;
        Value call = user;
        if (!is_list && (op == Op::StoreElement || op == Op::Store)) {
            const Value list = op == Op::Store ? params_span_holding(index, user) : params_array_holding(index, user);
            call = list == Value::None ? list : sole_text_call(index, list, true);
        }
        if (call == Value::None || !body[call].is_call() || !text_use_of(*body[call].method)) return Value::None;
        found = call;
    }
    return found;
}

std::string_view advice_for_text(const ir::Body& body, Value call, const Type* boxed) {
    if (boxed->is_enum()) return "Its ToString() boxes too: use nameof in a switch, or keep the names in a table";
    const TextUse use = *text_use_of(*body[call].method);
    if (use == TextUse::Append) return "Pass the result of its ToString()";
    const RuntimeSet& runtimes = runtimes_of(body.method->def->assembly());
    const bool has_handlers = runtimes.all_have(Capability::HasInterpolationHandlers);
    if (use == TextUse::Format) {
        const auto is_literal = [&](Value argument) { return body[argument].op == Op::String; };
        if (std::ranges::none_of(body.arguments(call), is_literal)) {
            return runtimes.all_have(Capability::HasCompositeFormat)
                       ? "Parse the format once into a CompositeFormat, whose overloads do not box"
                       : "Call ToString() on it";
        }
        return has_handlers ? "Use an interpolated string, which does not box on this target"
                            : "Call ToString() on it: before .NET 6, an interpolated string boxes too";
    }
    return has_handlers ? "Use + or an interpolated string, which do not box"
                        : "Call ToString() on it, as compilers since Visual Studio 2019 do for +";
}

}  // namespace

void check_string_box(const MethodCheck& check, const Site& box) {
    const ir::Body& body = check.body();
    if (!is_recurring(box) || body[box.value].op != Op::Box) return;
    if (box.type->is_variable() && !box.detail.empty()) return;
    const Value call = sole_text_call(check.index, box.value, false);
    if (call == Value::None) return;
    const Method& method = *body[call].method;
    const std::string name = check.type_name(box.type);
    check.report(Rule::StringBox, box.value,
                 fmt::format("{} is boxed{} only for {}.{}. {}.", name, bytes_aside(box.bytes), method.def->owner->name,
                             method.def->name, advice_for_text(body, call, box.type)),
                 name, box.bytes);
}

}  // namespace unheap
