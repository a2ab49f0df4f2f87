// Fields and methods: their definitions, and their interned instances on a given owner.
#pragma once

#include <optional>

#include "types/type.h"

namespace unheap {

struct IlBody;

struct Signature {
    uint8_t convention = 0;      // signature_flag
    uint8_t modifier_count = 0;  // Tells apart overloads that differ only in custom modifiers.
    uint16_t generic_count = 0;
    const Type* result = nullptr;
    TypeList parameters;  // Without `this`.

    // Whether a call passes a receiver besides the parameters.
    bool has_this() const {
        return (convention & (signature_flag::has_this | signature_flag::explicit_this)) == signature_flag::has_this;
    }
    bool is_vararg() const { return (convention & signature_flag::kind_mask) == signature_flag::vararg; }
};

struct Field {
    const FieldDef* def = nullptr;
    const Type* owner = nullptr;  // The declaring type, with its arguments.
    const Type* type = nullptr;   // Substituted.
};

struct FieldDef {
    const TypeDef* owner = nullptr;
    Token token;
    uint16_t flags = 0;  // field_flag
    bool missing = false;
    std::string_view name;
    Lazy<Field> cached_self;

    Access access() const { return static_cast<Access>(flags & 7); }
    bool is_static() const { return (flags & field_flag::is_static) != 0; }
    bool is_readonly() const { return (flags & field_flag::init_only) != 0; }
};

struct Method {
    const MethodDef* def = nullptr;
    const Type* owner = nullptr;  // The declaring type, with its arguments; the array, for an array's accessor.
    TypeList arguments;           // One for each of the method's own generic parameters.
    Lazy<Signature> cached_signature;

    Substitution substitution() const { return {owner->arguments, arguments}; }
    // By metadata names: is("System", "String", "Concat").
    bool is(std::string_view name_space, std::string_view type, std::string_view name) const;
};

// Get, Set, Address and .ctor of an array type, and calls with variable arguments, have no definition of their own:
// they get one that is `missing`, with the call's signature.
struct MethodDef {
    const TypeDef* owner = nullptr;
    Token token;
    uint32_t rva = 0;
    uint16_t flags = 0;       // method_flag
    uint16_t impl_flags = 0;  // impl_flag
    uint16_t generic_count = 0;
    bool missing = false;
    std::string_view name;
    Method self;  // The method as its own body sees it: every variable stands for itself.
    Lazy<std::span<const GenericParameter>> cached_generics;

    const Assembly& assembly() const { return *owner->assembly; }
    Access access() const { return static_cast<Access>(flags & 7); }
    bool is_static() const { return (flags & method_flag::is_static) != 0; }
    bool is_virtual() const { return (flags & method_flag::is_virtual) != 0; }
    bool is_abstract() const { return (flags & method_flag::abstract) != 0; }
    bool is_constructor() const { return name == ".ctor"; }
    bool is_static_constructor() const { return name == ".cctor"; }
    // Has IL in its file. That of a reference assembly says nothing: see Assembly::is_reference_assembly.
    bool has_body() const { return rva != 0 && (impl_flags & impl_flag::code_type_mask) == 0; }
};

inline bool Method::is(std::string_view name_space, std::string_view type, std::string_view name) const {
    return def->name == name && owner->is(name_space, type);
}

// In metadata order, static ones included.
std::span<const FieldDef> fields_of(const TypeDef& def);
std::span<const MethodDef> methods_of(const TypeDef& def);
std::span<const GenericParameter> generic_parameters(const MethodDef& def);

// The field as its own type sees it.
const Field* field_of(const FieldDef& def);
const Field* instantiate(const FieldDef& def, const Type* owner);
// Without `arguments`, a generic method keeps its own variables.
const Method* instantiate(const MethodDef& def, const Type* owner, TypeList arguments = {});
const Field* substitute(const Field* field, const Substitution& substitution);
const Method* substitute(const Method* method, const Substitution& substitution);
const Signature* substitute(const Signature& declared, const Substitution& substitution);

const Signature* compute_signature(const Method& method);
// With the owner's and the method's arguments substituted.
inline const Signature& signature_of(const Method& method) {
    return *method.cached_signature.get([&] { return compute_signature(method); });
}
// A byref for a value type's method.
const Type* this_type(const Method& method);

// Look only at what `owner` itself declares, and give null where it has none. `parameters` are as declared, so
// `List<int>::Add` takes `!0`; without them the first method of that name is taken.
const Field* find_field(const Type* owner, std::string_view name);
const Method* find_method(const Type* owner, std::string_view name, std::optional<TypeList> parameters = std::nullopt);

// The Param row of parameter `position`, where 0 is the result and 1 the first parameter; none where there is no row.
Token parameter_token(const MethodDef& def, uint32_t position);
std::string_view parameter_name(const MethodDef& def, uint32_t position);

// The method must have a body.
IlBody il_body_of(const MethodDef& def);

}  // namespace unheap
