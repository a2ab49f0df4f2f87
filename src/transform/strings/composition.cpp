#include "transform/strings/composition.h"

#include <algorithm>

#include "semantics/interception.h"
#include "semantics/subtypes.h"
#include "types/hierarchy.h"
#include "types/static_constructors.h"

namespace unheap::transform::strings {
namespace {

using namespace ir;

constexpr unsigned max_nesting = 8;
constexpr int64_t max_padding = 9999;

// Its TryFormat and every ToString give the same text, and change nothing.
bool is_plain_value(const Type* type) {
    const auto is_named = [&](std::string_view name) { return is_system_type(type, name); };
    return is_any_number(type) ||
           std::ranges::any_of(std::array{"DateTime", "DateTimeOffset", "TimeSpan", "Guid"}, is_named);
}

bool has_interface(const Type* type, std::string_view name) {
    return std::ranges::any_of(all_interfaces(type), [&](const Type* each) { return each->is("System", name); });
}

// A default implementation of the interface needs a box, and each call would get a new one.
bool formats_in_place(const Type* type) {
    const Method* target = lasting_override(type, find_method(type->universe->system_type("IFormattable"), "ToString"));
    return target != nullptr && target->owner == type;
}

bool is_provider(const Type* type) { return type->is("System", "IFormatProvider"); }

bool is_invariant_or_null(const Instruction& provider) {
    return provider.op == Op::Null ||
           (provider.op == Op::Call &&
            provider.method->is("System.Globalization", "CultureInfo", "get_InvariantCulture"));
}

bool appends_text(const Instruction& it) {
    if (it.op == Op::Call && it.block != BlockId::None && it.method->is(generated_namespace, "GrowingText", "Add"))
        return true;
    if (it.argument_count != 2 || (!calls_builder(it, "Append") && !calls_builder(it, "AppendLine"))) return false;
    const Type* appended = signature_of(*it.method).parameters[0];
    return is_text(appended) || appended->primitive == ElementType::Object;
}

Target target_of_builder_call(const Method& method) {
    if (method.def->name == "Add") return Target::Grow;
    if (method.def->name == "AppendLine") return Target::AppendLine;
    return method.def->name == "Append" && is_text(signature_of(method).parameters[0]) ? Target::Append
                                                                                       : Target::AppendFormat;
}

class CompositionPlanner {
public:
    CompositionPlanner(Rewrite& rewrite, const BodyFacts& facts, Value call, unsigned depth)
        : rewrite_(rewrite), facts_(facts), body_(facts.body), depth_(depth), plan_{.call = call, .start = call} {}

    std::optional<Composition> run() {
        if (!read_call()) return {};
        for (size_t index = 0; index < plan_.inputs.size(); ++index) {
            if (!classify(index))
                return refuse("a value is formatted in a way that only the framework can do as cheaply");
        }
        // Concat(object) hands on a null from ToString on Mono, but not on .NET.
        if (!is_format_ && plan_.target == Target::NewString && !plan_.needs_receiver && plan_.packing.empty() &&
            plan_.inputs.size() == 1 && plan_.inputs[0].source != Source::Number) {
            return refuse("runtimes differ in what this call makes of null");
        }
        if (!plan_.packing.empty() && body_[plan_.packing[0]].op == Op::NewArray)
            plan_.saved.push_back(plan_.packing[0]);
        // Each string that only ToString can make costs about two boxes.
        if (plan_.saved.size() < 2 * new_strings_)
            return refuse("the target cannot format this value without a string");
        // Nested strings are not absorbed here. A guarded call still needs them for its fallback, and AppendFormat
        // would append them in several pieces and so grow the builder differently.
        if (plan_.is_guarded() || plan_.target == Target::AppendFormat) return std::move(plan_);
        for (TextInput& input : plan_.inputs) look_behind(input);
        return std::move(plan_);
    }

private:
    std::nullopt_t refuse(std::string_view reason) {
        for (const TextInput& each : plan_.inputs) {
            if (body_[each.value].op == Op::Box) rewrite_.left(each.value, reason);
        }
        return std::nullopt;
    }

