// Types and members as C# users write them, for text reports. Compiler-made names stay as they are.
#pragma once

#include <string>

#include "types/members.h"

namespace unheap {

struct NameStyle {
    // Whose generic parameters name the variables; a method brings its type's. Without either they read T0 and M0.
    const MethodDef* method = nullptr;
    const TypeDef* type = nullptr;
    bool namespaces = false;
};

// Dictionary<int, string>, (bool, int), Point?, int[,], Outer<T>.Inner, ref int
std::string csharp_name(const Type* type, const NameStyle& style = {});
// With its own generic parameters: List<T>
std::string csharp_name(const TypeDef& def, bool namespaces = false);

// Player.Update, List<int>.Add, Pool.Rent<Bullet>, Player.Health.get, Vector.operator +, new Player
std::string csharp_name(const Method& method, const NameStyle& style = {});
std::string csharp_name(const MethodDef& def, bool namespaces = false);
// With the parameters' types: Player.Move(Vector3, out int)
std::string csharp_signature(const MethodDef& def, bool namespaces = false);

// Player.health. The field behind an automatic property or a primary constructor's parameter takes that name.
std::string csharp_name(const FieldDef& def, bool namespaces = false);
std::string_view csharp_field_name(const FieldDef& def);

// `int` for System.Int32, and so on; empty for a type without a keyword.
std::string_view csharp_keyword(const Type* type);

}  // namespace unheap
