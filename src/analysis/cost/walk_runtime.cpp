// Calls of the methods whose effect is declared.
#include <algorithm>

#include "analysis/cost/walk.h"
#include "semantics/model_traits.h"
#include "types/csharp_names.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::cost {
namespace {

bool is_settled_type(const Fact* fact) {
    return is_kind(fact, FactKind::Type) && !fact->type->open && !fact->type->incomplete;
}

std::optional<uint64_t> size_with_length(const Type* type, std::optional<int64_t> length) {
    if (type == nullptr) return std::nullopt;
    if (!type->is_array() && type->primitive != ElementType::String) return heap_size(type);
    if (!length || *length < 0 || *length > INT32_MAX) return std::nullopt;
    const auto count = static_cast<uint64_t>(*length);
    return type->is_array() ? array_size(type, count) : string_size(count);
}

}  // namespace

void Walker::call_runtime(const Method& target, RuntimeEffect effect) {
    PendingCall& call = *top().call;
    const Fact* first = call.arguments.empty() ? nullptr : call.arguments.front();
    const Type* result = signature_of(target).result;
    const auto unknown = [&](std::string_view cause) {
        call_unknown(&target, universe_.arena().copy_text(csharp_name(target).append(cause)));
    };
    switch (effect) {
        case RuntimeEffect::NewInstance: return make_instance(target);
        case RuntimeEffect::StartStateMachine: {
            const Method* step = target.arguments.empty() ? nullptr : find_method(target.arguments.back(), "MoveNext");
            if (step == nullptr) return unknown(" runs a state machine that is not known");
            if (!step->owner->is_value_type()) call.arguments[0] = top().state.load(facts_, first);
            return call.targets.push_back(step);
        }
        case RuntimeEffect::Clone: {
            const Type* type = exact_type(first);
            const Type* declared = top().argument_type(0);
            if (type == nullptr && declared->is_reference() && is_exact(declared)) type = declared;
            allocate(type, size_with_length(type, length_of(first)), true, &target);
            return return_at_once(facts_.object(type, Cell::None, length_of(first)), 0);
        }
        case RuntimeEffect::NewString:
        case RuntimeEffect::NewArray: {
            if (call.arguments.empty()) return unknown(" is not understood");
            const auto length = number_of(effect == RuntimeEffect::NewString ? call.arguments.back() : first);
            allocate(result, size_with_length(result, length), true, &target);
            return return_at_once(facts_.object(result, Cell::None, length), length ? 0 : thrown::arithmetic);
        }
        case RuntimeEffect::CopyArray:
            return copies_without_boxing(target) ? return_at_once(nullptr, thrown::anything)
                                                 : unknown(" may box the elements");
        case RuntimeEffect::HashStruct:
        case RuntimeEffect::CompareStruct:
            if (exact_type(first) != nullptr && falls_back_for_free(first->type, effect))
                return return_at_once(nullptr, 0);
            return unknown(" may box the struct's fields");
        case RuntimeEffect::Opaque: return unknown(" is part of the runtime, and may allocate");
        default: break;
    }
    const Fact* answer = result_of_free_effect(target, effect);
    // Reading does not let go of an object.
    if (effect >= RuntimeEffect::StringLength || (answer != nullptr && effect == RuntimeEffect::Access))
        call.arguments.clear();
    return_at_once(answer, effect == RuntimeEffect::Free ? thrown::anything : 0);
}

void Walker::make_instance(const Method& target) {
    PendingCall& call = *top().call;
    const Type* type = signature_of(target).result;
    const Method* constructor = type->def != nullptr ? find_method(type, ".ctor", TypeList()) : nullptr;
    if (type->is_value_type() && has(universe_.runtime(), trait::creates_structs_without_box)) {
        if (constructor == nullptr) return return_at_once(facts_.number(0), 0);
        // Before .NET 9 the constructor runs on a box.
        if (!has(universe_.runtime(), trait::constructs_structs_without_box))
            allocate(type, heap_size(type), false, &target);
        call.arguments = {nullptr};
    } else if (constructor == nullptr || type->is_value_type()) {
        const std::string name = csharp_name(type, {top().body().method->def});
        return call_unknown(&target, universe_.arena().copy_text("what new " + name + "() allocates is not known"));
    } else {
        allocate(type, heap_size(type), true, &target);
        call.made = make_object(type);
        call.arguments = {*call.made};
    }
    call.targets.push_back(constructor);
}

const Fact* Walker::result_of_free_effect(const Method& target, RuntimeEffect effect) {
    const FactList& arguments = top().call->arguments;
    const Fact* first = arguments.empty() ? nullptr : arguments.front();
    switch (effect) {
        case RuntimeEffect::Reinterpret:
            return is_kind(first, FactKind::Object) && target.def->name == "As" ? first : nullptr;
        case RuntimeEffect::Access:
            return target.is("System.Threading", "Volatile", "Read") ? top().state.load(facts_, first) : nullptr;
        case RuntimeEffect::StringLength:
        case RuntimeEffect::ArrayLength:
            if (truth_of(first) != true) raise(thrown::null_reference);
            return facts_.number(length_of(first));
        case RuntimeEffect::Constant: return facts_.number(constant_answer(target));
        case RuntimeEffect::TypeFromHandle: return first;
        case RuntimeEffect::TypeOfObject:
            return exact_type(first) != nullptr ? facts_.intern({.kind = FactKind::Type, .type = first->type})
                                                : nullptr;
        case RuntimeEffect::TypesEqual:
        case RuntimeEffect::TypesDiffer:
            if (arguments.empty() || !std::ranges::all_of(arguments, is_settled_type)) {
                return is_existing(first) && number_of(arguments.back()) == 0 ? facts_.existing() : nullptr;
            }
            return facts_.truth((first == arguments.back()) == (effect == RuntimeEffect::TypesEqual));
        case RuntimeEffect::IsValueType:
            return is_settled_type(first) ? facts_.truth(first->type->is_value_type()) : nullptr;
        case RuntimeEffect::IsEnum: return is_settled_type(first) ? facts_.truth(first->type->is_enum()) : nullptr;
        case RuntimeEffect::TableSize: return facts_.number(hash_table_size(number_of(first).value_or(-1)));
        case RuntimeEffect::ThreadId: return facts_.intern({.kind = FactKind::ThreadId});
        case RuntimeEffect::DefaultEqualityComparer:
        case RuntimeEffect::DefaultComparer:
            return facts_.intern({.kind = FactKind::Object, .existing = true, .type = default_comparer(target.owner)});
        default: return nullptr;
    }
}

bool Walker::copies_without_boxing(const Method& target) {
    const FactList& arguments = top().call->arguments;
    const size_t second = target.def->is_static() && arguments.size() == 5 ? 2 : 1;
    if (arguments.size() <= second || arguments.size() != top().body()[top().at].argument_count) return false;
    const auto element_at = [&](size_t position) {
        const Type* array =
            exact_type(arguments[position]) != nullptr ? arguments[position]->type : top().argument_type(position);
        return array->is_array() ? array->element : nullptr;
    };
    const Type *from = element_at(0), *to = element_at(second);
    return (from != nullptr && (from == to || from->is_reference())) || (to != nullptr && to->is_value_type());
}

}  // namespace unheap::cost
