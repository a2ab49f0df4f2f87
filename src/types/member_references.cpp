#include "types/member_references.h"

#include "support/error.h"
#include "types/definitions.h"
#include "types/hierarchy.h"
#include "types/names.h"
#include "types/signature_reader.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

const Type* parent_type(const Assembly& assembly, Token parent) {
    if (parent.table() == Table::MethodDef) return assembly.method_def(parent.row()).self.owner;
    if (parent.table() == Table::ModuleRef) return missing_type(assembly.universe(), {"", "<Module>"}).self;
    const Type* type = assembly.type(parent);
    if (type->def == nullptr && !type->is_array()) assembly.metadata().damaged("a member's parent cannot have members");
    return type;
}

// `declarer` is the parent's definition or an ancestor, in terms of the parent's own variables, as `wanted` is.
const MethodDef* match_method(const Type* declarer, std::string_view name, const Signature& wanted) {
    const MethodDef* match = nullptr;
    const MethodDef* exact = first_named(methods_of(*declarer->def), name, [&](const MethodDef& candidate) {
        if (candidate.generic_count != wanted.generic_count) return false;
        const Signature& signature = signature_of(*instantiate(candidate, declarer));
        if (!same_signature(signature, wanted)) return false;
        if (match == nullptr) match = &candidate;
        return signature.modifier_count == wanted.modifier_count;
    });
    return exact != nullptr ? exact : match;
}

void note_if_parent_is_known(const Assembly& from, const Type* parent, std::string_view name) {
    if (from.is_support_library() || has_missing_ancestor(parent)) return;
    note_missing_definition(*parent->def->assembly, fmt::format("{}::{}", full_name(*parent->def), name));
}

}  // namespace

bool same_signature(const Signature& first, const Signature& second) {
    return first.convention == second.convention && first.generic_count == second.generic_count &&
           first.result == second.result && std::ranges::equal(first.parameters, second.parameters);
}

const Method* resolve_method_reference(const Assembly& assembly, uint32_t row) {
    const auto stored = assembly.metadata().row<MemberRefRow>(row);
    const std::string_view name = assembly.metadata().string(stored.name);
    const Signature wanted = SignatureReader(assembly, stored.signature).method_signature();
    const Type* parent = parent_type(assembly, stored.parent);
    if (parent->is_array()) return array_method(parent, name, wanted.parameters.size());

    if (!wanted.is_vararg()) {
        for (const Type* declarer = parent->def->self; declarer != nullptr; declarer = base_of(declarer)) {
            if (const MethodDef* found = match_method(declarer, name, wanted)) {
                return instantiate(*found, substitute(declarer, {parent->arguments}));
            }
            if (name == ".ctor") break;
        }
        note_if_parent_is_known(assembly, parent, name);
    }
    return instantiate(missing_method(*parent->def, name, wanted), parent);
}

const Field* resolve_field_reference(const Assembly& assembly, uint32_t row) {
    const auto stored = assembly.metadata().row<MemberRefRow>(row);
    const std::string_view name = assembly.metadata().string(stored.name);
    const Type* wanted = SignatureReader(assembly, stored.signature).field_type();
    const Type* parent = parent_type(assembly, stored.parent);
    if (parent->is_array()) assembly.metadata().damaged("an array has no fields");

    for (const Type* declarer = parent->def->self; declarer != nullptr; declarer = base_of(declarer)) {
        const auto fits = [&](const FieldDef& candidate) { return instantiate(candidate, declarer)->type == wanted; };
        if (const FieldDef* found = first_named(fields_of(*declarer->def), name, fits)) {
            return instantiate(*found, substitute(declarer, {parent->arguments}));
        }
    }
    note_if_parent_is_known(assembly, parent, name);
    return instantiate(missing_field(*parent->def, name, wanted), parent);
}

}  // namespace unheap