    bool read_call() {
        const Instruction& it = body_[plan_.call];
        const std::string_view name = it.method->def->name;
        const Signature& signature = signature_of(*it.method);
        if (signature.parameters.empty() || it.method->def->generic_count != 0 || signature.is_vararg()) return false;
        if (name.starts_with("Pad")) return read_padding(name == "PadLeft");
        size_t first = signature.has_this() ? 1 : 0;
        if (signature.has_this()) plan_.target = target_of_builder_call(*it.method);
        is_format_ = name.ends_with("Format");
        plan_.checks_builder = is_format_ && signature.has_this();
        if (is_format_ && is_provider(signature.parameters[0])) {
            plan_.provider = body_.argument(plan_.call, first++);
            plan_.checks_provider = !is_invariant_or_null(body_[plan_.provider]);
        }
        const Instruction& pattern = body_[body_.argument(plan_.call, first)];
        std::optional<Operands> operands =
            operands_of(facts_, plan_.call, is_format_ || name == "Join" ? first + 1 : first);
        if (!operands) return false;
        plan_.packing = std::move(operands->packing);
        for (const Value value : operands->values) {
            if (!is_format_) plan_.segments.push_back({.item = FormatItem{plan_.inputs.size()}});
            plan_.inputs.push_back(value == Value::None ? TextInput{Source::Nothing, plan_.call}
                                                        : TextInput{Source::Text, value});
        }
        const Type* last = signature.parameters.back();
        plan_.passes_on =
            name == "Concat" && (is_text(last) || last->primitive == ElementType::Object || plan_.inputs.size() == 1);
        return is_format_ ? read_format(pattern) : name != "Join" || read_separator(pattern);
    }

    bool read_separator(const Instruction& separator) {
        if (plan_.segments.size() < 2 || (separator.op != Op::String && separator.op != Op::Integer)) return false;
        // Old runtimes join nothing at all where the first object is null.
        const Instruction& first = body_[plan_.inputs[0].value];
        const bool is_there = first.op == Op::String || (first.op == Op::Box && is_plain_value(first.operand_type));
        if (!is_there && !is_array_of(body_[body_.arguments(plan_.call).back()].type, ElementType::String))
            return false;
        const std::u16string text = separator.op == Op::String
                                        ? literal_of(separator)
                                        : std::u16string(1, static_cast<char16_t>(separator.integer));
        for (FormatSegment& segment : std::span(plan_.segments).subspan(1)) segment.literal = text;
        return true;
    }

    // PadLeft and PadRight with a constant width are a format item, except that they need a string.
    bool read_padding(bool is_left) {
        const Instruction& width = body_[body_.argument(plan_.call, 1)];
        const Value text = body_.argument(plan_.call, 0);
        if (width.op != Op::Integer || width.integer < 0 || width.integer > max_padding) return false;
        FormatItem item{.alignment = static_cast<int>(is_left ? width.integer : -width.integer)};
        if (body_[plan_.call].argument_count == 3) {
            const Instruction& filler = body_[body_.argument(plan_.call, 2)];
            if (filler.op != Op::Integer) return false;
            item.filler = static_cast<char16_t>(filler.integer);
        }
        plan_.segments.push_back({.item = item});
        plan_.inputs.push_back({.value = text});
        plan_.needs_receiver = plan_.passes_on = true;
        return true;
    }

    bool read_format(const Instruction& format) {
        if (format.op != Op::String) return refuse("its format string is not a constant"), false;
        auto segments = parse_format_string(literal_of(format), plan_.inputs.size());
        if (!segments) return refuse("its format string is invalid, or not read alike by all runtimes"), false;
        plan_.segments = std::move(*segments);
        return true;
    }

    std::vector<const FormatItem*> items_of(size_t index) const {
        std::vector<const FormatItem*> items;
        for (const FormatSegment& segment : plan_.segments) {
            if (segment.item && segment.item->operand == index) items.push_back(&*segment.item);
        }
        return items;
    }

    // A type from elsewhere may be IFormattable on one runtime or in one version, and not in another, as IntPtr is.
    // That shows only where a format or a provider is given.
    bool has_lasting_text(const Type* type, const std::vector<const FormatItem*>& items) const {
        const bool is_plain = plan_.provider == Value::None &&
                              std::ranges::all_of(items, [](const FormatItem* item) { return item->format.empty(); });
        if (is_format_ && !has_lasting_shape(*type->def)) return false;
        return is_plain || type->primitive == ElementType::Boolean || ships_with_inputs(*type->def);
    }

