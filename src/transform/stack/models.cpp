#include "transform/stack/models.h"

#include <algorithm>

#include "types/hierarchy.h"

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
        for (size_t at = list.methods.find(method.name); at != std::string_view::npos;
             at = list.methods.find(method.name, at + 1)) {
            const size_t end = at + method.name.size();
            if (at > 0 && end < list.methods.size() && list.methods[at - 1] == ' ' && list.methods[end] == ' ')
                return true;
        }
        return false;
    };
    return std::ranges::any_of(lists, names_it) && !method.missing && is_framework_code(owner);
}

}  // namespace

bool only_invokes(const MethodDef& method, size_t position) {
    return is_listed(invoking_methods, method) && signature_of(method.self).parameters[position]->is_delegate();
}

bool only_formats(const MethodDef& method) {
    return is_listed(formatting_methods, method) || (method.name == "OnHeap" && method.assembly().is_support_library());
}

bool is_model_class(const Type* type) {
    if (type->def == nullptr || !type->def->assembly->is_support_library() || !type->is_reference()) return false;
    while (base_of(type) != nullptr && base_of(type)->primitive != ElementType::Object) type = base_of(type);
    const std::string_view family = type->def->name;
    return family == "Reader`1" || family == "Sequence`1" || family == "Loop`1" || family == "Ranking`1" ||
           family == "Sink`1" || family == "CursorLoop`2";
}

bool needs_cloning(const MethodDef& method) {
    if (method.missing || !method.token || !method.assembly().is_support_library()) return false;
    const std::string_view owner = method.owner->name;
    if (owner == "Intrinsics" || is_model_class(method.self.owner)) return true;
    const bool is_in_model = owner.starts_with("Linq");
    return is_in_model && (method.impl_flags & (impl_flag::no_inlining | impl_flag::aggressive_inlining)) == 0;
}

bool is_never_cloned(const MethodDef& method) {
    return method.assembly().is_support_library() && (method.impl_flags & impl_flag::no_inlining) != 0;
}

bool has_special_handling(const Workshop& shop, const MethodDef& method) {
    return !shop.support.models_of(method).empty() || is_listed(invoking_methods, method) ||
           is_listed(formatting_methods, method) || method.name == "InitializeArray";
}

}  // namespace unheap::transform::stack
