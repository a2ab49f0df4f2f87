#include "rules/common/annotations.h"

#include "types/assembly.h"

namespace unheap {
namespace {

constexpr TypeName is_read_only_attribute{compiler_services, "IsReadOnlyAttribute"};
constexpr TypeName unscoped_ref_attribute{"System.Diagnostics.CodeAnalysis", "UnscopedRefAttribute"};

bool is_this_argument(const MethodDef& def, size_t argument) { return argument == 0 && !def.is_static(); }

Token parameter_row_at(const MethodDef& def, size_t position) {
    return def.missing || !def.token ? Token() : parameter_token(def, static_cast<uint32_t>(position));
}

Token argument_row(const MethodDef& def, size_t argument) {
    return parameter_row_at(def, def.is_static() ? argument + 1 : argument);
}

bool row_has_attribute(const MethodDef& def, Token row, TypeName attribute) {
    return row && find_attribute(def.assembly().metadata(), row, attribute);
}

bool is_unscoped_member(const MethodDef& def) {
    return row_has_attribute(def, def.token, unscoped_ref_attribute) ||
           row_has_attribute(def, property_of(def), unscoped_ref_attribute);
}

// How `init` and `ref readonly` are written. The result follows the convention and the numbers of parameters.
bool has_required_result_modifier(const MethodDef& def) {
    if (def.missing || !def.token) return false;
    const Metadata& metadata = def.assembly().metadata();
    ByteReader signature(metadata.blob(metadata.row<MethodDefRow>(def.token.row()).signature), 1);
    if (def.generic_count != 0) signature.compressed();
    signature.compressed();
    return static_cast<ElementType>(signature.peek()) == ElementType::CModReqd;
}

}  // namespace

bool is_compiler_generated(const TypeDef& def) {
    for (const TypeDef* type = &def; type != nullptr && !type->missing; type = type->enclosing) {
        if (!type->token || type->name.starts_with('<')) return true;
        if (find_attribute(*type, {compiler_services, "CompilerGeneratedAttribute"})) return true;
    }
    return false;
}

std::string_view simple_name(const MethodDef& def) {
    if (def.name.starts_with('.')) return def.name;
    return def.name.substr(def.name.rfind('.') + 1);
}

bool is_getter(const MethodDef& def) {
    return (def.missing || (def.flags & method_flag::special_name) != 0) && simple_name(def).starts_with("get_");
}

Token property_of(const MethodDef& def) {
    if (def.missing || !def.token || (def.flags & method_flag::special_name) == 0) return {};
    const Metadata& metadata = def.assembly().metadata();
    for (const uint32_t map : metadata.rows_for(Table::PropertyMap, def.owner->token)) {
        for (const uint32_t row : metadata.owned_rows({Table::PropertyMap, map}, Table::Property)) {
            const Token property(Table::Property, row);
            for (const uint32_t accessor : metadata.rows_for(Table::MethodSemantics, property)) {
                if (metadata.row<MethodSemanticsRow>(accessor).method == def.token.row()) return property;
            }
        }
    }
    return {};
}

bool is_initializer(const MethodDef& def) {
    if (def.is_constructor() || def.is_static_constructor()) return true;
    if (!simple_name(def).starts_with("set_")) return false;
    return has_required_result_modifier(def);
}

bool is_readonly_argument(const MethodDef& def, size_t argument) {
    if (def.missing) return false;
    if (is_this_argument(def, argument)) {
        return def.owner->category == Category::Struct &&
               (find_attribute(*def.owner, is_read_only_attribute) || find_attribute(def, is_read_only_attribute)) &&
               !is_initializer(def);
    }
    const Token row = argument_row(def, argument);
    return row_has_attribute(def, row, is_read_only_attribute) ||
           row_has_attribute(def, row, {compiler_services, "RequiresLocationAttribute"});
}

bool is_out_argument(const MethodDef& def, size_t argument) {
    const Token row = is_this_argument(def, argument) ? Token() : argument_row(def, argument);
    if (!row) return false;
    const uint32_t flags = def.assembly().metadata().row<ParamRow>(row.row()).flags;
    return (flags & (param_flag::in | param_flag::out)) == param_flag::out;
}

bool returns_readonly_reference(const MethodDef& def) {
    return row_has_attribute(def, parameter_row_at(def, 0), is_read_only_attribute) ||
           (has_required_result_modifier(def) && signature_of(def.self).result->kind == TypeKind::ByRef);
}

bool holds_readonly_reference(const FieldDef& def) {
    return !def.missing && find_attribute(def, is_read_only_attribute);
}

bool has_ref_field_rules(const Assembly& assembly) {
    return find_attribute(assembly.metadata(), {Table::Module, 1}, {compiler_services, "RefSafetyRulesAttribute"})
        .has_value();
}

bool is_scoped_argument(const MethodDef& def, size_t argument) {
    if (is_this_argument(def, argument)) return def.missing || !is_unscoped_member(def);
    const Token row = argument_row(def, argument);
    if (row_has_attribute(def, row, {compiler_services, "ScopedRefAttribute"})) return true;
    return is_out_argument(def, argument) && has_ref_field_rules(def.assembly()) &&
           !row_has_attribute(def, row, unscoped_ref_attribute);
}

}  // namespace unheap
