#include "emit/added_types.h"

#include <algorithm>

#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap::emit {
namespace {

// Rewritten code anywhere in the assembly may use an added member.
uint32_t within_assembly(uint16_t flags) { return (flags & ~7U) | static_cast<uint32_t>(Access::Assembly); }

class TypeAdder {
public:
    TypeAdder(MetadataBuilder& builder, References& references)
        : builder_(builder), references_(references), signatures_(references.signatures()) {}

    void add(const ir::AddedType& type) {
        const TypeDef& def = *type.def;
        const Type* base = base_of(def.self);
        const Token token = builder_.add_row(
            TypeDefRow{def.flags, builder_.add_string(def.name), builder_.add_string(def.name_space),
                       base != nullptr ? signatures_.type_token(base) : Token(), builder_.row_count(Table::Field) + 1,
                       builder_.row_count(Table::MethodDef) + 1});
        if (def.enclosing != nullptr) {
            builder_.add_row(NestedClassRow{token.row(), references_.types().token_of(*def.enclosing).row()});
        }
        if (def.generic_count != 0) add_generic_parameters(token, generic_parameters(def));
        if (type.explicit_size != 0) builder_.add_row(ClassLayoutRow{0, type.explicit_size, token.row()});

        add_attribute(token, {compiler_services, "CompilerGeneratedAttribute"});
        if (type.inline_array_length != 0) {
            add_attribute(token, {compiler_services, "InlineArrayAttribute"}, type.inline_array_length);
        }
        for (const FieldDef* field : type.fields) {
            const Token added = add_field(*field);
            if (std::ranges::count(type.thread_static_fields, field) != 0) {
                add_attribute(added, {"System", "ThreadStaticAttribute"});
            }
        }
        if (std::ranges::any_of(type.fields, needs_byref_like_owner)) {
            add_attribute(token, {compiler_services, "IsByRefLikeAttribute"});
        }
        for (const MethodDef* method : type.methods) add_method(*method);
    }

private:
    static bool needs_byref_like_owner(const FieldDef* field) {
        const Type* type = field_of(*field)->type;
        return type->kind == TypeKind::ByRef || is_byref_like(type);
    }

    Token add_field(const FieldDef& def) {
        return builder_.add_row(
            FieldRow{within_assembly(def.flags), builder_.add_string(def.name), references_.declared_signature(def)});
    }

    void add_method(const MethodDef& def) {
        const Token token =
            builder_.add_row(MethodDefRow{0, def.impl_flags, within_assembly(def.flags), builder_.add_string(def.name),
                                          references_.declared_signature(def), builder_.row_count(Table::Param) + 1});
        if (def.generic_count != 0) add_generic_parameters(token, generic_parameters(def));
    }

    void add_generic_parameters(Token owner, std::span<const GenericParameter> parameters) {
        uint32_t number = 0;
        for (const GenericParameter& parameter : parameters) {
            const Token token = builder_.add_row(
                GenericParamRow{number++, parameter.flags, owner, builder_.add_string(parameter.name)});
            for (const Type* constraint : parameter.constraints) {
                builder_.add_row(GenericParamConstraintRow{token.row(), signatures_.type_token(constraint)});
            }
        }
    }

    void add_attribute(Token parent, TypeName name, std::optional<uint32_t> argument = std::nullopt) {
        ByteBuffer signature, value;
        signature.u8(signature_flag::has_this);
        signature.u8(argument ? 1 : 0);
        signature.put(ElementType::Void);
        value.u16(1);  // The prolog.
        if (argument) {
            signature.put(ElementType::I4);
            value.u32(*argument);
        }
        value.u16(0);  // No named arguments.
        const Token constructor = references_.attribute_constructor(name, builder_.add_blob(signature.span()));
        builder_.add_row(CustomAttributeRow{parent, constructor, builder_.add_blob(value.span())});
    }

    MetadataBuilder& builder_;
    References& references_;
    SignatureWriter& signatures_;
};

}  // namespace

void add_types(std::span<const ir::AddedType> types, MetadataBuilder& builder, References& references) {
    if (types.empty()) return;

    // Signatures may name types that come later.
    RowCounts rows = builder.row_counts();
    const auto next = [&](Table table) { return Token(table, ++rows[static_cast<size_t>(table)]); };
    for (const ir::AddedType& type : types) {
        references.types().define(*type.def, next(Table::TypeDef));
        for (const FieldDef* field : type.fields) references.define(*field, next(Table::Field));
        for (const MethodDef* method : type.methods) references.define(*method, next(Table::MethodDef));
    }

    TypeAdder adder(builder, references);
    for (const ir::AddedType& type : types) adder.add(type);

    // In this order: sorting each renumbers the keys of the next. Other rows were added in the order of their keys.
    for (const Table table : {Table::GenericParam, Table::GenericParamConstraint, Table::CustomAttribute}) {
        builder.sort(table);
    }
}

}  // namespace unheap::emit
