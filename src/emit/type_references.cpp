#include "emit/type_references.h"

#include <algorithm>

#include "emit/strong_name.h"
#include "types/inputs/framework_target.h"
#include "types/names.h"
#include "types/universe.h"

namespace unheap::emit {
namespace {

// The assemblies that compilers see in place of System.Private.CoreLib.
constexpr std::string_view core_contracts[] = {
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

TypeName metadata_name(const TypeDef& def) { return {def.name_space, def.name}; }

bool exports(const Assembly* assembly, const TypeDef& def) {
    return assembly != nullptr && assembly->find_type(metadata_name(def)) == &def;
}

}  // namespace

TypeReferences::TypeReferences(const Assembly& assembly, MetadataBuilder& builder)
    : assembly_(assembly), builder_(builder), core_scope_(Table::AssemblyRef, supplier_of_object(assembly.metadata())) {
    const Metadata& metadata = assembly.metadata();
    for (const uint32_t row : metadata.rows(Table::TypeRef)) {
        rows_by_name_[metadata.string(metadata.row<TypeRefRow>(row).name)].push_back(row);
    }
    for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
        reference_names_.push_back(metadata.string(metadata.row<AssemblyRefRow>(row).name));
    }
}

Token TypeReferences::token_of(const TypeDef& def) {
    if (def.assembly == &assembly_ && !def.missing && def.token) return def.token;
    if (const auto known = tokens_.find(&def); known != tokens_.end()) return known->second;
    const Token token = import(def);
    tokens_.emplace(&def, token);
    return token;
}

Token TypeReferences::core_type(TypeName name) {
    const TypeDef* def = assembly_.universe().find_core_type(name);
    return def != nullptr ? token_of(*def) : add_type_ref(core_scope_, name);
}

Token TypeReferences::import(const TypeDef& def) {
    if (const auto named = rows_by_name_.find(def.name); named != rows_by_name_.end()) {
        for (const uint32_t row : named->second) {
            if (assembly_.type({Table::TypeRef, row})->def == &def) return {Table::TypeRef, row};
        }
    }
    if (def.assembly == &assembly_ && !def.missing) fail("{}: {} was never added", assembly_.path(), full_name(def));
    return add_type_ref(scope_of(def), metadata_name(def));
}

Token TypeReferences::add_type_ref(Token scope, TypeName name) {
    return builder_.intern_row(TypeRefRow{scope, builder_.add_string(name.name), builder_.add_string(name.name_space)});
}

Token TypeReferences::scope_of(const TypeDef& def) {
    if (def.enclosing != nullptr) return token_of(*def.enclosing);
    if (def.missing) return scope_of_missing(def);
    const bool is_framework = def.assembly->is_framework() || def.assembly == assembly_.universe().core_library();
    return is_framework ? scope_of_framework_type(def) : reference_to(*def.assembly);
}

// It is wherever the first input that names it expects it.
Token TypeReferences::scope_of_missing(const TypeDef& def) {
    for (const Assembly* input : assembly_.universe().inputs()) {
        const Metadata& source = input->metadata();
        for (const uint32_t row : source.rows(Table::TypeRef)) {
            if (name_of_type(source, {Table::TypeRef, row}) != metadata_name(def)) continue;
            const Token scope = source.row<TypeRefRow>(row).scope;
            if (scope.table() == Table::AssemblyRef) return copy_reference(source, scope.row());
        }
    }
    return core_scope_;
}

// The installed framework may keep a type elsewhere than the assembly's target does, so go by the public names.
Token TypeReferences::scope_of_framework_type(const TypeDef& def) {
    if (core_scope_ && exports(assembly_.reference(core_scope_.row()), def)) return core_scope_;

    // From .NET 5 on every contract has the version of its release. Earlier ones all accept 4.0.
    const std::array<uint32_t, 4> version{std::max(framework_target_of(assembly_.module()).major, 4U), 0, 0, 0};
    if (!def.assembly->name().starts_with("System.Private.")) {
        if (const Token existing = find_reference(def.assembly->name())) return existing;
    }
    for (const uint32_t row : assembly_.metadata().rows(Table::AssemblyRef)) {
        if (exports(assembly_.reference(row), def)) return {Table::AssemblyRef, row};
    }
    if (def.assembly->name().starts_with("System.Private.")) {
        for (const std::string_view name : core_contracts) {
            const Assembly* contract = assembly_.universe().load(name);
            if (exports(contract, def)) return reference_to(*contract, version);
        }
    }
    return reference_to(*def.assembly, version);
}

Token TypeReferences::find_reference(std::string_view name) const {
    const auto found = std::ranges::find(reference_names_, name);
    if (found == reference_names_.end()) return {};
    return {Table::AssemblyRef, static_cast<uint32_t>(found - reference_names_.begin()) + 1};
}

// `version` is used where it is lower than the target's own.
Token TypeReferences::reference_to(const Assembly& target, std::span<const uint32_t> version) {
    if (const Token existing = find_reference(target.name())) return existing;
    const Metadata& source = target.metadata();
    const auto identity = source.row<AssemblyRow>(1);
    const std::array own{identity.major, identity.minor, identity.build, identity.revision};
    if (version.empty() || std::ranges::lexicographical_compare(own, version)) version = own;
    reference_names_.push_back(target.name());
    return builder_.add_row(AssemblyRefRow{version[0], version[1], version[2], version[3], 0,
                                           builder_.add_blob(public_key_token(source.blob(identity.public_key).span())),
                                           builder_.add_string(target.name()),
                                           builder_.add_string(source.string(identity.culture))});
}

Token TypeReferences::copy_reference(const Metadata& source, uint32_t row) {
    auto reference = source.row<AssemblyRefRow>(row);
    const std::string_view name = source.string(reference.name);
    if (const Token existing = find_reference(name)) return existing;
    reference.public_key_or_token = builder_.add_blob(source.blob(reference.public_key_or_token).span());
    reference.name = builder_.add_string(name);
    reference.culture = builder_.add_string(source.string(reference.culture));
    reference.hash = {};
    reference_names_.push_back(name);
    return builder_.add_row(reference);
}

}  // namespace unheap::emit
