#include "transform/collections/members.h"

#include <algorithm>

#include "transform/added_code.h"
#include "transform/support_library.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap::transform::collections {
namespace {

constexpr std::string_view generic_collections = "System.Collections.Generic";

constexpr Family array_family{"", "ArrayLease`2"};

constexpr Family families[] = {
    {"List`1", "ListLease`2", "KeepableListLease`1"},
    {"StringBuilder", "BuilderLease"},
    {"Dictionary`2", "DictionaryLease`2", "KeepableDictionaryLease`2", true, true},
    {"HashSet`1", "SetLease`1", "KeepableSetLease`1", true, true},
    {"Stack`1", "StackLease`1", "", false, true},
    {"Queue`1", "QueueLease`1", "", false, true},
    {"PriorityQueue`2", "PriorityQueueLease`2"},
};

// The names are separated, and surrounded, by spaces.
struct MemberGroup {
    std::string_view names;
    MemberUse use;
};

constexpr MemberGroup own_members[] = {
    {" Clone get_Count get_IsReadOnly get_Comparer GetType ToString ToArray CopyTo Peek TryPeek ContainsValue IndexOf "
     "LastIndexOf BinarySearch GetRange Slice Find FindAll FindIndex FindLast FindLastIndex Exists TrueForAll ForEach "
     "ConvertAll Reverse get_Length set_Length get_Chars set_Chars Append AppendLine AppendJoin Replace ",
     {}},
    {" Add TryAdd set_Item Insert Push Enqueue ", {effect::inserts}},
    {" AddRange InsertRange EnqueueRange ", {effect::inserts_many | effect::lends_storage}},
    {" UnionWith ", {effect::inserts_many}},
    {" get_Item Contains ContainsKey TryGetValue IsSubsetOf IsSupersetOf IsProperSubsetOf IsProperSupersetOf Overlaps "
     "SetEquals ",
     {effect::looks_up}},
    {" Clear RemoveAt RemoveAll RemoveRange Pop TryPop Dequeue TryDequeue EnqueueDequeue DequeueEnqueue ",
     {effect::removes}},
    {" RemoveWhere ", {effect::removes | effect::frees_slots}},
    {" Remove ExceptWith IntersectWith ", {effect::looks_up | effect::removes | effect::frees_slots}},
    {" Sort ", {effect::sorts}},
    {" AppendFormat ", {effect::lends_storage}},
    {" GetEnumerator get_Keys get_Values get_UnorderedItems AsReadOnly ", {0, Role::View}},
};

constexpr MemberGroup view_members[] = {
    {" MoveNext get_Current Dispose get_Count CopyTo IndexOf GetType AppendLiteral ", {}},
    {" get_Item Contains ContainsKey TryGetValue ", {effect::looks_up}},
    {" AppendFormatted ", {effect::lends_storage}},
    {" GetEnumerator ", {0, Role::View}},
};

constexpr MemberGroup writer_members[] = {
    {" Write WriteLine Flush Close Dispose ToString get_NewLine set_NewLine get_FormatProvider get_Encoding ", {}},
    {" GetStringBuilder ", {0, Role::Itself}},
};

constexpr MemberGroup query_operators[] = {
    {" Aggregate All Any Average Count LongCount ElementAt ElementAtOrDefault First FirstOrDefault Last LastOrDefault "
     "Single SingleOrDefault Max MaxBy Min MinBy Sum SequenceEqual ToArray ToList ToDictionary ToLookup ",
     {}},
    {" Contains ", {effect::looks_up}},
    {" Where Select SelectMany OrderBy OrderByDescending Order OrderDescending ThenBy ThenByDescending Reverse Concat "
     "Append Prepend Skip SkipWhile SkipLast Take TakeWhile TakeLast DefaultIfEmpty Zip Cast OfType GroupBy Join Index "
     "Chunk DistinctBy AsEnumerable ",
     {0, Role::View}},
    {" Distinct Union Except Intersect ", {effect::copies_slots, Role::View}},
};

// Of the reused collections, and of String: they are done with a sequence or a delegate when they return.
constexpr MemberGroup consuming_members[] = {
    {" .ctor AddRange InsertRange EnqueueRange Append AppendLine AppendJoin Join Concat Sort Find FindAll FindIndex "
     "FindLast FindLastIndex Exists TrueForAll ForEach ConvertAll RemoveAll RemoveWhere ",
     {}},
    {" UnionWith ExceptWith IntersectWith SymmetricExceptWith IsSubsetOf IsSupersetOf IsProperSubsetOf "
     "IsProperSupersetOf Overlaps SetEquals ",
     {effect::looks_up | effect::copies_slots}},
};

constexpr MemberGroup collection_extensions[] = {
    {" GetValueOrDefault ", {effect::looks_up}},
    {" TryAdd ", {effect::looks_up | effect::inserts}},
};

constexpr MemberGroup immutable_factories[] = {
    {" CreateRange AddRange ToImmutableArray ToImmutableList ToImmutableHashSet ToImmutableDictionary ", {}},
};

constexpr MemberGroup array_consumers[] = {
    {" .ctor Copy ConstrainedCopy BlockCopy CopyTo Clear Fill Sort Reverse IndexOf LastIndexOf BinarySearch Exists "
     "Find FindIndex InitializeArray Split Trim TrimStart TrimEnd IndexOfAny LastIndexOfAny Join Concat Format Combine "
     "Append AppendFormat AppendJoin Insert ToString ToBase64String ToHexString ToInt16 ToInt32 ToInt64 ToUInt16 "
     "ToUInt32 ToUInt64 ToSingle ToDouble GetBytes GetChars GetString GetByteCount GetCharCount ",
     {}},
};

std::optional<MemberUse> find_member_use(std::span<const MemberGroup> groups, const Method& method) {
    const std::string word = ' ' + std::string(method.def->name) + ' ';
    const auto found =
        std::ranges::find_if(groups, [&](const MemberGroup& group) { return group.names.find(word) != word.npos; });
    return found == groups.end() ? std::nullopt : std::optional(found->use);
}

bool is_string_builder(const Type* type) { return type->is("System.Text", "StringBuilder"); }

bool is_builder_handler(const Type* type) {
    return type->def != nullptr && type->def->enclosing != nullptr && is_string_builder(type->def->enclosing->self) &&
           type->def->name == "AppendInterpolatedStringHandler";
}

bool is_collection_interface(const Type* type) {
    return type->is_interface() && type->def->name_space.starts_with("System.Collections") &&
           type->def->name.find("Compar") == std::string_view::npos;
}

MemberUse refine_for_builder(const Method& method, MemberUse use) {
    const Signature& signature = signature_of(method);
    if (is_string_builder(signature.result)) use.result = Role::Itself;
    const bool replaces_text = method.def->name == "Replace" && signature.parameters[0]->primitive != ElementType::Char;
    if (replaces_text || method.def->name == "Insert") use.effects = effect::splits;
    return use;
}

std::optional<MemberUse> use_of_array(const Method& method) {
    const Type* owner = method.owner;
    const bool is_span = owner->is("System", "Span`1") || owner->is("System", "ReadOnlySpan`1");
    if (is_span || method.is("System", "MemoryExtensions", "AsSpan")) return MemberUse{0, Role::Borrowed};
    if (method.is("System.Collections.Immutable", "ImmutableArray", "Create")) return MemberUse();
    constexpr std::string_view owners =
        " String StringBuilder Array Buffer BitConverter Convert Encoding Path Guid RuntimeHelpers ";
    const bool is_listed =
        owners.find(' ' + std::string(owner->def->name) + ' ') != owners.npos || family_of(owner) != nullptr;
    if (!is_listed) return {};
    return find_member_use(array_consumers, method);
}

// A type variable could be an element or a seed, which the method may keep or return.
bool is_only_read(const Type* declared, Role role) {
    if (role == Role::Callback) return declared->is_delegate();
    if (declared->kind == TypeKind::ByRef) return is_builder_handler(declared->element);
    return role != Role::Writer && (is_collection_interface(declared) || is_string_builder(declared) ||
                                    declared->is("System.Linq", "IOrderedEnumerable`1"));
}

}  // namespace

