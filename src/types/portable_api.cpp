#include "types/portable_api.h"

namespace unheap {
namespace {

constexpr std::string_view every_number =
    "CompareTo Equals GetHashCode ToString() ToString(String) ToString(IFormatProvider) "
    "ToString(String,IFormatProvider)";
constexpr std::string_view every_float =
    "CompareTo Equals GetHashCode IsNaN ToString() ToString(String) ToString(IFormatProvider) "
    "ToString(String,IFormatProvider)";
// Not true of the overloads that came with generic math, which the support library does not call.
constexpr std::string_view every_parser = "Parse TryParse";
constexpr std::string_view text_parser = "Parse(String,Globalization.NumberStyles,IFormatProvider)";
constexpr std::string_view every_exception = ".ctor() .ctor(String)";
constexpr std::string_view every_delegate = ".ctor Invoke";
constexpr std::string_view every_enumerator = "MoveNext get_Current Dispose";
constexpr std::string_view every_tuple = ".ctor get_Item1 get_Item2 get_Item3 get_Item4";
constexpr std::string_view every_span =
    ".ctor(!0[]) .ctor(Void*,Int32) get_Item get_Length get_IsEmpty Slice CopyTo "
    "ToArray op_Implicit Clear Fill";

// clang-format off
constexpr PortableType portable_types[] = {
    {0, "System.Object", ".ctor Equals GetHashCode GetType ReferenceEquals ToString"},
    {0, "System.ValueType", ".ctor Equals GetHashCode ToString"},
    {0, "System.Enum", "CompareTo Equals GetHashCode HasFlag ToString()"},
    {0, "System.Boolean", "CompareTo Equals GetHashCode ToString"},
    {0, "System.Char", "CompareTo Equals GetHashCode ToString"},
    {0, "System.SByte", every_number}, {0, "System.Byte", every_number},
    {0, "System.Int16", every_number}, {0, "System.UInt16", every_number},
    {0, "System.Int32", every_number}, {0, "System.UInt32", every_number},
    {0, "System.Int64", every_number}, {0, "System.UInt64", every_number},
    {0, "System.Single", every_float}, {0, "System.Double", every_float}, {0, "System.Decimal", every_number},
    {0, "System.IntPtr", "Zero"}, {0, "System.UIntPtr", "Zero"}, {0, "System.Void", ""},
    {0, "System.String",
     "Empty get_Chars get_Length op_Equality op_Inequality IsNullOrEmpty ToString() GetHashCode() Equals Substring "
     "Concat(String,String) Concat(String,String,String) Concat(String,String,String,String) Concat(String[]) "
     ".ctor(Char[],Int32,Int32) .ctor(Char*,Int32,Int32) .ctor(Char,Int32) IndexOf(Char) IndexOf(Char,Int32) "
     "CompareOrdinal CopyTo(Int32,Char[],Int32,Int32)"},
    {0, "System.Array", "Clear(Array,Int32,Int32) Copy CopyTo get_Length GetLength IndexOf Resize Reverse(Array) Sort"},
    {0, "System.Buffer", "BlockCopy"},
    {0, "System.BitConverter", "IsLittleEndian DoubleToInt64Bits Int64BitsToDouble ToInt16(Byte[],Int32) ToUInt16(Byte[],Int32) "
     "ToInt32(Byte[],Int32) ToUInt32(Byte[],Int32) ToInt64(Byte[],Int32) ToUInt64(Byte[],Int32) "
     "ToSingle(Byte[],Int32) ToDouble(Byte[],Int32)"},
    {0, "System.Math", "Max(Int32,Int32) Min(Int32,Int32) Max(Int64,Int64) Min(Int64,Int64)"},
    {0, "System.GC", "KeepAlive SuppressFinalize"},
    {0, "System.Type", "GetTypeFromHandle op_Equality op_Inequality get_IsPrimitive get_IsValueType"},
    {0, "System.RuntimeTypeHandle", ""}, {0, "System.RuntimeFieldHandle", ""}, {0, "System.RuntimeMethodHandle", ""},
    {0, "System.Nullable`1", ".ctor get_HasValue get_Value GetValueOrDefault"},
    {0, "System.Delegate", ""}, {0, "System.MulticastDelegate", ""},
    {0, "System.Action", every_delegate}, {0, "System.Action`1", every_delegate}, {0, "System.Action`2", every_delegate},
    {0, "System.Func`1", every_delegate}, {0, "System.Func`2", every_delegate}, {0, "System.Func`3", every_delegate},
    {0, "System.Predicate`1", every_delegate}, {0, "System.Comparison`1", every_delegate},
    {0, "System.Tuple`2", every_tuple}, {0, "System.Tuple`3", every_tuple}, {0, "System.Tuple`4", every_tuple},
    {0, "System.IDisposable", "Dispose"}, {0, "System.IEquatable`1", "Equals"},
    {0, "System.IComparable", "CompareTo"}, {0, "System.IComparable`1", "CompareTo"},
    {0, "System.IFormattable", "ToString"}, {0, "System.IFormatProvider", ""},
    {0, "System.Exception", every_exception},
    {0, "System.ArgumentException", ".ctor() .ctor(String) .ctor(String,String)"},
    {0, "System.ArgumentNullException", every_exception},
    {0, "System.ArgumentOutOfRangeException", every_exception},
    {0, "System.ArrayTypeMismatchException", every_exception},
    {0, "System.IndexOutOfRangeException", every_exception},
    {0, "System.InvalidCastException", every_exception},
    {0, "System.InvalidOperationException", every_exception},
    {0, "System.NotSupportedException", every_exception},
    {0, "System.NullReferenceException", every_exception},
    {0, "System.OverflowException", every_exception},
    {0, "System.Globalization.CultureInfo", "get_CurrentCulture get_InvariantCulture"},
    {0, "System.Text.StringBuilder",
     ".ctor Clear get_Length set_Length get_Capacity get_Chars ToString Append(String) Append(String,Int32,Int32) "
     "Append(Char) Append(Char,Int32) Append(Boolean) Append(SByte) Append(Byte) Append(Int16) Append(UInt16) "
     "Append(Int32) Append(UInt32) Append(Int64) Append(UInt64) Append(Single) Append(Double) Append(Decimal) "
     "Append(Object) AppendLine() AppendLine(String)"},
    {0, "System.String",
     "ToCharArray() IndexOf(Char,Int32,Int32) IndexOf(String,Int32,Int32,StringComparison) IndexOfAny "
     "LastIndexOf(Char,Int32,Int32) Compare(String,Int32,String,Int32,Int32,StringComparison) "
     "Compare(String,String,StringComparison) "
     "Split(Char[],Int32,StringSplitOptions) StartsWith(String,StringComparison) EndsWith(String,StringComparison)"},
    {0, "System.Char", "IsWhiteSpace"}, {0, "System.StringComparison", ""}, {0, "System.StringSplitOptions", ""},
    {0, "System.SByte", text_parser}, {0, "System.SByte", "TryParse(String,Globalization.NumberStyles,IFormatProvider,SByte&)"},
    {0, "System.Byte", text_parser}, {0, "System.Byte", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Byte&)"},
    {0, "System.Int16", text_parser}, {0, "System.Int16", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Int16&)"},
    {0, "System.UInt16", text_parser}, {0, "System.UInt16", "TryParse(String,Globalization.NumberStyles,IFormatProvider,UInt16&)"},
    {0, "System.Int32", text_parser}, {0, "System.Int32", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Int32&)"},
    {0, "System.UInt32", text_parser}, {0, "System.UInt32", "TryParse(String,Globalization.NumberStyles,IFormatProvider,UInt32&)"},
    {0, "System.Int64", text_parser}, {0, "System.Int64", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Int64&)"},
    {0, "System.UInt64", text_parser}, {0, "System.UInt64", "TryParse(String,Globalization.NumberStyles,IFormatProvider,UInt64&)"},
    {0, "System.Single", text_parser}, {0, "System.Single", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Single&)"},
    {0, "System.Double", text_parser}, {0, "System.Double", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Double&)"},
    {0, "System.Decimal", text_parser}, {0, "System.Decimal", "TryParse(String,Globalization.NumberStyles,IFormatProvider,Decimal&)"},
    {0, "System.Convert",
     "ToSByte(String,Int32) ToByte(String,Int32) ToInt16(String,Int32) ToUInt16(String,Int32) ToInt32(String,Int32) "
     "ToUInt32(String,Int32) ToInt64(String,Int32) ToUInt64(String,Int32)"},
    {0, "System.Environment", "get_Version"}, {0, "System.Version", "get_Major"},
    {0, "System.OutOfMemoryException", every_exception}, {0, "System.Threading.Interlocked", "CompareExchange(!!0&,!!0,!!0)"},
    {0, "System.Globalization.CultureInfo", "get_CompareInfo"}, {0, "System.Globalization.CompareOptions", ""},
    {0, "System.Globalization.CompareInfo",
     "Compare(String,Int32,Int32,String,Int32,Int32,Globalization.CompareOptions)"},
    {0, "System.Globalization.NumberFormatInfo", "GetInstance get_NegativeSign get_PositiveSign"},
    {0, "System.Globalization.NumberStyles", ""}, {0, "System.Text.StringBuilder", "get_MaxCapacity AppendFormat(String,Object)"},
    {0, "System.StringComparer", "get_Ordinal get_OrdinalIgnoreCase get_InvariantCulture get_InvariantCultureIgnoreCase"},
    {0, "System.IO.StringWriter", ".ctor"},
    {0, "System.Collections.IEnumerable", "GetEnumerator"},
    {0, "System.Collections.IEnumerator", "MoveNext get_Current"},
    {0, "System.Collections.Generic.IEnumerable`1", "GetEnumerator"},
    {0, "System.Collections.Generic.IEnumerator`1", "get_Current"},
    {0, "System.Collections.Generic.ICollection`1", "get_Count Contains CopyTo"},
    {0, "System.Collections.Generic.IList`1", "get_Item"},
    {0, "System.Collections.Generic.IComparer`1", "Compare"},
    {0, "System.Collections.Generic.IEqualityComparer`1", "Equals GetHashCode"},
    {0, "System.Collections.Generic.Comparer`1", "get_Default Compare"},
    {0, "System.Collections.Generic.EqualityComparer`1", "get_Default Equals GetHashCode"},
    {0, "System.Collections.Generic.KeyValuePair`2", ".ctor get_Key get_Value"},
    {0, "System.Collections.Generic.List`1",
     ".ctor Add AddRange Clear get_Capacity get_Count get_Item set_Item GetEnumerator RemoveRange ToArray"},
    {0, "System.Collections.Generic.List`1+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.Dictionary`2",
     ".ctor() .ctor(Int32,Collections.Generic.IEqualityComparer`1<!0>) Add "
     ".ctor(Collections.Generic.IDictionary`2<!0,!1>,Collections.Generic.IEqualityComparer`1<!0>) "
     "Clear get_Count get_Keys get_Values GetEnumerator TryGetValue"},
    {0, "System.Collections.Generic.Dictionary`2+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.Dictionary`2+KeyCollection", "get_Count GetEnumerator"},
    {0, "System.Collections.Generic.Dictionary`2+KeyCollection+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.Dictionary`2+ValueCollection", "get_Count GetEnumerator"},
    {0, "System.Collections.Generic.Dictionary`2+ValueCollection+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.HashSet`1",
     ".ctor() .ctor(Collections.Generic.IEqualityComparer`1<!0>) "
     ".ctor(Collections.Generic.IEnumerable`1<!0>,Collections.Generic.IEqualityComparer`1<!0>) "
     "Add Clear Contains get_Count GetEnumerator"},
    {0, "System.Collections.Generic.HashSet`1+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.Queue`1", ".ctor Enqueue Clear get_Count GetEnumerator"},
    {0, "System.Collections.Generic.Queue`1+Enumerator", every_enumerator},
    {0, "System.Collections.Generic.Stack`1", ".ctor Push Clear get_Count GetEnumerator"},
    {0, "System.Collections.Generic.Stack`1+Enumerator", every_enumerator},
    {0, "System.Runtime.CompilerServices.RuntimeHelpers",
     "InitializeArray RunClassConstructor EnsureSufficientExecutionStack"},

    {0, "System.Collections.Generic.LinkedList`1", "GetEnumerator"},
    {0, "System.Collections.Generic.LinkedList`1+Enumerator", every_enumerator},
    {0, "System.Linq.Enumerable", "Empty First Range ToArray"}, {0, "System.Linq.IOrderedEnumerable`1", ""},
    {0, "System.WeakReference", ".ctor(Object) get_Target set_Target"},
    {0, "System.Runtime.Serialization.FormatterServices", "GetUninitializedObject"},
    {0, "System.IConvertible", "ToBoolean ToByte ToInt32 ToUInt32 ToInt64 ToUInt64 ToSingle ToDouble ToDecimal"},

    {3, "System.Span`1", every_span}, {3, "System.ReadOnlySpan`1", every_span},
    {3, "System.MemoryExtensions", "AsSpan(String) AsSpan(String,Int32) AsSpan(String,Int32,Int32) AsSpan(!!0[])"},
    {3, "System.Runtime.InteropServices.MemoryMarshal", "CreateSpan CreateReadOnlySpan GetReference"},
    {3, "System.Collections.Generic.Dictionary`2", "EnsureCapacity"},
    {3, "System.Collections.Generic.HashSet`1", ".ctor EnsureCapacity"},
    {6, "System.Collections.Generic.Queue`1", "EnsureCapacity"},
    {6, "System.Collections.Generic.Stack`1", "EnsureCapacity"},
    {6, "System.Collections.Generic.PriorityQueue`2", ".ctor Clear EnsureCapacity"},
    {3, "System.MemoryExtensions",
     "StartsWith(ReadOnlySpan`1<System.Char>,ReadOnlySpan`1<System.Char>,StringComparison) "
     "EndsWith(ReadOnlySpan`1<System.Char>,ReadOnlySpan`1<System.Char>,StringComparison) "
     "IndexOf(ReadOnlySpan`1<System.Char>,ReadOnlySpan`1<System.Char>,StringComparison)"},
    {3, "System.MemoryExtensions",
     "IndexOf(ReadOnlySpan`1<!!0>,!!0) IndexOfAny(ReadOnlySpan`1<!!0>,!!0,!!0) "
     "IndexOfAny(ReadOnlySpan`1<!!0>,!!0,!!0,!!0) IndexOfAny(ReadOnlySpan`1<!!0>,ReadOnlySpan`1<!!0>)"},
    {8, "System.MemoryExtensions", "Count(ReadOnlySpan`1<!!0>,!!0)"},
    {3, "System.String",
     "Concat(ReadOnlySpan`1<System.Char>,ReadOnlySpan`1<System.Char>,ReadOnlySpan`1<System.Char>,"
     "ReadOnlySpan`1<System.Char>)"},
    {3, "System.Boolean", "Parse TryParse"}, {3, "System.Byte", every_parser}, {3, "System.Decimal", every_parser},
    {3, "System.Int16", every_parser}, {3, "System.Int32", every_parser}, {3, "System.Int64", every_parser},
    {3, "System.UInt16", every_parser}, {3, "System.UInt32", every_parser}, {3, "System.UInt64", every_parser},
    {3, "System.Single", every_parser}, {3, "System.Double", every_parser}, {3, "System.SByte", every_parser},
    {3, "System.Text.StringBuilder", "Append(Char*,Int32) CopyTo(Int32,Span`1<System.Char>,Int32)"},
    {6, "System.ISpanFormattable", "TryFormat"}, {8, "System.Enum", "TryFormat ToString(String)"},
    {6, "System.Enum", every_parser}, {0, "System.Type", "get_IsEnum"},
    {5, "System.Runtime.InteropServices.CollectionsMarshal", "AsSpan"},
    {8, "System.Runtime.InteropServices.CollectionsMarshal", "SetCount"},
    {6, "System.Runtime.CompilerServices.DefaultInterpolatedStringHandler",
     ".ctor AppendLiteral AppendFormatted ToStringAndClear"},
    {7, "System.Runtime.CompilerServices.Unsafe", "Add As AsPointer AsRef IsNullRef NullRef SizeOf"},
    {8, "System.Runtime.CompilerServices.InlineArrayAttribute", ".ctor"},
};
// clang-format on

}  // namespace

std::span<const PortableType> portable_api() { return portable_types; }

}  // namespace unheap
