// Types, interned: two types are the same exactly when their pointers are equal.
//
// Type variables go by position, as in signatures: `!0` is one type everywhere, and the method or type at hand gives it
// its meaning. Custom modifiers are dropped. Everything here lives as long as its Universe and may be shared by
// threads.
#pragma once

#include <span>
#include <string_view>

#include "metadata/flags.h"
#include "metadata/token.h"
#include "support/lazy.h"

namespace unheap {

class Assembly;
class Universe;
struct FieldDef;
struct Layout;
struct MethodDef;
struct Type;
struct TypeDef;

using TypeList = std::span<const Type* const>;

// Signatures and generic instances that nest deeper are refused.
constexpr unsigned max_type_depth = 200;

enum class TypeKind : uint8_t {
    Named,     // A class, struct, enum or primitive; or a generic definition without arguments, as in typeof(List<>).
    Instance,  // A generic type with its arguments.
    Vector,    // T[]
    Array,     // T[,] and T[*]
    ByRef,
    Pointer,
    FunctionPointer,
    TypeVariable,    // !0
    MethodVariable,  // !!0
};

// What a value of the type is on the evaluation stack. Enums count as their underlying type, pointers as NativeInt.
enum class StackKind : uint8_t {
    Void,
    Int32,
    Int64,
    NativeInt,
    Float,
    Reference,
    ByRef,
    Struct,
    Unknown,  // A type variable, or a missing type that no signature tells about.
};

struct Type {
    Universe* universe = nullptr;
    TypeKind kind = TypeKind::Named;
    StackKind stack = StackKind::Unknown;
    ElementType primitive = ElementType::End;  // Set for the types that signatures have a code for, such as String.
    bool open = false;                         // Mentions a variable.
    bool incomplete = false;                   // Mentions a missing type.
    uint8_t depth = 0;
    uint16_t index = 0;             // A variable's position, an Array's rank, or a FunctionPointer's convention byte.
    uint32_t size = 1;              // The number of types that spelling it out would name.
    const TypeDef* def = nullptr;   // For Named and Instance.
    const Type* element = nullptr;  // For arrays, ByRef and Pointer; a FunctionPointer's result.
    TypeList arguments;             // An Instance's arguments; a FunctionPointer's parameters.

    Lazy<Type> cached_byref, cached_base;
    Lazy<TypeList> cached_interfaces;
    Lazy<Layout> cached_layout;

    bool is_variable() const { return kind == TypeKind::TypeVariable || kind == TypeKind::MethodVariable; }
    bool is_array() const { return kind == TypeKind::Vector || kind == TypeKind::Array; }
    bool is_reference() const { return stack == StackKind::Reference; }
    bool is_void() const { return stack == StackKind::Void; }
    // Structs, enums and primitives.
    bool is_value_type() const;
    bool is_interface() const;
    bool is_enum() const;
    bool is_delegate() const;
    // By the metadata name of a top-level definition, whatever the arguments: is("System", "Nullable`1").
    bool is(std::string_view name_space, std::string_view name) const;
};

enum class Category : uint8_t { Class, Interface, Delegate, Struct, Enum, Unknown };

struct GenericParameter {
    std::string_view name;
    uint16_t flags = 0;  // generic_flag
    TypeList constraints;
};

// A definition comes from a row of its assembly, or stands in for one that is `missing`, or is made by the rewriter:
// then it has no token, and its maker fills the cached members.
struct TypeDef {
    const Assembly* assembly = nullptr;  // For a missing type, the first input.
    Token token;
    uint32_t flags = 0;  // type_flag
    std::string_view name_space, name;
    const TypeDef* enclosing = nullptr;
    // For a missing type: Class or Struct where a signature says so, otherwise Unknown.
    Category category = Category::Class;
    ElementType underlying = ElementType::End;  // Of an enum.
    bool missing = false;
    uint16_t generic_count = 0;  // Includes those that a nested type repeats from its enclosing types.
    Type bare;
    const Type* self = nullptr;  // The type as its own members see it: `List<!0>`, or `bare`.

    Lazy<std::span<const FieldDef>> cached_fields;
    Lazy<std::span<const MethodDef>> cached_methods;
    Lazy<std::span<const GenericParameter>> cached_generics;

    Visibility visibility() const { return static_cast<Visibility>(flags & 7); }
    bool is_sealed() const { return (flags & type_flag::sealed) != 0; }
    bool is_abstract() const { return (flags & type_flag::abstract) != 0; }
};

inline bool Type::is_value_type() const {
    return def != nullptr && (def->category == Category::Struct || def->category == Category::Enum);
}
inline bool Type::is_interface() const { return def != nullptr && def->category == Category::Interface; }
inline bool Type::is_enum() const { return def != nullptr && def->category == Category::Enum; }
inline bool Type::is_delegate() const { return def != nullptr && def->category == Category::Delegate; }
inline bool Type::is(std::string_view name_space, std::string_view name) const {
    return def != nullptr && def->name == name && def->name_space == name_space && def->enclosing == nullptr;
}

// These fail for a type that is nested too deeply or grows too large, as generic recursion can make it.
const Type* instantiate(const TypeDef& def, TypeList arguments);
const Type* vector_of(const Type* element);
const Type* array_of(const Type* element, uint32_t rank);
const Type* byref_to(const Type* element);
const Type* pointer_to(const Type* element);
const Type* function_pointer(uint8_t convention, const Type* result, TypeList parameters);

// What `!n` and `!!n` stand for. A variable past the end of its list stays as it is.
struct Substitution {
    TypeList type_arguments, method_arguments;
};

const Type* substitute_open(const Type* type, const Substitution& substitution);
inline const Type* substitute(const Type* type, const Substitution& substitution) {
    return type->open ? substitute_open(type, substitution) : type;
}

// An enum's underlying type; any other type itself.
const Type* underlying_type(const Type* type);
// The T of Nullable<T>, or null.
const Type* nullable_argument(const Type* type);
// A ref struct.
bool is_byref_like(const Type* type);
// A byref or a ref struct.
inline bool borrows(const Type* type) {
    return type->stack == StackKind::ByRef || (type->stack == StackKind::Struct && is_byref_like(type));
}

std::span<const GenericParameter> generic_parameters(const TypeDef& def);

}  // namespace unheap
