#include "transform/stack/models.h"

#include <algorithm>

namespace unheap::transform::stack {
namespace {

struct MethodList {
    std::string_view name_space, type, methods;  // The names stand between spaces.
};

constexpr std::string_view list_searches =
    " ConvertAll Exists Find FindAll FindIndex FindLast FindLastIndex ForEach RemoveAll Sort TrueForAll ";

constexpr MethodList invoking_methods[] = {
    {"System.Collections.Generic", "List`1", list_searches},
    {"System", "Array", list_searches},
    {"System.Collections.Generic", "HashSet`1", " RemoveWhere "},
    {"System.Collections.Generic", "SortedSet`1", " RemoveWhere "},
    {"System.Collections.Concurrent", "ConcurrentDictionary`2", " AddOrUpdate GetOrAdd "},
    {"System.Linq", "Enumerable",
     " Aggregate All Any Average Count First FirstOrDefault Last LastOrDefault LongCount Max MaxBy Min MinBy Single "
     "SingleOrDefault Sum ToDictionary ToLookup "},
    {"System", "MemoryExtensions", " Sort "},
    {"System", "String", " Create "},
    {"System.Runtime.CompilerServices", "ConditionalWeakTable`2", " GetValue "},
    {"System.Text.RegularExpressions", "Regex", " Replace "},
    {"System.Threading", "LazyInitializer", " EnsureInitialized "},
};

constexpr MethodList formatting_methods[] = {
    {"System", "String", " Concat Format "},
    {"System", "Convert", " ToString "},
    {"System.Text", "StringBuilder", " Append AppendFormat "},
};

bool is_listed(std::span<const MethodList> lists, const MethodDef& method) {
    const TypeDef& owner = *method.owner;
    const auto names_it = [&](const MethodList& list) {
        if (list.type != owner.name || list.name_space != owner.name_space) return false;
        for (size_t at = list.methods.find(method.name); at != std::string_view::npos; at = list.methods.find(method.name, at + 1)) {
            const size_t end = at + method.name.size();
            if (at > 0 && end < list.methods.size() && list.methods[at - 1] == ' ' && list.methods[end] == ' ') return true;
        }
        return false;
    };
    return std::ranges::any_of(lists, names_it) && !method.missing && is_framework_code(owner);
}

// Binds the model's variables in `pattern` so that it becomes `actual`.
bool unify(const Type* pattern, const Type* actual, std::vector<const Type*>& bindings) {
    if (pattern->kind == TypeKind::MethodVariable) {
        const Type*& bound = bindings[pattern->index];
        const bool can_be_argument = actual->def != nullptr || actual->is_array() || actual->is_variable();
        if (bound == nullptr && can_be_argument && !actual->is_void() && !is_byref_like(actual)) bound = actual;
        return bound == actual;
    }
    if (!pattern->open) return pattern == actual;
    if (pattern->kind != actual->kind || pattern->def != actual->def || pattern->index != actual->index) return false;
    if (pattern->element != nullptr && !unify(pattern->element, actual->element, bindings)) return false;
    return std::ranges::equal(pattern->arguments, actual->arguments,
                              [&](const Type* part, const Type* actual_part) { return unify(part, actual_part, bindings); });
}

bool unify_parameter(const Type* pattern, const Type* declared, const Type* given, std::vector<const Type*>& bindings) {
    switch (passing_of(pattern)) {
        case Passing::AsHandle: return declared->primitive == ElementType::Object;
        case Passing::AsArrayHandle: {
            const Type* array = declared->is("System", "Array") ? given : declared;
            return array->kind == TypeKind::Vector && unify(pattern->arguments[0], array->element, bindings);
        }
        default: return unify(pattern, declared, bindings);
    }
}

const Method* fit_model(const MethodDef& model, const ModelQuery& query) {
    const Signature& wanted = signature_of(*query.method);
    const Signature& offered = signature_of(model.self);
    const size_t first = query.has_receiver ? 1 : 0;
    if (offered.parameters.size() != query.arguments.size() || (parameter_name(model, 1) == "self") != query.has_receiver) {
        return nullptr;
    }
    std::vector<const Type*> bindings(model.generic_count);
    for (size_t position = 0; position < offered.parameters.size(); ++position) {
        const Type* declared = position >= first ? wanted.parameters[position - first] : this_type(*query.method);
        if (position < first && query.receiver != nullptr) declared = query.receiver;
        if (!unify_parameter(offered.parameters[position], declared, query.arguments[position], bindings)) return nullptr;
    }
    const bool constructs = query.method->def->is_constructor() && !query.has_receiver;
    if (!unify(offered.result, constructs ? query.method->owner : wanted.result, bindings)) return nullptr;
    return std::ranges::count(bindings, nullptr) == 0 ? instantiate(model, model.self.owner, bindings) : nullptr;
}

}  // namespace

Passing passing_of(const Type* parameter) {
    if (parameter->is(generated_namespace, "Handle")) return Passing::AsHandle;
    return parameter->is(generated_namespace, "ArrayHandle`1") ? Passing::AsArrayHandle : Passing::AsItIs;
}

bool takes_handles(const Method& model) {
    return std::ranges::any_of(signature_of(model).parameters, [](const Type* type) { return passing_of(type) != Passing::AsItIs; });
}

std::vector<const Method*> find_models(const Workshop& shop, const Assembly& target, const ModelQuery& query) {
    std::vector<const Method*> found;
    for (const MethodDef* model : shop.support.models_of(*query.method->def)) {
        const Method* fitted = fit_model(*model, query);
        if (fitted != nullptr && shop.support.is_usable(target, *model)) found.push_back(fitted);
    }
    return found;
}

bool only_invokes(const MethodDef& method, size_t position) {
    return is_listed(invoking_methods, method) && signature_of(method.self).parameters[position]->is_delegate();
}

bool only_formats(const MethodDef& method) {
    return is_listed(formatting_methods, method) || (method.name == "OnHeap" && method.assembly().is_support_library());
}

bool has_special_handling(const Workshop& shop, const MethodDef& method) {
    return !shop.support.models_of(method).empty() || is_listed(invoking_methods, method) ||
           is_listed(formatting_methods, method) || method.name == "InitializeArray";
}

}  // namespace unheap::transform::stack
