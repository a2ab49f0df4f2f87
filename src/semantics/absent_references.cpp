#include "semantics/absent_references.h"

#include <algorithm>

#include "semantics/framework_table.h"
#include "semantics/member_signatures.h"
#include "support/error.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

// A TypeRef, and what the pack or the table has for it.
struct ReferencedType {
    std::string name;
    std::optional<AssemblyRefRow> scope;
    const TypeDef* in_pack = nullptr;
    const FrameworkType* in_table = nullptr;
    bool is_absent = false;
};

ReferencedType read_referenced_type(const Metadata& metadata, uint32_t row) {
    ReferencedType type;
    Token token(Table::TypeRef, row);
    for (unsigned depth = 0; token && token.table() == Table::TypeRef && depth < max_type_depth; ++depth) {
        const TypeName name = name_of_type(metadata, token);
        type.name = fmt::format("{}{}{}{}{}", name.name_space, name.name_space.empty() ? "" : ".", name.name,
                                depth != 0 ? "+" : "", type.name);
        token = metadata.row<TypeRefRow>(token.row()).scope;
    }
    if (token && token.table() == Table::AssemblyRef) type.scope = metadata.row<AssemblyRefRow>(token.row());
    return type;
}

// The table has only some versions. What the next of those lacks, the target lacks too.
std::optional<FrameworkVersion> next_sampled_version(FrameworkVersion target) {
    for (const FrameworkVersion version : sampled_versions()) {
        if (version.family == target.family && version.number >= target.number) return version;
    }
    return {};
}

// A runtime also finds a member in the base classes of the type that a reference names.
bool declares_or_inherits(const TypeDef& type, std::string_view signature) {
    if (find_declared_member(type, signature)) return true;
    if (name_in_signature(signature) == ".ctor") return false;
    for (const Type* base = base_of(type.self); base != nullptr; base = base_of(base)) {
        // The signatures of a generic base class are in terms of its own parameters, so they cannot be compared.
        if (base->def->missing || !base->arguments.empty() || find_declared_member(*base->def, signature)) return true;
    }
    return false;
}

class ReferenceAudit {
public:
    ReferenceAudit(const Assembly& assembly, FrameworkVersion target, const ReferencePack* pack)
        : metadata_(assembly.metadata()), target_(target), sampled_(next_sampled_version(target)), pack_(pack) {}

    std::vector<AbsentReference> run() {
        for (const uint32_t row : metadata_.rows(Table::TypeRef)) audit_type(row);
        for (const uint32_t row : metadata_.rows(Table::MemberRef)) audit_member(row);
        return std::move(absent_);
    }

private:
    std::string_view assembly_of(const ReferencedType& type) const { return metadata_.string(type.scope->name); }
    bool is_in_core_contract(const ReferencedType& type) const {
        return assembly_of(type) == core_contract_of(target_.family);
    }

    void audit_type(uint32_t row) {
        ReferencedType& type = types_.emplace_back(read_referenced_type(metadata_, row));
        if (!type.scope) return;
        const FrameworkType* listed = sampled_ ? find_framework_type(type.name) : nullptr;
        if (listed != nullptr && listed->homes.empty()) listed = nullptr;  // It is there only for its rules.
        if (pack_ != nullptr) {
            look_up_in_pack(type);
        } else if (listed != nullptr) {
            look_up_in_table(type, *listed);
        }
        if (!type.is_absent) return;
        const std::string_view home = listed != nullptr ? listed->home_in(target_) : "";
        absent_.push_back({{Table::TypeRef, row}, assembly_of(type), type.name, "", home});
    }

    void look_up_in_pack(ReferencedType& type) const {
        const Assembly* assembly = pack_->assembly(assembly_of(type));
        if (assembly == nullptr || assembly->metadata().row_count(Table::Assembly) == 0) return;
        // A package can replace any assembly but the core one by a higher version, which has more.
        const auto offered = assembly->metadata().row<AssemblyRow>(1);
        const AssemblyRefRow& wanted = *type.scope;
        if (!is_in_core_contract(type) && std::tie(wanted.major, wanted.minor, wanted.build, wanted.revision) >
                                              std::tie(offered.major, offered.minor, offered.build, offered.revision)) {
            return;
        }
        type.in_pack = find_type_by_full_name(*assembly, type.name);
        // A facade defines only <Module>, and may forward types to a package.
        type.is_absent = type.in_pack == nullptr && assembly->metadata().row_count(Table::TypeDef) > 1;
    }

    // The table does not list forwarders. The core contract has none, since it refers to no other assembly.
    void look_up_in_table(ReferencedType& type, const FrameworkType& listed) const {
        const std::string_view assembly = assembly_of(type);
        if (is_in_core_contract(type)) {
            type.is_absent = listed.home_in(*sampled_) != assembly;
            if (!type.is_absent) type.in_table = &listed;
            return;
        }
        // Before .NET 5 the version of a reference does not tell a package from the framework's own assembly.
        const bool is_of_framework = target_.family == FrameworkFamily::Core
                                         ? target_.major() >= 5 && type.scope->major <= target_.major()
                                         : target_.family == FrameworkFamily::Desktop && type.scope->minor == 0;
        if (is_of_framework && listed.home_in(*sampled_) == assembly) type.in_table = &listed;
    }

    void audit_member(uint32_t row) {
        const Token parent = parent_type_reference(metadata_, row);
        if (parent.row() - 1 >= types_.size()) return;
        const ReferencedType& type = types_[parent.row() - 1];
        if (type.in_pack == nullptr && type.in_table == nullptr) return;
        std::string signature = signature_text(metadata_, {Table::MemberRef, row});
        const FrameworkMember* listed = type.in_table != nullptr ? type.in_table->find(signature) : nullptr;
        const bool is_absent = type.in_pack != nullptr ? !declares_or_inherits(*type.in_pack, signature)
                                                       : listed != nullptr && !listed->since.reach(*sampled_);
        if (is_absent) absent_.push_back({{Table::MemberRef, row}, assembly_of(type), type.name, std::move(signature)});
    }

    const Metadata& metadata_;
    FrameworkVersion target_;
    std::optional<FrameworkVersion> sampled_;
    const ReferencePack* pack_;
    std::vector<ReferencedType> types_;  // By row, from 1.
    std::vector<AbsentReference> absent_;
};

}  // namespace

std::optional<FrameworkVersion> certain_target(const Assembly& assembly) {
    const TargetVersion target = target_version_of(assembly.module());
    // .NET Standard 1.x and .NET Core 1.x are sets of packages, of which a project may take later versions.
    const bool is_whole = target.version.number >= 200;
    if (!target.is_exact || !is_whole || target.names_implementation || assembly.is_framework()) return {};
    return target.version;
}

std::vector<AbsentReference> absent_references(const Assembly& assembly, FrameworkVersion target,
                                               const ReferencePack* pack) {
    return ReferenceAudit(assembly, target, pack).run();
}

Token parent_type_reference(const Metadata& metadata, uint32_t member_ref) {
    Token parent = metadata.row<MemberRefRow>(member_ref).parent;
    if (parent.table() == Table::TypeSpec) {
        ByteReader signature(metadata.blob(metadata.row<TypeSpecRow>(parent.row()).signature));
        if (signature.read<ElementType>() != ElementType::GenericInst) return {};
        signature.read<ElementType>();
        parent = decode_index(CodedIndex::TypeDefOrRef, signature.compressed());
    }
    return parent.table() == Table::TypeRef ? parent : Token();
}

}  // namespace unheap
