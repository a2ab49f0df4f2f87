#include "types/type.h"

#include <boost/container/small_vector.hpp>

#include "support/error.h"
#include "types/definitions.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

constexpr uint32_t max_type_size = 100'000;

constexpr std::array<std::string_view, 0x1D> primitive_names = {
    "",      "Void",   "Boolean",        "Char",   "SByte",  "Byte",    "Int16", "UInt16", "Int32", "UInt32",
    "Int64", "UInt64", "Single",         "Double", "String", "",        "",      "",       "",      "",
    "",      "",       "TypedReference", "",       "IntPtr", "UIntPtr", "",      "",       "Object"};

StackKind stack_kind_of(ElementType code) {
    switch (code) {
        case ElementType::Void: return StackKind::Void;
        case ElementType::I8:
        case ElementType::U8: return StackKind::Int64;
        case ElementType::I:
        case ElementType::U: return StackKind::NativeInt;
        case ElementType::R4:
        case ElementType::R8: return StackKind::Float;
        case ElementType::String:
        case ElementType::Object: return StackKind::Reference;
        case ElementType::TypedByRef: return StackKind::Struct;
        default: return StackKind::Int32;
    }
}

StackKind stack_kind_of(const TypeDef& def) {
    switch (def.category) {
        case Category::Struct: return StackKind::Struct;
        case Category::Enum: return stack_kind_of(def.underlying);
        case Category::Unknown: return StackKind::Unknown;
        default: return StackKind::Reference;
    }
}

void absorb_part(Type& whole, const Type& part) {
    whole.open |= part.open;
    whole.incomplete |= part.incomplete;
    whole.depth = std::max<uint8_t>(whole.depth, part.depth + 1);
    whole.size += part.size;
    if (whole.depth > max_type_depth || whole.size > max_type_size) {
        const Type* named = &whole;
        while (named->def == nullptr && named->element != nullptr) named = named->element;
        const Assembly& blamed = named->def != nullptr ? *named->def->assembly : *whole.universe->inputs().front();
        fail("{}: a type is nested more than {} deep, or has more than {} parts", blamed.path(), max_type_depth,
             max_type_size);
    }
}

const Type* intern_type(Universe& universe, TypeKind kind, StackKind stack, InternKey key) {
    const auto index = static_cast<uint16_t>(key.detail);
    key.detail = static_cast<uint32_t>(kind) << 16 | index;
    if (const auto known = universe.tables().types.find(key)) return *known;

    auto* type = universe.arena().make<Type>(&universe, kind, stack);
    type->index = index;
    type->def = static_cast<const TypeDef*>(key.head);
    type->element = key.part;
    type->arguments = key.arguments = universe.arena().copy(key.arguments);
    type->open = type->is_variable();
    type->incomplete = type->def != nullptr && type->def->missing;
    if (type->element != nullptr) absorb_part(*type, *type->element);
    for (const Type* argument : type->arguments) absorb_part(*type, *argument);
    return universe.tables().types.offer(key, type);
}

}  // namespace

ElementType primitive_named(std::string_view name) {
    const auto* found = std::ranges::find(primitive_names, name);
    return found == primitive_names.end() ? ElementType::End : ElementType(found - primitive_names.begin());
}

std::string_view name_of_primitive(ElementType code) {
    return static_cast<size_t>(code) < primitive_names.size() ? primitive_names[static_cast<size_t>(code)] : "";
}

void complete_type_def(TypeDef& def, Universe& universe, ElementType primitive) {
    def.bare.universe = &universe;
    def.bare.def = &def;
    def.bare.primitive = primitive;
    def.bare.stack = primitive != ElementType::End ? stack_kind_of(primitive) : stack_kind_of(def);
    def.bare.incomplete = def.missing && primitive == ElementType::End;
    def.self = instantiate(def, universe.variables(TypeKind::TypeVariable, def.generic_count));
}

const Type* Universe::variable(TypeKind kind, uint32_t position) {
    const auto intern = [&] { return intern_type(*this, kind, StackKind::Unknown, {nullptr, nullptr, {}, position}); };
    const size_t slot = size_t{2} * position + (kind == TypeKind::MethodVariable ? 1 : 0);
    return slot < tables_->common_variables.size() ? tables_->common_variables[slot].get(intern) : intern();
}

TypeList Universe::variables(TypeKind kind, uint32_t count) {
    const auto list = arena_->make_array<const Type*>(count);
    for (uint32_t position = 0; position < count; ++position) list[position] = variable(kind, position);
    return list;
}

const Type* instantiate(const TypeDef& def, TypeList arguments) {
    if (arguments.empty()) return &def.bare;
    return intern_type(*def.bare.universe, TypeKind::Instance, def.bare.stack, {&def, nullptr, arguments});
}

const Type* vector_of(const Type* element) {
    return intern_type(*element->universe, TypeKind::Vector, StackKind::Reference, {nullptr, element});
}

const Type* array_of(const Type* element, uint32_t rank) {
    return intern_type(*element->universe, TypeKind::Array, StackKind::Reference, {nullptr, element, {}, rank});
}

const Type* byref_to(const Type* element) {
    return element->cached_byref.get(
        [&] { return intern_type(*element->universe, TypeKind::ByRef, StackKind::ByRef, {nullptr, element}); });
}

const Type* pointer_to(const Type* element) {
    return intern_type(*element->universe, TypeKind::Pointer, StackKind::NativeInt, {nullptr, element});
}

const Type* function_pointer(uint8_t convention, const Type* result, TypeList parameters) {
    return intern_type(*result->universe, TypeKind::FunctionPointer, StackKind::NativeInt,
                       {nullptr, result, parameters, convention});
}

const Type* substitute_open(const Type* type, const Substitution& substitution) {
    if (type->is_variable()) {
        const TypeList list =
            type->kind == TypeKind::TypeVariable ? substitution.type_arguments : substitution.method_arguments;
        return type->index < list.size() ? list[type->index] : type;
    }
    const Type* element = type->element != nullptr ? substitute(type->element, substitution) : nullptr;
    boost::container::small_vector<const Type*, 8> arguments;
    for (const Type* argument : type->arguments) arguments.push_back(substitute(argument, substitution));
    const InternKey key{type->def, element, {arguments.data(), arguments.size()}, type->index};
    if (element == type->element && std::ranges::equal(key.arguments, type->arguments)) return type;
    return intern_type(*type->universe, type->kind, type->stack, key);
}

const Type* underlying_type(const Type* type) {
    return type->is_enum() ? type->universe->primitive(type->def->underlying) : type;
}

const Type* nullable_argument(const Type* type) {
    return type->arguments.size() == 1 && type->is("System", "Nullable`1") ? type->arguments[0] : nullptr;
}

bool is_byref_like(const Type* type) {
    if (type->stack != StackKind::Struct) return false;
    const TypeDef& def = *type->def;
    return type->universe->tables().byref_like.get(&def, [&] {
        // Older class libraries leave the attribute off the three that the runtime knows by name.
        return type->primitive == ElementType::TypedByRef || type->is("System", "ArgIterator") ||
               type->is("System", "RuntimeArgumentHandle") ||
               find_attribute(def, {compiler_services, "IsByRefLikeAttribute"}).has_value();
    });
}

}  // namespace unheap