const Family* family_of(const Type* type) {
    if (type->kind == TypeKind::Vector) return &array_family;
    const TypeDef* def = type->def;
    if (def == nullptr || def->enclosing != nullptr) return nullptr;
    if (def->name_space != generic_collections && def->name_space != "System.Text") return nullptr;
    const auto* found = std::ranges::find(families, def->name, &Family::name);
    return found != std::end(families) && is_framework_code(*def) ? found : nullptr;
}

const Type* collection_made_by(const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::NewArray) return instruction.type;
    if (instruction.op != ir::Op::NewObject && instruction.op != ir::Op::Call) return nullptr;
    const Method& method = *instruction.method;
    if (method.is(generated_namespace, "Gathered`1", "ToList")) return instruction.type;
    if (instruction.op == ir::Op::Call && !method.is("System.Linq", "Enumerable", "ToList")) return nullptr;
    if (method.def->missing || instruction.type->incomplete || !is_framework_code(*method.def->owner)) return nullptr;
    if (!instruction.type->is_array() && family_of(instruction.type) != nullptr) return instruction.type;
    const bool makes_builder = method.owner->is("System.IO", "StringWriter") &&
                               std::ranges::none_of(signature_of(method).parameters, is_string_builder);
    const TypeDef* builder =
        makes_builder ? method.owner->universe->find_core_type({"System.Text", "StringBuilder"}) : nullptr;
    return builder != nullptr ? builder->self : nullptr;
}

