#include "semantics/target_api.h"

#include <algorithm>

#include "semantics/framework_table.h"
#include "semantics/member_signatures.h"
#include "semantics/memo.h"
#include "support/concurrent_map.h"
#include "types/access.h"

namespace unheap {
namespace {

// The assemblies that compilers see in place of those of .NET whose names start with "System.Private.".
constexpr std::string_view public_contracts[] = {
    "System.Runtime",
    "System.Collections",
    "System.Memory",
    "System.Threading",
    "System.Runtime.InteropServices",
    "System.Numerics.Vectors",
    "System.Runtime.Intrinsics",
    "System.Text.Encoding.Extensions",
    "System.Collections.Concurrent",
    "System.Threading.Thread",
    "System.Threading.ThreadPool",
    "System.Threading.Overlapped",
    "System.Diagnostics.Tracing",
    "System.Diagnostics.StackTrace",
    "System.Diagnostics.Contracts",
    "System.Reflection.Primitives",
    "System.Reflection.Emit",
    "System.Reflection.Emit.ILGeneration",
    "System.Reflection.Emit.Lightweight",
    "System.Runtime.Loader",
    "System.Xml.ReaderWriter",
    "System.Xml.XDocument",
    "System.Xml.XmlSerializer",
    "System.Xml.XPath",
};

// The TypeRef or MemberRef rows of an assembly, by name, so that a search resolves only those that may match.
template <typename Row>
class RowsByName {
public:
    explicit RowsByName(const Assembly& assembly) {
        const Metadata& metadata = assembly.metadata();
        for (const uint32_t row : metadata.rows(Row::table)) {
            rows_.emplace_back(metadata.string(metadata.row<Row>(row).name), row);
        }
        std::ranges::sort(rows_);
    }

    template <typename Test>
    Token find(std::string_view name, const Test& test) const {
        for (const auto& [_, row] : std::ranges::equal_range(rows_, name, {}, &Entry::first)) {
            if (test(Token(Row::table, row))) return {Row::table, row};
        }
        return {};
    }

private:
    using Entry = std::pair<std::string_view, uint32_t>;
    std::vector<Entry> rows_;
};

// The AssemblyRef row of the core assembly, or 0. An assembly of structs and interfaces need not name System.Object.
uint32_t core_reference_of(const Metadata& metadata, FrameworkFamily family) {
    if (const uint32_t supplier = supplier_of_object(metadata)) return supplier;
    for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
        if (metadata.string(metadata.row<AssemblyRefRow>(row).name) == core_contract_of(family)) return row;
    }
    return 0;
}

struct TargetApi {
    explicit TargetApi(const Assembly& assembly)
        : target(target_version_of(assembly.module())),
          uses_unity(framework_target_of(assembly.module()).uses_unity),
          listed_version(target.version),
          core_reference(core_reference_of(assembly.metadata(), target.version.family)) {
        const Assembly* core = assembly.universe().core_library();
        const auto installed = core != nullptr ? target_of_core_library(core->module()) : std::nullopt;
        has_all_installed = installed && installed->family == FrameworkFamily::Core &&
                            target.version.family == FrameworkFamily::Core &&
                            installed->major <= target.version.major();
        // Version 2.1 of .NET Standard and of .NET Core added spans. The support library's code for spans follows the
        // behaviour of later versions of .NET, and not that of Mono, which also runs .NET Standard 2.1.
        if (listed_version.family != FrameworkFamily::Desktop && listed_version.major() == 2)
            listed_version.number = 200;
    }