    bool classify(size_t index) {
        TextInput& input = plan_.inputs[index];
        const Instruction& it = body_[input.value];
        if (input.source == Source::Nothing || it.op == Op::Null || is_text(it.type)) return true;
        if (it.type->is("System", "ReadOnlySpan`1")) {
            input.source = Source::Character;
            input.type = it.type->arguments[0];
            ++plan_.buffer_count;
            return true;
        }
        const Type* boxed = it.op == Op::Box && it.operand_type->is_value_type() ? it.operand_type : nullptr;
        if (boxed != nullptr && nullable_argument(boxed) == nullptr && facts_.is_used_once(input.value)) {
            return classify_box(input, boxed, items_of(index));
        }
        input.source = Source::Object;
        const bool is_known = it.op != Op::Box && it.type->def != nullptr && it.type->def->is_sealed() &&
                              !has_missing_ancestor(it.type) && !has_interface(it.type, "IFormattable") &&
                              !may_intercept_casts(it.type) && has_lasting_text(it.type, items_of(index));
        if (is_format_ && !is_known) plan_.checked_objects.push_back(input.value);
        return true;
    }

    bool classify_box(TextInput& input, const Type* type, const std::vector<const FormatItem*>& items) {
        if (type->incomplete || has_missing_ancestor(type) || !is_plain_box(type)) return false;
        input.type = type;
        const bool is_date = type->def->name.starts_with("DateTime");
        const auto is_long = [&](const FormatItem* item) { return is_long_format(item->format, is_date); };
        if (is_plain_value(type) && std::ranges::any_of(items, is_long)) return false;
        const auto has_setter = [&](const FormatItem* item) {
            return setter_for(rewrite_, type, item->format) != nullptr;
        };
        if (std::ranges::all_of(items, has_setter)) {
            input.source = Source::Number;
            plan_.buffer_count += items.size();
            plan_.saved.push_back(input.value);
            return true;
        }
        input.is_formattable = is_format_ && has_interface(type, "IFormattable") && type->stack != StackKind::NativeInt;
        if (!input.is_formattable && !type->is_enum() && !has_lasting_text(type, items)) return false;
        const Method* to_string =
            resolve_virtual(type, find_method(body_.universe().primitive(ElementType::Object), "ToString"));
        if (type->is_enum() || (!input.is_formattable && (to_string == nullptr || to_string->owner != type))) {
            // The method that it inherits needs the box.
            input.source = Source::Object;
            return !type->is_enum() ||
                   std::ranges::all_of(items, [](const FormatItem* item) { return item->format.empty(); });
        }
        if (input.is_formattable && !formats_in_place(type)) return false;
        if (input.is_formattable && is_framework_code(*type->def)) {
            // The framework calls TryFormat, whose exception for a bad format can have another message than ToString's.
            const auto has_format = [](const FormatItem* item) { return !item->format.empty(); };
            if (!is_plain_value(type) && has_interface(type, "ISpanFormattable") &&
                std::ranges::any_of(items, has_format))
                return false;
            new_strings_ += items.size();
        } else if (input.is_formattable && has_interface(type, "ISpanFormattable")) {
            return false;
        }
        input.source = Source::Struct;
        plan_.saved.push_back(input.value);
        return true;
    }

    void start_by(Value value) {
        if (facts_.position(value) < facts_.position(plan_.start)) plan_.start = value;
    }

    // If the operand is a string that is made only for this call, takes its parts instead, so that it is never made.
    void look_behind(TextInput& input) {
        const Value operand = input.value;
        if (input.source != Source::Text || !facts_.is_used_once(operand)) return;
        const Value store = only_store_for(operand);
        if (store != Value::None) input.value = body_.argument(store, 0);
        if (!absorb(input)) {
            input.value = operand;
            return;
        }
        plan_.saved.push_back(input.value);
        if (store != Value::None) plan_.packing.insert(plan_.packing.end(), {store, operand});
    }

    // If `load` is the only read of a variable with a single store, gives that store. The variable then only names a
    // value.
    Value only_store_for(Value load) const {
        if (body_[load].op != Op::LoadVariable) return Value::None;
        const auto accesses = facts_.uses.of(body_[load].variable);
        const Value store = accesses.size() == 2 ? accesses[accesses[0] == load ? 1 : 0] : load;
        const bool is_known = body_[store].op == Op::StoreVariable && facts_.precedes(store, load) &&
                              body_[body_[store].block].region == body_[body_[load].block].region;
        return is_known && !repeats_without(load, store) ? store : Value::None;
    }

    // Whether the load can run again without the store. Absorbing the string would then repeat its work in each
    // iteration.
    bool repeats_without(Value load, Value store) const {
        bool repeats = false;
        if (body_[load].block == body_[store].block) return false;
        walk_forward(body_, facts_.graph, {body_[load].next}, Edges::Exceptional, [&](Value at) {
            repeats |= at == load;
            return !repeats && at != store;
        });
        return repeats;
    }