bool is_buffer_site(const ir::Body& body, const ir::Instruction& instruction) {
    if (instruction.op != ir::Op::NewArray || instruction.block == ir::BlockId::None) return false;
    const ir::Instruction& length = body[body.argument_pool[instruction.first_argument]];
    const Type* element = instruction.type->element;
    if (length.op != ir::Op::Integer || length.type->stack != StackKind::Int32 || length.integer <= 0) return false;
    // A pointer cannot be a generic argument.
    if (element->incomplete || element->kind == TypeKind::Pointer || element->kind == TypeKind::FunctionPointer)
        return false;
    return array_size(instruction.type, static_cast<uint64_t>(length.integer)).value_or(0) <= uint64_t{max_spare_bytes};
}

bool gives_stock_encoding(const ir::Instruction& instruction) {
    return instruction.op == ir::Op::Call && instruction.argument_count == 0 &&
           instruction.method->def->name != "get_Default" && instruction.method->owner->is("System.Text", "Encoding");
}

bool is_collection_or_interface(const Type* type) {
    return type->is_reference() && !type->is_array() && (family_of(type) != nullptr || is_collection_interface(type));
}

bool looks_up_one_key(const ir::Instruction& call) {
    constexpr MemberGroup look_ups[] = {{" get_Item Contains ContainsKey TryGetValue Remove ", {}}};
    return call.is_call() && call.extra == 0 && family_of(call.method->owner) != nullptr &&
           find_member_use(look_ups, *call.method);
}

bool stores_as_element(const Method& method, size_t parameter, const Type* collection) {
    constexpr MemberGroup stores[] = {{" Add TryAdd set_Item Insert Push Enqueue ", {}}};
    const Family* family = family_of(method.owner);
    if (family == nullptr || family->name == "HashSet`1" || family->name == "PriorityQueue`2") return false;
    const TypeList arguments = method.owner->arguments;
    return !arguments.empty() && arguments.back() == collection &&
           parameter + 1 == signature_of(method).parameters.size() && find_member_use(stores, method);
}

bool only_moves_elements(const Method& method) {
    constexpr MemberGroup of_any_owner[] = {{" MoveNext Dispose get_Count ", {}}};
    constexpr MemberGroup typed[] = {
        {" Add TryAdd set_Item Insert Push Enqueue get_Item TryGetValue ContainsKey Remove RemoveAt "
         "Clear Pop TryPop Peek TryPeek Dequeue TryDequeue GetEnumerator get_Keys get_Values "
         "get_Current get_Key get_Value Deconstruct ",
         {}}};
    return find_member_use(of_any_owner, method) ||
           (!method.owner->arguments.empty() && find_member_use(typed, method));
}

std::optional<MemberUse> use_as_receiver(const Method& method, Role role) {
    if (role == Role::Callback) return method.def->name == "Invoke" ? std::optional(MemberUse()) : std::nullopt;
    if (role == Role::Writer) return find_member_use(writer_members, method);
    if (role == Role::View) {
        if (method.def->is_constructor() && is_builder_handler(method.owner)) return MemberUse();
        return find_member_use(view_members, method);
    }
    const std::optional<MemberUse> use = find_member_use(own_members, method);
    return use && is_string_builder(method.owner) ? refine_for_builder(method, *use) : use;
}

std::optional<MemberUse> use_as_argument(const Method& method, size_t parameter, Role role, const Type* collection) {
    const Type* owner = method.owner;
    const TypeList declared = signature_of(method.def->self).parameters;
    if (parameter >= declared.size()) return {};
    if (method.is("System", "ArgumentNullException", "ThrowIfNull")) return MemberUse();
    const bool is_array = declared[parameter]->kind == TypeKind::Vector || declared[parameter]->is("System", "Array");
    if (is_array && role == Role::Itself) return use_of_array(method);
    if (!is_only_read(declared[parameter], role)) return {};

    const bool makes_set = method.def->name == "ToHashSet" ||
                           (method.def->is_constructor() && owner->is(generic_collections, "HashSet`1"));
    // The copy of a set may get the capacity of its source.
    if (makes_set) return collection->is(generic_collections, "HashSet`1") ? std::nullopt : std::optional(MemberUse());
    if (method.def->is_constructor() && is_builder_handler(owner)) return MemberUse{0, Role::View};
    if (method.is("System.IO", "StringWriter", ".ctor")) return MemberUse{0, Role::Writer};
    if (owner->is("System.Linq", "Enumerable")) return find_member_use(query_operators, method);
    if (owner->is(generic_collections, "CollectionExtensions")) return find_member_use(collection_extensions, method);
    if (method.is("System", "AggregateException", ".ctor")) return MemberUse();
    const TypeDef& outermost = owner->def->enclosing != nullptr ? *owner->def->enclosing : *owner->def;
    if (outermost.name_space == "System.Collections.Immutable") return find_member_use(immutable_factories, method);
    if (family_of(owner) == nullptr && owner->primitive != ElementType::String) return {};
    // A constructor would keep a delegate.
    if (method.def->is_constructor() && role == Role::Callback) return {};
    return find_member_use(consuming_members, method);
}

}  // namespace unheap::transform::collections