    TargetVersion target;
    bool uses_unity;
    FrameworkVersion listed_version;  // The version by which the table is read.
    uint32_t core_reference;
    bool has_all_installed;
    ConcurrentMap<const void*, bool> declared;  // By definition.
};

TargetApi& api_of(const Assembly& assembly) { return per_assembly<TargetApi>(assembly); }

// Whether all that `source` may refer to is also there for `from`.
bool is_evidence_for(const Assembly& source, const Assembly& from) {
    const TargetApi &theirs = api_of(source), &ours = api_of(from);
    const FrameworkVersion older = theirs.target.version, newer = ours.target.version;
    if (&source == &from || (theirs.target.names_implementation && !ours.target.names_implementation)) return false;
    if (!theirs.target.is_exact) return theirs.uses_unity && ours.uses_unity && older == newer;
    if (older.family == newer.family) return older.number <= newer.number;
    if (older.family != FrameworkFamily::Standard || older.number < 200) return false;
    if (newer.family == FrameworkFamily::Desktop) return older.number == 200 && newer.number >= 472;
    return newer.number >= (older.number == 200 ? 200 : 300);
}

Token type_reference_to(const Assembly& from, const TypeDef& def) {
    return per_assembly<RowsByName<TypeRefRow>>(from).find(def.name,
                                                           [&](Token row) { return from.type(row)->def == &def; });
}

bool exports_type(const Assembly* assembly, const TypeDef& def) {
    return assembly != nullptr && assembly->find_type({def.name_space, def.name}) == &def;
}

// From .NET 5 on, every contract has the version of its release. Earlier ones are all at least 4.0.
std::array<uint32_t, 4> contract_version(std::string_view name, FrameworkVersion target) {
    if (target.family == FrameworkFamily::Standard) return {2, 0, 0, 0};
    if (target.family == FrameworkFamily::Core || target.major() >= 4) return {std::max(target.major(), 4U), 0, 0, 0};
    return name == "System.Core" ? std::array{3U, 5U, 0U, 0U} : std::array{2U, 0U, 0U, 0U};
}

// The installed assembly must lead to the type as well: a trimmed framework may have lost the contract.
std::optional<TypeHome> home_in_contract(const Assembly& from, const TypeDef& def, std::string_view name) {
    const TargetVersion& target = api_of(from).target;
    if (target.names_implementation || name == from.name()) return TypeHome{def.assembly};
    const Assembly* contract = from.universe().probe(name);
    if (!exports_type(contract, def)) return {};
    return TypeHome{contract, 0, contract_version(name, target.version)};
}

// Even a target whose API is not known has these beside System.Object. An added type needs no others.
bool is_in_every_core_assembly(const TypeDef& def) {
    const Type& type = def.bare;
    return (type.primitive != ElementType::End && type.primitive != ElementType::TypedByRef) ||
           type.is("System", "ValueType") || type.is("System", "ThreadStaticAttribute") ||
           type.is(compiler_services, "CompilerGeneratedAttribute");
}

std::optional<TypeHome> listed_home(const Assembly& from, const TypeDef& def) {
    const uint32_t core = api_of(from).core_reference;
    if (core != 0 && is_in_every_core_assembly(def)) return TypeHome{&from, core};
    const FrameworkType* type = find_framework_type(def);
    const std::string_view name = type != nullptr ? type->home_in(api_of(from).listed_version) : "";
    return name.empty() ? std::nullopt : home_in_contract(from, def, name);
}

std::optional<TypeHome> installed_home(const Assembly& from, const TypeDef& def) {
    if (!api_of(from).has_all_installed || !is_public_type(&def)) return {};
    if (!def.assembly->name().starts_with("System.Private.")) return home_in_contract(from, def, def.assembly->name());
    for (const std::string_view name : public_contracts) {
        if (const auto home = home_in_contract(from, def, name)) return home;
    }
    return {};
}

std::optional<TypeHome> home_named_by_inputs(const Assembly& from, const TypeDef& def) {
    for (const Assembly* source : from.universe().inputs()) {
        const Token row = is_evidence_for(*source, from) ? type_reference_to(*source, def) : Token();
        const Token scope = row ? source->metadata().row<TypeRefRow>(row.row()).scope : Token();
        if (scope && scope.table() == Table::AssemblyRef) return TypeHome{source, scope.row()};
    }
    return {};
}

template <typename Test>
bool holds_for_own_or_older_input(const Assembly& from, const Test& test) {
    return test(from) || std::ranges::any_of(from.universe().inputs(), [&](const Assembly* source) {
               return is_evidence_for(*source, from) && test(*source);
           });
}

bool is_type_declared(const Assembly& from, const TypeDef& def) {
    if (def.enclosing == nullptr) return home_in_target(from, def) || type_reference_to(from, def);
    if (!target_declares(from, *def.enclosing)) return false;
    const TargetApi& api = api_of(from);
    const FrameworkType* listed = find_framework_type(def);
    if (is_public_type(&def) &&
        (api.has_all_installed || (listed != nullptr && listed->since.reach(api.listed_version)))) {
        return true;
    }
    return holds_for_own_or_older_input(
        from, [&](const Assembly& source) { return static_cast<bool>(type_reference_to(source, def)); });
}

// The owner with which a MemberRef resolves to `def`, or null.
const Type* owner_if_resolves(const Assembly& from, Token row, const MethodDef& def) {
    return !from.is_field(row) && from.method(row)->def == &def ? from.method(row)->owner : nullptr;
}

const Type* owner_if_resolves(const Assembly& from, Token row, const FieldDef& def) {
    return from.is_field(row) && from.field(row)->def == &def ? from.field(row)->owner : nullptr;
}

template <typename Def>
bool refers_as_declared(const Assembly& source, const Def& def) {
    const Metadata& metadata = source.metadata();
    const auto matches = [&](Token row) {
        const Token parent = metadata.row<MemberRefRow>(row.row()).parent;
        if (parent.table() != Table::TypeRef && parent.table() != Table::TypeSpec) return false;
        return name_of_type(metadata, parent).name == def.owner->name && source.type(parent)->def == def.owner &&
               owner_if_resolves(source, row, def) != nullptr && signature_text(metadata, row) == signature_text(def);
    };
    return static_cast<bool>(per_assembly<RowsByName<MemberRefRow>>(source).find(def.name, matches));
}

template <typename Def>
bool is_member_declared(const Assembly& from, const Def& def) {
    if (def.missing || !def.token) return false;
    return api_of(from).declared.get(&def, [&] {
        if (!target_declares(from, *def.owner)) return false;
        const TargetApi& api = api_of(from);
        const bool is_public = def.access() == Access::Public && is_public_type(def.owner);
        if (is_public && api.has_all_installed) return true;
        const FrameworkMember* listed = is_public ? find_framework_member(def) : nullptr;
        return (listed != nullptr && listed->since.reach(api.listed_version)) ||
               holds_for_own_or_older_input(from,
                                            [&](const Assembly& source) { return refers_as_declared(source, def); });
    });
}

template <typename Def>
Token member_reference_to(const Assembly& from, const Def& def, const Type* owner) {
    return per_assembly<RowsByName<MemberRefRow>>(from).find(
        def.name, [&](Token row) { return owner_if_resolves(from, row, def) == owner; });
}

}  // namespace

std::optional<TypeHome> home_in_target(const Assembly& from, const TypeDef& def) {
    if (!is_public_type(&def)) return {};
    if (const auto home = listed_home(from, def)) return home;
    if (const auto home = installed_home(from, def)) return home;
    return home_named_by_inputs(from, def);
}

bool target_declares(const Assembly& from, const TypeDef& def) {
    return api_of(from).declared.get(&def, [&] { return is_type_declared(from, def); });
}

bool target_declares(const Assembly& from, const MethodDef& def) { return is_member_declared(from, def); }
bool target_declares(const Assembly& from, const FieldDef& def) { return is_member_declared(from, def); }

Token existing_reference(const Assembly& from, const MethodDef& def, const Type* owner) {
    return member_reference_to(from, def, owner);
}

Token existing_reference(const Assembly& from, const FieldDef& def, const Type* owner) {
    return member_reference_to(from, def, owner);
}

}  // namespace unheap