    bool absorb(TextInput& input) {
        const Value value = input.value;
        if (!may_be_absorbed(body_[value]) || !facts_.is_used_once(value)) return false;
        if (body_[value].op == Op::NewObject) {
            input.source = Source::Repeated;
            return true;
        }
        if (const Type* type = converted_type(value)) {
            input.source = Source::Converted;
            input.type = type;
            ++plan_.buffer_count;
            start_by(value);
            return true;
        }
        if (!may_compose(body_[value]) || depth_ == max_nesting) return false;
        std::optional<Composition> nested = CompositionPlanner(rewrite_, facts_, value, depth_ + 1).run();
        if (!nested || nested->is_guarded()) return false;
        plan_.saved.insert(plan_.saved.end(), nested->saved.begin(), nested->saved.end());
        plan_.buffer_count += nested->buffer_count;
        start_by(nested->start);
        input.source = Source::Nested;
        input.nested.push_back(std::move(*nested));
        return true;
    }

    const Type* converted_type(Value call) const {
        const Method& method = *body_[call].method;
        if (method.def->name != "ToString" || method.def->is_static() || method.def->missing) return nullptr;
        const Type* type = body_.constraint(call) != nullptr ? body_.constraint(call) : method.owner;
        const auto is_known = [](const Type* parameter) { return is_text(parameter) || is_provider(parameter); };
        if (!type->is_value_type() || !std::ranges::all_of(signature_of(method).parameters, is_known)) return nullptr;
        if (!is_plain_value(type) && body_[call].argument_count != 1) return nullptr;
        return setter_for(rewrite_, type, conversion_arguments(body_, call).constant_format) != nullptr ? type
                                                                                                        : nullptr;
    }

    Rewrite& rewrite_;
    const BodyFacts& facts_;
    const Body& body_;
    unsigned depth_;
    Composition plan_;
    bool is_format_ = false;
    size_t new_strings_ = 0;
};

}  // namespace

bool may_compose(const Instruction& it) {
    if (!calls_string(it)) return calls_builder(it, "AppendFormat") || appends_text(it);
    const std::string_view name = it.method->def->name;
    return name == "Concat" || name == "Format" || name == "Join" || name == "PadLeft" || name == "PadRight";
}

bool may_be_absorbed(const Instruction& it) {
    if (!is_text(it.type)) return false;
    if (it.op == Op::NewObject)
        return it.argument_count == 2 && signature_of(*it.method).parameters[0]->primitive == ElementType::Char;
    return it.is_call() && (it.method->def->name == "ToString" || may_compose(it));
}

std::optional<Composition> plan_composition(Rewrite& rewrite, const BodyFacts& facts, Value call) {
    return CompositionPlanner(rewrite, facts, call, 0).run();
}

const Method* setter_for(const Rewrite& rewrite, const Type* type, const std::optional<std::u16string>& format) {
    const SupportLibrary& support = rewrite.env.support;
    const auto usable = [&](std::string_view name, TypeList arguments) -> const Method* {
        const Method* setter = SupportLibrary::method(support.type("Formatted"), name, arguments);
        return support.is_usable(rewrite.target, *setter->def) ? setter : nullptr;
    };
    if (type->primitive == ElementType::Char) return usable("SetChar", {});
    if (type->is_enum()) return usable("SetEnum", {&type, 1});
    if (!is_plain_value(type)) return nullptr;
    if (const Method* setter = usable("SetValue", {&type, 1})) return setter;
    if (!is_whole_number(type) || !format || !is_simple_integer_format(*format)) return nullptr;
    return usable(is_signed_number(type) ? "SetSigned" : "SetUnsigned", {});
}

ConversionArguments conversion_arguments(const Body& body, Value conversion) {
    ConversionArguments found{.constant_format = u""};
    const TypeList parameters = signature_of(*body[conversion].method).parameters;
    for (size_t position = 0; position < parameters.size(); ++position) {
        (is_text(parameters[position]) ? found.format : found.provider) = body.argument(conversion, position + 1);
    }
    if (found.format == Value::None) return found;
    const Instruction& format = body[found.format];
    found.constant_format = format.op == Op::String ? std::optional(literal_of(format)) : std::nullopt;
    return found;
}

}  // namespace unheap::transform::strings
