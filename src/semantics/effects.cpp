#include "semantics/effects.h"

#include <algorithm>

#include "ir/regions.h"
#include "ir/sound_body.h"
#include "metadata/il_body.h"
#include "semantics/call_targets.h"
#include "semantics/framework_effects.h"
#include "semantics/interception.h"
#include "semantics/member_facts.h"
#include "semantics/memo.h"
#include "semantics/origin.h"
#include "semantics/program.h"
#include "semantics/subtypes.h"
#include "support/concurrent_map.h"
#include "types/hierarchy.h"
#include "types/static_constructors.h"

namespace unheap {
namespace {

using ir::Body;
using ir::Op;
using ir::Value;

// Each depth has its own memo, so that no answer depends on who asked first. Recursion runs into the limit.
constexpr unsigned max_effect_depth = 7;
constexpr size_t max_summarized_il_size = 600;

struct EffectSummaries {
    explicit EffectSummaries(Universe& /*universe*/) {}
    ConcurrentMap<std::pair<const Method*, unsigned>, Effects> of_methods;
};

Effects instruction_effects(const Body& body, Value id, unsigned depth);
// With `is_boxed`, the key is compared by `Equals(object)` even if it is equatable.
Effects key_effects(const Type* key, KeyUse use, unsigned depth, bool is_boxed = false);

// Whose memory an object or an address is.
enum class Place : uint8_t { Variable, Receiver, Readonly, Other };

bool is_own_receiver(const Body& body, Value value) {
    const auto replaces_it = [](const ir::Instruction& it) {
        return (it.op == Op::StoreVariable || it.op == Op::VariableAddress) && index_of(it.variable) == 0;
    };
    return body[value].op == Op::LoadVariable && index_of(body[value].variable) == 0 &&
           signature_of(*body.method).has_this() && std::ranges::none_of(body.instructions, replaces_it);
}

Place place_of(const Body& body, Value owner) {
    const ir::Instruction& it = body[owner];
    if (it.op == Op::VariableAddress || it.type->stack == StackKind::Struct) return Place::Variable;
    if (it.op != Op::FieldAddress) return is_own_receiver(body, owner) ? Place::Receiver : Place::Other;
    const Place outer = place_of(body, body.argument(owner, 0));
    // A struct can be overwritten as a whole, with its readonly fields.
    const bool is_fixed = it.field->def->is_readonly() && it.field->owner->is_reference();
    return outer == Place::Other && is_fixed ? Place::Readonly : outer;
}

Effects reading(Place place) {
    constexpr Effects by_place[] = {{}, Effect::ReadsReceiver, Effect::ReadsReadonly, Effect::ReadsMemory};
    return by_place[static_cast<size_t>(place)];
}

Effects writing(Place place) {
    return place == Place::Variable   ? Effects()
           : place == Place::Receiver ? Effect::WritesReceiver
                                      : Effect::WritesMemory;
}

Effects null_check_of(const Body& body, Value owner) {
    const ir::Instruction& it = body[owner];
    const bool exists = it.type->stack == StackKind::Struct || it.type->stack == StackKind::ByRef ||
                        it.op == Op::NewObject || it.op == Op::String || is_own_receiver(body, owner) ||
                        (it.op == Op::Call && never_returns_null(*it.method));
    return exists ? Effects() : Effect::Throws;
}

Effects arithmetic_effects(const Body& body, Value id) {
    const ir::Instruction& it = body[id];
    const std::string_view name = info_of(it.opcode).name;
    if (name.find("ovf") != std::string_view::npos || it.opcode == Opcode::Ckfinite) return Effect::Throws;
    if ((!name.starts_with("div") && !name.starts_with("rem")) || it.type->stack == StackKind::Float) return {};
    const ir::Instruction& divisor = body[body.argument(id, 1)];
    return divisor.op == Op::Integer && divisor.integer > 0 ? Effects() : Effect::Throws;
}

bool may_be_interface(const Type* type) {
    return type->is_interface() || type->is_variable() || (type->def != nullptr && type->def->missing);
}

// Testing an object for an interface runs its own code where it is an IDynamicInterfaceCastable, a COM object or a
// proxy.
bool may_answer_casts(const Body& body, Value object) {
    const ir::Instruction& it = body[object];
    if (it.op == Op::Null || it.type->is_array() || (it.op == Op::Box && it.operand_type->is_value_type()))
        return false;
    const bool is_known = (it.op == Op::NewObject || is_exact(it.type)) && it.type->def != nullptr &&
                          has_lasting_shape(*it.type->def) && !has_missing_ancestor(it.type);
    return !is_known || may_intercept_casts(it.type);
}

// A store is checked against the array's own element type, which may be an interface even where `object` is declared.
bool may_ask_stored_element(const Body& body, Value store) {
    const ir::Instruction& array = body[body.argument(store, 0)];
    const Type* element = array.type->element;
    if (element == nullptr) return true;
    const bool hides_interface = element->primitive == ElementType::Object && array.op != Op::NewArray;
    return (hides_interface || may_be_interface(element)) && may_answer_casts(body, body.argument(store, 2));
}

// `==` on two types calls `Equals` of the first, unless either is null or one of the runtime's own.
bool may_compare_custom_types(const Body& body, Value call) {
    const RuntimeEffect kind = facts_of(*body[call].method).runtime;
    if (kind != RuntimeEffect::TypesEqual && kind != RuntimeEffect::TypesDiffer) return false;
    return std::ranges::none_of(body.arguments(call), [&](Value operand) {
        if (!body[operand].is_call()) return body[operand].op == Op::Null;
        const RuntimeEffect source = facts_of(*body[operand].method).runtime;
        return source == RuntimeEffect::TypeFromHandle || source == RuntimeEffect::TypeOfObject;
    });
}

const Type* initialized_type(const Body& body) {
    return waits_for_static_constructor(*body.method->def) ? body.method->owner : nullptr;
}

Effects static_field_effects(const Body& body, const ir::Instruction& it) {
    const FieldDef& field = *it.field->def;
    if (field.missing) return Effects::all();
    if (it.field->owner->primitive == ElementType::String && field.name == "Empty") return {};
    if (it.field->owner != initialized_type(body) && is_initialized_on_use(*field.owner)) return Effects::all();
    if (it.op == Op::StoreStatic) return Effect::WritesMemory;
    // A `beforefieldinit` initializer may have run at any earlier time, but it can still fail here.
    const Effects failure = has_static_constructor(*field.owner) ? Effect::Throws : Effects();
    return failure | (field.is_readonly() ? Effect::ReadsReadonly : Effect::ReadsMemory);
}

Effects method_effects(const Method& method, unsigned depth) {
    const MethodDef& def = *method.def;
    if (def.missing || !def.token || depth == 0) return Effects::all();
    if (is_framework_code(*def.owner)) {
        const FrameworkEffects known = framework_effects_of(method);
        Effects effects = known.own;
        for (const Type* key : known.keys) effects |= key_effects(key, known.key_use, depth - 1);
        return effects;
    }
    Universe& universe = *method.owner->universe;
    if (!runs_as_written(method) || (def.impl_flags & impl_flag::synchronized) != 0 ||
        il_body_of(def).code.size() > max_summarized_il_size) {
        return Effects::all();
    }
    return per_universe<EffectSummaries>(universe).of_methods.get({&method, depth}, [&] {
        Effects effects;
        try {
            const Body body = ir::import_sound_body(method);
            for (const Value id : body.values()) {
                if (effects != Effects::all()) effects |= instruction_effects(body, id, depth - 1);
            }
        } catch (const InvalidIl&) {
            return Effects::all();
        }
        return effects;
    });
}

// Turns a callee's reads and writes of `this` into reads and writes of the place where the caller keeps the receiver.
Effects seen_from_caller(Effects effects, Place receiver) {
    if (effects == Effects::all()) return effects;
    Effects seen = effects.without(Effect::ReadsReceiver | Effect::WritesReceiver);
    if (effects.any_of(Effect::ReadsReceiver)) seen |= reading(receiver);
    if (effects.any_of(Effect::WritesReceiver)) seen |= writing(receiver);
    return seen;
}

Effects call_effects(const Body& body, Value call, unsigned depth) {
    const ir::Instruction& it = body[call];
    if (may_compare_custom_types(body, call)) return Effects::all();
    const CallShape shape = shape_of_call(body, call);
    const bool has_receiver = it.op != Op::NewObject && signature_of(*it.method).has_this() && it.argument_count != 0;
    const Value receiver = has_receiver ? body.argument(call, 0) : Value::None;
    Effects effects = has_receiver ? null_check_of(body, receiver) : Effects();
    Place place = has_receiver ? place_of(body, receiver) : Place::Variable;
    if (shape.constraint != nullptr && !shape.constraint->is_value_type()) {
        effects |= reading(std::exchange(place, Place::Other)) | Effect::Throws;
    }
    if (it.op == Op::NewObject && it.type->is_reference()) effects |= Effect::Allocates;
    if (it.op == Op::NewObject && it.type->is_delegate()) return effects | Effect::Throws;
    if (it.op == Op::NewObject && may_have_finalizer(it.type)) return Effects::all();
    // A default comparer is the framework's own, whatever its static type allows.
    const bool is_stock = has_receiver && body[receiver].op == Op::Call && never_returns_null(*body[receiver].method);
    const std::vector<const Method*> targets = is_stock ? std::vector{it.method} : possible_targets(shape);
    if (targets.empty()) return Effects::all();
    for (const Method* target : targets) {
        if (may_run_static_constructor(*target, initialized_type(body))) return Effects::all();
        const bool is_inherited_by_enum = shape.constraint != nullptr && shape.constraint->is_enum() &&
                                          (target->def->name == "GetHashCode" || target->def->name == "Equals");
        effects |= is_inherited_by_enum ? reading(place) | Effect::Allocates
                                        : seen_from_caller(method_effects(*target, depth), place);
    }
    return effects;
}

Effects operation_effects(const Body& body, Value id, unsigned depth) {
    const ir::Instruction& it = body[id];
    // Another thread may wait for this access, and do anything before the next one.
    if ((it.prefixes & ir::prefix::is_volatile) != 0) return Effects::all();
    const auto first = [&] { return body.argument(id, 0); };
    const bool names_field = it.op == Op::LoadField || it.op == Op::StoreField || it.op == Op::FieldAddress;
    if (names_field && may_be_remote(it.field->owner) && !is_own_receiver(body, first())) return Effects::all();
    const auto cast = [&](Effects own) {
        return may_be_interface(it.operand_type) && may_answer_casts(body, first()) ? Effects::all() : own;
    };
    switch (it.op) {
        case Op::Integer:
        case Op::Float:
        case Op::Null:
        case Op::String:
        case Op::Default:
        case Op::TypeToken:
        case Op::SizeOf:
        case Op::FunctionAddress:
        case Op::CaughtException:
        case Op::LoadVariable:
        case Op::StoreVariable:
        case Op::VariableAddress:
        case Op::Compare:
        case Op::Jump:
        case Op::Branch:
        case Op::Switch:
        case Op::Leave:
        case Op::Return:
        case Op::EndFinally:
        case Op::EndFilter: return {};
        case Op::Unary:
        case Op::Binary: return arithmetic_effects(body, id);
        case Op::Load: return null_check_of(body, first()) | reading(place_of(body, first()));
        case Op::Store:
        case Op::StoreField:
        case Op::InitObject: return null_check_of(body, first()) | writing(place_of(body, first()));
        case Op::LoadField: {
            const Place place = place_of(body, first());
            const bool is_fixed = it.field->def->is_readonly() && place != Place::Variable &&
                                  (it.field->owner->is_reference() || place == Place::Readonly);
            return null_check_of(body, first()) | reading(is_fixed ? Place::Readonly : place);
        }
        case Op::FieldAddress:
        case Op::ArrayLength: return null_check_of(body, first());
        case Op::LoadStatic:
        case Op::StoreStatic:
        case Op::StaticAddress: return static_field_effects(body, it);
        case Op::IsInstance: return cast({});
        case Op::CastClass: return cast(Effect::Throws);
        case Op::UnboxAny: return cast(Effect::Throws | Effect::ReadsMemory);
        case Op::LoadElement: return Effect::Throws | Effect::ReadsMemory;
        case Op::StoreElement:
            return may_ask_stored_element(body, id) ? Effects::all() : Effect::Throws | Effect::WritesMemory;
        case Op::ElementAddress:
        case Op::Unbox:
        case Op::Throw:
        case Op::Rethrow: return Effect::Throws;
        case Op::NewArray: return Effect::Throws | Effect::Allocates;
        case Op::Box: return is_plain_box(it.operand_type) ? Effect::Allocates : Effects::all();
        case Op::NewObject:
        case Op::Call:
        case Op::CallVirtual: return call_effects(body, id, depth);
        default: return Effects::all();
    }
}

Effects instruction_effects(const Body& body, Value id, unsigned depth) {
    if (body[id].block == ir::BlockId::None) return {};
    const Effects effects = operation_effects(body, id, depth);
    // An exception from a `finally` block replaces the one in flight, for which the callers' filters have already run.
    // If the new one is caught, the method goes on after code that it never called.
    return effects.any_of(Effect::Throws) && ir::runs_while_unwinding(body, id) ? Effects::all() : effects;
}

Effects exact_key_effects(const Type* key, KeyUse use, unsigned depth, bool is_boxed) {
    if (may_be_remote(key)) return Effects::all();
    const bool compares = use == KeyUse::Comparing;
    const auto of_target = [&](const Method* declared) {
        const Method* target = declared != nullptr ? lasting_override(key, declared) : nullptr;
        if (target == nullptr || may_run_static_constructor(*target, nullptr)) return Effects::all();
        if (target->owner->primitive == ElementType::Object) return Effects();
        if (!target->owner->is("System", "ValueType")) return method_effects(*target, depth);
        Effects effects = Effect::ReadsReceiver | Effect::Allocates;
        // From .NET 9 on, the inherited methods refuse an inline array.
        if (find_attribute(*key->def, {compiler_services, "InlineArrayAttribute"})) effects |= Effect::Throws;
        for (const FieldDef& field : fields_of(*key->def)) {
            if (!field.is_static()) effects |= key_effects(instantiate(field, key)->type, use, depth, true);
        }
        return effects;
    };
    Effects effects;
    bool has_own_equals = false;
    for (const Type* implemented : compares ? all_interfaces(key) : TypeList()) {
        if (!implemented->is("System", "IEquatable`1")) continue;
        effects |= of_target(find_method(implemented, "Equals"));
        has_own_equals |= implemented->arguments[0] == key;
    }
    // A class may be compared as one of its bases, which need not be equatable.
    if (has_own_equals && key->is_value_type() && !is_boxed) return effects;
    return effects |
           of_target(find_method(key->universe->primitive(ElementType::Object), compares ? "Equals" : "GetHashCode"));
}

// A struct key lies in its holder, so what it reads of itself does not count.
Effects key_effects(const Type* key, KeyUse use, unsigned depth, bool is_boxed) {
    if (key->is_enum() || key->is_array()) return {};
    if (key->def == nullptr || key->incomplete || depth == 0) return Effects::all();
    Effects effects;
    if (is_framework_code(*key->def)) {
        if (!is_plain_key(key)) return Effects::all();
        // A nullable is compared by `Equals(object)` of its value on some runtimes, and so is the box of one.
        for (const Type* part : key->arguments)
            effects |= key_effects(part, use, depth - 1, nullable_argument(key) != nullptr);
        return effects;
    }
    const std::vector<const Type*> exact_types = exact_types_of(key);
    if (exact_types.empty()) return Effects::all();
    for (const Type* exact : exact_types) {
        const Place place = key->is_value_type() ? Place::Variable : Place::Other;
        const Effects own = exact_key_effects(exact, use, depth - 1, is_boxed || !key->is_value_type());
        effects |=
            seen_from_caller(own, place) | (own.any_of(Effect::WritesReceiver) ? Effect::WritesMemory : Effects());
    }
    return effects;
}

}  // namespace

Effects effects_of(const Body& body, Value instruction) {
    return instruction_effects(body, instruction, max_effect_depth);
}

Effects effects_of(const Type* key, KeyUse use) { return key_effects(key, use, max_effect_depth); }

bool waits_for_static_constructor(const MethodDef& method) {
    return method.is_static() || method.is_constructor() || !method.self.owner->is_reference() ||
           method.self.owner->is_interface();
}

bool may_run_static_constructor(const Method& method, const Type* initialized) {
    return !method.def->missing && waits_for_static_constructor(*method.def) && method.owner != initialized &&
           !is_framework_code(*method.def->owner) && is_initialized_on_use(*method.def->owner);
}

}  // namespace unheap
