#include "semantics/target.h"

#include <algorithm>

#include "ir/mentions.h"
#include "semantics/member_signatures.h"
#include "semantics/memo.h"
#include "semantics/origin.h"
#include "semantics/runtimes.h"
#include "semantics/target_api.h"
#include "support/concurrent_map.h"

namespace unheap {
namespace {

// Whether the target has the types in the signature of a field or method of another assembly.
struct WritableSignatures {
    explicit WritableSignatures(const Assembly&) {}
    ConcurrentMap<const void*, bool> by_definition;
};

class TargetCheck {
public:
    explicit TargetCheck(const Assembly& from) : from_(from) {}

    bool has(const Type* type) {
        if (type->element != nullptr && !has(type->element)) return false;
        if (!has_all(type->arguments)) return false;
        const TypeDef* def = type->def;
        if (def == nullptr || def->missing || type->primitive != ElementType::End) return true;
        if (is_added(*def)) return has_parts_of_added(*def);
        return !is_of_framework(*def) || (target_declares(from_, *def) && accepts_arguments(type->arguments));
    }

    bool has(const Field& field) { return has_member(*field.def, field.owner); }

    bool has(const Method& method) {
        const MethodDef& def = *method.def;
        if (!has_all(method.arguments)) return false;
        if (method.owner->is_array()) return has(method.owner);
        if (is_of_framework(*def.owner) && !accepts_arguments(method.arguments)) return false;
        if (is_added(*def.owner) && def.generic_count != 0 && !has_constraints(generic_parameters(def))) return false;
        return has_member(def, method.owner);
    }

private:
    static bool is_added(const TypeDef& def) {
        return !def.missing && (!def.token || def.assembly->is_support_library());
    }

    bool is_of_framework(const TypeDef& def) const { return def.assembly != &from_ && is_framework_code(def); }

    bool has_all(TypeList types) {
        return std::ranges::all_of(types, [&](const Type* type) { return has(type); });
    }

    bool has_constraints(std::span<const GenericParameter> parameters) {
        return std::ranges::all_of(parameters, [&](const GenericParameter& each) { return has_all(each.constraints); });
    }

    // The installed framework may allow a ref struct for a type parameter where the target does not.
    bool accepts_arguments(TypeList arguments) const {
        const auto is_ref_struct = [](const Type* type) { return type->stack == StackKind::Struct && borrows(type); };
        return std::ranges::none_of(arguments, is_ref_struct) ||
               runtimes_of(from_).all_have(Capability::AllowsRefStructArguments);
    }

    bool has_parts_of_added(const TypeDef& def) {
        if (std::ranges::count(added_, &def) != 0) return true;
        added_.push_back(&def);
        const auto has_attribute = [&](std::string_view name) {
            return usable_attribute(from_, {compiler_services, name}) != nullptr;
        };
        if (def.generic_count != 0 && !has_constraints(generic_parameters(def))) return false;
        if (def.token && find_attribute(def, {compiler_services, "InlineArrayAttribute"}) &&
            !runtimes_of(from_).all_have(Capability::HasInlineArrays)) {
            return false;
        }
        return std::ranges::all_of(fields_of(def), [&](const FieldDef& field) {
            const Type* type = field_of(field)->type;
            if (type->kind == TypeKind::ByRef && !runtimes_of(from_).all_have(Capability::HasRefFields)) return false;
            return has_signature(field) && (!borrows(type) || has_attribute("IsByRefLikeAttribute"));
        });
    }

    template <typename Def>
    bool has_member(const Def& def, const Type* owner) {
        if (def.owner->assembly == &from_ && def.token) return has(owner);
        const bool is_declared = !is_of_framework(*def.owner) || target_declares(from_, def);
        return (is_declared && has(owner) && has_signature(def)) || existing_reference(from_, def, owner);
    }

    bool has_resolved_signature(const FieldDef& def) { return has(field_of(def)->type); }
    bool has_resolved_signature(const MethodDef& def) {
        return has(signature_of(def.self).result) && has_all(signature_of(def.self).parameters);
    }

    // A signature is copied as its assembly stores it, with custom modifiers, which resolved types leave out.
    template <typename Def>
    bool has_signature(const Def& def) {
        if (def.missing || !def.token) return has_resolved_signature(def);
        const auto has_stored_types = [&] {
            const Assembly& source = *def.owner->assembly;
            std::vector<Token> types;
            signature_text(source.metadata(), def.token, &types);
            return std::ranges::all_of(types, [&](Token type) { return has(source.type(type)); });
        };
        // Added types can form cycles, inside which an answer is provisional and must not be remembered.
        if (is_added(*def.owner)) return has_stored_types();
        return per_assembly<WritableSignatures>(from_).by_definition.get(&def, has_stored_types);
    }

    const Assembly& from_;
    std::vector<const TypeDef*> added_;  // Those that were checked, or are being checked.
};

}  // namespace

bool target_has(const Assembly& from, const Type* type) { return TargetCheck(from).has(type); }
bool target_has(const Assembly& from, const Field& field) { return TargetCheck(from).has(field); }
bool target_has(const Assembly& from, const Method& method) { return TargetCheck(from).has(method); }

bool target_has(const Assembly& from, const ir::Body& body) {
    TargetCheck check(from);
    // The writer declares a temporary as System.Object where it cannot name the class that was inferred for it.
    const auto has_declared_type = [&](const ir::Variable& variable) {
        return (variable.kind == ir::VariableKind::Temporary && !variable.address_taken) || check.has(variable.type);
    };
    const auto has_call_site = [&](const ir::Instruction& instruction) {
        if (instruction.op != ir::Op::CallIndirect || instruction.block == ir::BlockId::None) return true;
        const Signature& signature = *instruction.call_site->signature;
        return check.has(signature.result) &&
               std::ranges::all_of(signature.parameters, [&](const Type* type) { return check.has(type); });
    };
    const ir::MentionTests tests{[&](const Type* type) { return check.has(type); },
                                 [&](const Type* type) { return type->is_reference() || check.has(type); },
                                 [&](const Field& field) { return check.has(field); },
                                 [&](const Method& method) { return check.has(method); }};
    return ir::all_mentions(body, tests) && std::ranges::all_of(body.variables, has_declared_type) &&
           std::ranges::all_of(body.instructions, has_call_site);
}

const TypeDef* usable_attribute(const Assembly& from, TypeName name) {
    const TypeDef* standard = from.universe().find_core_type(name);
    if (standard != nullptr && target_declares(from, *standard)) return standard;
    const TypeDef* embedded = from.find_type(name);
    return embedded != nullptr && embedded->assembly == &from ? embedded : nullptr;
}

}  // namespace unheap
