// What the analysis takes on trust about the framework: intrinsics, native methods, and code that hides references
// behind pointers. All of it is in the tables of models.cpp.
#pragma once

#include "types/members.h"

namespace unheap::points_to {

// "First" and "second" count the arguments that can hold a reference, the receiver included.
enum class Model : uint8_t {
    None,            // Its body tells.
    Reads,           // Keeps nothing, and stores no reference.
    ReturnsInert,    // The same, and its result can hold no reference.
    ReturnsFirst,    // The same, and its result is its first argument, or an address inside it.
    ReturnsEither,   // Its result stands for all its arguments.
    ReturnsFresh,    // Its result is a new, empty array.
    Completes,       // Its result is a finished task that holds its argument.
    Offsets,         // Moves an address.
    Reinterprets,    // Gives its argument another type.
    CastsValue,      // The same for the bits of a struct.
    Loads,           // Returns what its first argument holds.
    Exchanges,       // Stores its second argument there, and returns what was there.
    Fills,           // Stores its second argument in each element of its first.
    CopiesToSecond,  // Elements, from its first argument.
    CopiesToFirst,   // Elements, from its second argument.
    ClonesArray,
    MakesSpan,     // Over an inline array.
    Scans,         // Treats the memory behind its arguments as raw bytes, and may call methods of what it finds.
    Compares,      // The same for the elements of arrays, unless a delegate does the comparing.
    Text,          // A method of String or StringBuilder: it copies text, and formats objects.
    Interpolates,  // Appends a value to an interpolated string.
    Keeps,         // Its arguments outlive it.
    Hides,         // Its body must not be believed.
};

Model find_model(const MethodDef& method);
// A method with which the framework's own encodings copy text, and keep nothing.
bool converts_text(const Method& method);
// A static of the framework that holds an empty array.
bool is_empty_array(const FieldDef& field);

// The framework keeps no address that it is lent, unless its signature has a way to hand it back.
bool only_borrows_addresses(const Method& method);

// An inline array outside the framework. Its one field stands for all its elements.
bool is_declared_inline_array(const Type* type);

bool is_framework(const TypeDef& def);
inline bool is_string(const Type* type) { return type->primitive == ElementType::String; }
// Whether a value of the type may be or hold a reference or a managed pointer.
bool struct_carries_references(const Type* type);
inline bool carries_references(const Type* type) {
    return type->stack >= StackKind::Reference && (type->stack != StackKind::Struct || struct_carries_references(type));
}
// A byref to, or a span of, values that hold no reference.
bool points_to_plain_data(const Type* type);
// The element type of Span<T> or ReadOnlySpan<T>; otherwise null.
const Type* span_element(const Type* type);

}  // namespace unheap::points_to
