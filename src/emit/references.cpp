#include "emit/references.h"

#include "semantics/origin.h"
#include "semantics/target.h"
#include "semantics/target_api.h"
#include "types/names.h"

namespace unheap::emit {
namespace {

MetadataBuilder& with_reference_tables_indexed(MetadataBuilder& builder) {
    for (const Table table :
         {Table::TypeRef, Table::MemberRef, Table::TypeSpec, Table::MethodSpec, Table::StandAloneSig}) {
        builder.index_rows(table);
    }
    return builder;
}

}  // namespace

References::References(const Assembly& assembly, MetadataBuilder& builder)
    : assembly_(assembly),
      builder_(with_reference_tables_indexed(builder)),
      types_(assembly, builder),
      signatures_(assembly, builder, types_) {}

void References::learn_from(const MethodDef& method) {
    if (!method.has_body() || !learned_.insert(&method).second) return;
    for (IlReader reader(il_body_of(method).code); !reader.at_end();) {
        const IlInstruction instruction = reader.next();
        const OperandKind kind = info_of(instruction.opcode).operand;
        if (kind == OperandKind::Method || kind == OperandKind::Field || kind == OperandKind::Token) {
            learn(method.assembly(), instruction.token());
        }
    }
}

void References::learn(const Assembly& source, Token token) {
    if (token.table() == Table::MethodSpec) token = source.metadata().row<MethodSpecRow>(token.row()).method;
    if (token.table() != Table::MemberRef) return;
    const MemberKey key = source.is_field(token) ? MemberKey(source.field(token)->def, source.field(token)->owner)
                                                 : MemberKey(source.method(token)->def, source.method(token)->owner);
    spellings_.try_emplace(key.first, Spelling{&source, token});
    if (&source == &assembly_) members_.try_emplace(key, token);
}

BlobIndex References::declared_signature(const FieldDef& def) {
    const Assembly& source = *def.owner->assembly;
    if (def.missing || !def.token) return signatures_.field(field_of(def)->type);
    return signatures_.copy(source, source.metadata().row<FieldRow>(def.token.row()).signature);
}

BlobIndex References::declared_signature(const MethodDef& def) {
    if (def.missing || !def.token) return signatures_.method(signature_of(def.self));
    return signatures_.copy(def.assembly(), def.assembly().metadata().row<MethodDefRow>(def.token.row()).signature);
}

template <typename Def>
Token References::member_token(const Def& def, const Type* owner) {
    const bool is_own = def.owner->assembly == &assembly_ || added_members_.contains(&def);
    if (owner->kind == TypeKind::Named && !def.missing && is_own) return definition_token(def);
    const MemberKey key(&def, owner);
    if (const auto known = members_.find(key); known != members_.end()) return known->second;
    if (is_framework_code(*def.owner) && !is_own && !target_declares(assembly_, def)) {
        if (const Token existing = existing_reference(assembly_, def, owner)) return members_[key] = existing;
        if (!def.missing) {
            fail("{}: its target framework is not known to have {}", assembly_.path(), full_name(def));
        }
    }

    BlobIndex signature{};
    if (owner->is_array()) {
        if constexpr (std::is_same_v<Def, MethodDef>)
            signature = signatures_.method(signature_of(*instantiate(def, owner)));
    } else if (const auto spelled = spellings_.find(&def); spelled != spellings_.end() && def.missing) {
        const auto [source, member_ref] = spelled->second;
        signature =
            signatures_.copy(*source, source->metadata().template row<MemberRefRow>(member_ref.row()).signature);
    } else {
        signature = declared_signature(def);
    }
    const Token parent = signatures_.type_token(owner);
    return members_[key] = builder_.intern_row(MemberRefRow{parent, builder_.add_string(def.name), signature});
}

Token References::method_token(const Method& method) {
    const Token member = member_token(*method.def, method.owner);
    if (method.arguments.empty()) return member;
    return builder_.intern_row(MethodSpecRow{member, signatures_.instantiation(method.arguments)});
}

Token References::attribute_constructor(TypeName name, BlobIndex signature) {
    const TypeDef* def = usable_attribute(assembly_, name);
    const Method* embedded = def != nullptr && def->assembly == &assembly_ ? find_method(def->self, ".ctor") : nullptr;
    if (embedded != nullptr) return embedded->def->token;
    return builder_.intern_row(MemberRefRow{types_.core_type(name), builder_.add_string(".ctor"), signature});
}

Token References::token_of(const Referent& referent) {
    if (const auto* token = std::get_if<Token>(&referent)) return *token;
    if (const auto* type = std::get_if<const Type*>(&referent)) return signatures_.type_token(*type);
    if (const auto* field = std::get_if<const Field*>(&referent)) return member_token(*(*field)->def, (*field)->owner);
    if (const auto* method = std::get_if<const Method*>(&referent)) return method_token(**method);
    if (const auto* text = std::get_if<ByteSpan>(&referent)) return builder_.add_user_string(*text);
    const ir::CallSite& site = *std::get<const ir::CallSite*>(referent);
    return builder_.intern_row(StandAloneSigRow{signatures_.call_site(site)});
}

}  // namespace unheap::emit
