#include "analysis/escape/models.h"

#include <algorithm>
#include <utility>

#include "support/words.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap::points_to {
namespace {

struct ModelRow {
    std::string_view name_space, type;
    std::string_view methods;  // Separated by spaces; empty for all that no earlier row names.
    Model model;
};

constexpr std::string_view interop_services = "System.Runtime.InteropServices";

// clang-format off
constexpr ModelRow model_rows[] = {
    {"System", "Object", ".ctor GetType GetHashCode Equals ReferenceEquals", Model::Reads},
    {"System", "Object", "MemberwiseClone", Model::Scans},
    {"System", "ValueType", "ToString", Model::Reads},
    {"System", "ValueType", "Equals GetHashCode", Model::Scans},
    {"System", "Enum", "ToString GetHashCode Equals HasFlag CompareTo", Model::Reads},
    {"System", "String", "Equals CompareTo GetHashCode", Model::Reads},
    {"System", "String", "Intern", Model::Keeps},
    {"System", "String", "", Model::Text},
    {"System.Text", "StringBuilder", "", Model::Text},
    {compiler_services, "DefaultInterpolatedStringHandler", "AppendLiteral ToStringAndClear ToString Clear", Model::Reads},
    {compiler_services, "DefaultInterpolatedStringHandler", "AppendFormatted", Model::Interpolates},
    {"System.Globalization", "CultureInfo", "get_InvariantCulture", Model::ReturnsInert},
    {"System.Text", "Encoding", "get_UTF8 get_ASCII get_Unicode get_BigEndianUnicode get_UTF32 get_Latin1", Model::ReturnsInert},

    {"System", "Array", "get_Length get_LongLength get_NativeLength get_Rank GetLength GetLongLength GetLowerBound "
                        "GetUpperBound Clear Reverse", Model::Reads},
    {"System", "Array", "Empty", Model::ReturnsInert},
    {"System", "Array", "Copy CopyTo ConstrainedCopy", Model::CopiesToSecond},
    {"System", "Array", "Clone", Model::ClonesArray},
    {"System", "Array", "Fill", Model::Fills},
    {"System", "Array", "Sort IndexOf LastIndexOf BinarySearch", Model::Compares},
    {"System", "Buffer", "BlockCopy ByteLength GetByte SetByte", Model::Reads},
    {"System", "Buffer", "Memmove", Model::CopiesToFirst},
    {"System", "Buffer", "", Model::Scans},
    {"System", "SpanHelpers", "Fill", Model::Fills},
    {"System", "SpanHelpers", "", Model::Scans},
    {"System", "Span`1", "Clear ToString", Model::Reads},
    {"System", "ReadOnlySpan`1", "ToString", Model::Reads},
    {"System", "GC", "KeepAlive SuppressFinalize GetGeneration", Model::Reads},
    {"System", "GC", "AllocateArray AllocateUninitializedArray", Model::ReturnsFresh},

    {"System", "Delegate", "op_Equality op_Inequality Equals GetHashCode get_Method", Model::Reads},
    {"System", "Delegate", "Combine", Model::ReturnsEither},
    {"System", "Delegate", "Remove RemoveAll", Model::ReturnsFirst},
    {"System", "Delegate", "get_Target", Model::Loads},
    {"System", "Delegate", "", Model::Hides},
    {"System", "MulticastDelegate", "op_Equality op_Inequality Equals GetHashCode", Model::Reads},
    {"System", "MulticastDelegate", "", Model::Hides},

    {compiler_services, "Unsafe", "AreSame IsAddressGreaterThan IsAddressLessThan IsNullRef ByteOffset SkipInit", Model::Reads},
    {compiler_services, "Unsafe", "NullRef", Model::ReturnsInert},
    {compiler_services, "Unsafe", "Add Subtract AddByteOffset SubtractByteOffset", Model::Offsets},
    {compiler_services, "Unsafe", "As", Model::Reinterprets},
    {compiler_services, "Unsafe", "AsRef Unbox", Model::ReturnsFirst},
    {compiler_services, "Unsafe", "BitCast", Model::CastsValue},
    {compiler_services, "Unsafe", "AsPointer", Model::Hides},
    {compiler_services, "Unsafe", "", Model::Scans},
    {compiler_services, "RuntimeHelpers", "GetHashCode TryGetHashCode Equals InitializeArray GetMethodTable "
                                          "ObjectHasComponentSize GetElementSize", Model::Reads},
    {compiler_services, "RuntimeHelpers", "CreateSpan", Model::ReturnsInert},
    {compiler_services, "RuntimeHelpers", "GetObjectValue", Model::ReturnsFirst},
    {interop_services, "MemoryMarshal", "GetArrayDataReference", Model::Reinterprets},
    {"", "<PrivateImplementationDetails>", "InlineArrayElementRef InlineArrayFirstElementRef", Model::Reinterprets},
    {"", "<PrivateImplementationDetails>", "InlineArrayAsSpan InlineArrayAsReadOnlySpan", Model::MakesSpan},

    {"System.Threading", "Monitor", "", Model::Reads},
    {"System.Threading", "Lock", "Enter TryEnter EnterAndGetCurrentThreadId Exit", Model::Reads},
    {"System.Threading", "Interlocked", "Exchange CompareExchange", Model::Exchanges},
    {"System.Threading", "Volatile", "Read", Model::Loads},
    {"System.Threading", "Volatile", "Write", Model::Exchanges},
    {"System.Threading", "ThreadPool", "QueueUserWorkItem UnsafeQueueUserWorkItem", Model::Keeps},
    {"System.Threading", "Thread", "Start", Model::Keeps},
    {"System.Threading.Tasks", "Task", "FromResult", Model::Completes},
    {"System.Threading.Tasks", "Task", "Run ContinueWith Start", Model::Keeps},
    {"System.Threading.Tasks", "Task`1", "ContinueWith", Model::Keeps},
    {"System.Threading.Tasks", "TaskFactory", "StartNew", Model::Keeps},
    {compiler_services, "AsyncTaskMethodBuilder", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {compiler_services, "AsyncTaskMethodBuilder`1", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {compiler_services, "AsyncValueTaskMethodBuilder", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {compiler_services, "AsyncValueTaskMethodBuilder`1", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {compiler_services, "AsyncVoidMethodBuilder", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {compiler_services, "AsyncIteratorMethodBuilder", "AwaitOnCompleted AwaitUnsafeOnCompleted", Model::Keeps},
    {interop_services, "GCHandle", ".ctor Alloc set_Target", Model::Keeps},
    {"System", "WeakReference", ".ctor set_Target", Model::Keeps},
    {"System", "WeakReference`1", ".ctor SetTarget", Model::Keeps},
    {"System.Runtime.ExceptionServices", "ExceptionDispatchInfo", "Throw", Model::Keeps},
};
// clang-format on

// Whether a value of the type can carry an address out of a call.
bool may_hold_address(const Type* type) {
    return type->stack == StackKind::ByRef || type->stack == StackKind::Unknown ||
           (type->stack == StackKind::Struct && is_byref_like(type));
}

// Quicker to see than an attribute.
bool has_several_instance_fields(const TypeDef& def) {
    bool has_one = false;
    return std::ranges::any_of(
        fields_of(def), [&](const FieldDef& field) { return !field.is_static() && std::exchange(has_one, true); });
}

}  // namespace

Model find_model(const MethodDef& method) {
    const TypeDef& owner = *method.owner;
    if (owner.enclosing != nullptr || method.missing) return Model::None;
    // Before .NET Core, Unsafe came in a package of its name.
    const bool trusted = is_framework(owner) || owner.assembly->name() == "System.Runtime.CompilerServices.Unsafe";
    if (!trusted && !owner.name.starts_with('<')) return Model::None;
    for (const ModelRow& row : model_rows) {
        if (row.type == owner.name && row.name_space == owner.name_space &&
            (row.methods.empty() || lists_word(row.methods, method.name))) {
            return row.model;
        }
    }
    return Model::None;
}

bool converts_text(const Method& method) {
    return method.owner->is("System.Text", "Encoding") &&
           lists_word("GetString GetBytes GetChars GetByteCount GetCharCount TryGetBytes TryGetChars",
                      method.def->name);
}

bool is_empty_array(const FieldDef& field) {
    if (!field.is_readonly() || !is_framework(*field.owner)) return false;
    return field.name == "s_emptyArray" || field.name == "_emptyArray" ||
           (field.name == "Value" && field.owner->name == "EmptyArray`1");
}

bool only_borrows_addresses(const Method& method) {
    const Signature& signature = signature_of(method);
    const auto is_way_back = [](const Type* type) {
        if (type->kind == TypeKind::ByRef) return may_hold_address(type->element);
        return may_hold_address(type) && span_element(type) == nullptr;
    };
    return is_framework(*method.def->owner) && !may_hold_address(signature.result) &&
           !(signature.has_this() && may_hold_address(method.owner)) &&
           std::ranges::none_of(signature.parameters, is_way_back) && method.def->name != "AsPointer";
}

bool is_declared_inline_array(const Type* type) {
    return type->stack == StackKind::Struct && type->def != nullptr && !type->def->missing && type->def->token &&
           !is_framework(*type->def) && !has_several_instance_fields(*type->def) &&
           find_attribute(*type->def, {compiler_services, "InlineArrayAttribute"});
}

bool is_framework(const TypeDef& def) {
    return !def.missing && def.assembly != nullptr &&
           (def.assembly->is_framework() || def.assembly == def.assembly->universe().core_library());
}

bool struct_carries_references(const Type* type) {
    const Layout& layout = layout_of(type);
    return !layout.known() || layout.has_references || layout.has_byrefs;
}

const Type* span_element(const Type* type) {
    if (type->arguments.size() != 1) return nullptr;
    return type->is("System", "Span`1") || type->is("System", "ReadOnlySpan`1") ? type->arguments[0] : nullptr;
}

bool points_to_plain_data(const Type* type) {
    const Type* element = type->kind == TypeKind::ByRef ? type->element : span_element(type);
    return element != nullptr && !carries_references(element);
}

}  // namespace unheap::points_to
