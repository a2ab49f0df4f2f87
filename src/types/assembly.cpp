#include "types/assembly.h"
#include "support/memos.h"

#include "metadata/pdb.h"
#include "support/error.h"
#include "types/definitions.h"
#include "types/member_references.h"
#include "types/names.h"
#include "types/signature_reader.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

// A lazily filled slot for each row of a table. An assembly that is only passed through pays for none.
template <typename T>
class RowCache {
public:
    template <typename Compute>
    const T* get(const Assembly& assembly, Token token, Compute compute) const {
        const uint32_t count = assembly.metadata().row_count(token.table());
        if (token.row() - 1 >= count) [[unlikely]] {
            assembly.metadata().damaged(fmt::format("the token 0x{:08x} is out of range", token.value));
        }
        const auto* slots = slots_.get([&] { return assembly.universe().arena().make_array<Lazy<T>>(count).data(); });
        return slots[token.row() - 1].get(compute);
    }

private:
    Lazy<Lazy<T>> slots_;
};

struct TypeNameHash {
    size_t operator()(TypeName name) const { return std::hash<std::string_view>{}(name.name) + name.name_space.size(); }
};

// Top-level TypeDefs and ExportedTypes.
using TypeIndex = boost::unordered_flat_map<TypeName, Token, TypeNameHash>;

TypeIndex index_types(const Metadata& metadata) {
    TypeIndex index(metadata.row_count(Table::TypeDef) + metadata.row_count(Table::ExportedType));
    for (const uint32_t row : metadata.rows(Table::TypeDef)) {
        const auto visibility = static_cast<Visibility>(metadata.raw_cell(Table::TypeDef, row, 0) & 7);
        const Token token(Table::TypeDef, row);
        if (visibility <= Visibility::Public) index.emplace(name_of_type(metadata, token), token);
    }
    for (const uint32_t row : metadata.rows(Table::ExportedType)) {
        const auto exported = metadata.row<ExportedTypeRow>(row);
        if (exported.implementation.table() != Table::AssemblyRef) continue;
        index.emplace(TypeName{metadata.string(exported.name_space), metadata.string(exported.name)},
                      exported.implementation);
    }
    return index;
}

// The NestedClass table, ordered by the enclosing type.
struct NestingIndex {
    std::vector<uint32_t> enclosing, nested;
};

NestingIndex index_nesting(const Metadata& metadata) {
    std::vector<NestedClassRow> rows;
    for (const uint32_t row : metadata.rows(Table::NestedClass)) rows.push_back(metadata.row<NestedClassRow>(row));
    std::ranges::sort(rows, {}, [](NestedClassRow row) { return std::pair(row.enclosing, row.nested); });
    NestingIndex index;
    for (const NestedClassRow& row : rows) {
        index.enclosing.push_back(row.enclosing);
        index.nested.push_back(row.nested);
    }
    return index;
}

// Built on first use, by one thread.
template <typename T>
class BuiltOnce {
public:
    const T& get(const Metadata& metadata, T (*build)(const Metadata&)) {
        return *ready_.get([&] {
            const std::scoped_lock guard(lock_);
            if (!value_) value_ = build(metadata);
            return &*value_;
        });
    }

private:
    std::mutex lock_;
    std::optional<T> value_;
    Lazy<T> ready_;
};

constexpr Token the_assembly(Table::Assembly, 1);

bool disables_optimization(const Metadata& metadata) {
    auto arguments = find_attribute(metadata, the_assembly, {"System.Diagnostics", "DebuggableAttribute"});
    // Both constructors, (bool, bool) and (DebuggingModes), put that flag in the low bit of the second byte.
    return arguments && arguments->remaining() >= 2 && (arguments->read<uint16_t>() & 0x100) != 0;
}

// The support library is compiled against .NET's contracts, which Mono's class library may lack.
const TypeDef* find_anywhere(const Assembly& from, TypeName name, Token scope) {
    if (const TypeDef* found = from.universe().find_core_type(name)) return found;
    const std::string_view contract = from.metadata().string(from.metadata().row<AssemblyRefRow>(scope.row()).name);
    for (const std::string_view place : {contract, std::string_view("System.Core"), std::string_view("System")}) {
        const Assembly* assembly = from.universe().probe(place);
        if (const TypeDef* found = assembly != nullptr ? assembly->find_type(name) : nullptr) return found;
    }
    return nullptr;
}

[[noreturn]] void wrong_table(const Assembly& assembly, Token token, std::string_view wanted) {
    assembly.metadata().damaged(fmt::format("the token 0x{:08x} does not name a {}", token.value, wanted));
}

}  // namespace

struct Assembly::Caches {
    RowCache<TypeDef> type_defs;
    RowCache<MethodDef> method_defs;
    RowCache<FieldDef> field_defs;
    RowCache<Type> type_refs, type_specs;
    RowCache<Method> method_refs, method_specs;
    RowCache<Field> field_refs;
    RowCache<std::span<const LocalVariable>> locals;
    RowCache<Signature> call_signatures;
    RowCache<const Assembly*> references;
    BuiltOnce<TypeIndex> types;
    BuiltOnce<NestingIndex> nesting;
    Memos memos;
};

bool is_reference_assembly(const Module& module) {
    return find_attribute(module.metadata(), the_assembly, {compiler_services, "ReferenceAssemblyAttribute"})
        .has_value();
}

Assembly::Assembly(Universe& universe, std::unique_ptr<Module> module, uint32_t index, bool is_input, bool is_framework)
    : universe_(universe),
      module_(std::move(module)),
      caches_(std::make_unique<Caches>()),
      index_(index),
      is_input_(is_input),
      is_framework_(is_framework),
      is_reference_assembly_(unheap::is_reference_assembly(*module_)),
      is_debug_build_(disables_optimization(metadata())) {}

Assembly::~Assembly() = default;

Memos& Assembly::memos() const { return caches_->memos; }

void Assembly::set_pdb(std::unique_ptr<Pdb> pdb) { pdb_ = std::move(pdb); }

const TypeDef& Assembly::type_def(uint32_t row) const {
    const Token token(Table::TypeDef, row);
    return *caches_->type_defs.get(*this, token, [&] {
        const auto defines_object = [&] {
            const TypeIndex& index = caches_->types.get(metadata(), index_types);
            const auto found = index.find({"System", "Object"});
            return found != index.end() && found->second.table() == Table::TypeDef;
        };
        return read_type_def(*this, row, name_of_type(metadata(), token).name_space == "System" && defines_object());
    });
}

const MethodDef& Assembly::method_def(uint32_t row) const {
    const Token token(Table::MethodDef, row);
    return *caches_->method_defs.get(*this, token, [&] {
        const auto methods = methods_of(type_def(metadata().owner_of(token, Table::TypeDef)));
        return &methods[row - methods.front().token.row()];
    });
}

const FieldDef& Assembly::field_def(uint32_t row) const {
    const Token token(Table::Field, row);
    return *caches_->field_defs.get(*this, token, [&] {
        const auto fields = fields_of(type_def(metadata().owner_of(token, Table::TypeDef)));
        return &fields[row - fields.front().token.row()];
    });
}

const Type* Assembly::type(Token token) const {
    const auto read_spec = [&] {
        return SignatureReader(*this, metadata().row<TypeSpecRow>(token.row()).signature).type();
    };
    switch (token.table()) {
        case Table::TypeDef: return &type_def(token.row()).bare;
        case Table::TypeRef:
            return caches_->type_refs.get(*this, token, [&] { return resolve_type_reference(token.row()); });
        case Table::TypeSpec: return caches_->type_specs.get(*this, token, read_spec);
        default: wrong_table(*this, token, "type");
    }
}

const Type* Assembly::resolve_type_reference(uint32_t row) const {
    const TypeName name = name_of_type(metadata(), {Table::TypeRef, row});
    const Token scope = metadata().row<TypeRefRow>(row).scope;
    const TypeDef* enclosing = nullptr;
    std::pair<const TypeDef*, const Assembly*> found{};
    if (scope && scope.table() == Table::TypeRef) {
        unsigned depth = 0;
        for (Token outer = scope; outer.table() == Table::TypeRef;
             outer = metadata().row<TypeRefRow>(outer.row()).scope) {
            if (++depth > max_type_depth) metadata().damaged("a type reference is nested in itself, or too deeply");
        }
        enclosing = type(scope)->def;
        if (!enclosing->missing) found = {enclosing->assembly->find_nested(*enclosing, name.name), enclosing->assembly};
    } else if (is_support_library_) {
        found.first = find_anywhere(*this, name, scope);
    } else if (const Assembly* target = scope.table() == Table::AssemblyRef ? reference(scope.row()) : this) {
        found = target->follow_forwarders(name);
    }
    if (found.first != nullptr) return &found.first->bare;
    const TypeDef& stand_in = missing_type(universe_, name, enclosing);
    if (found.second != nullptr && !is_support_library_) note_missing_definition(*found.second, full_name(stand_in));
    return &stand_in.bare;
}

const Method* Assembly::method(Token token) const {
    const auto read_spec = [&] {
        const auto stored = metadata().row<MethodSpecRow>(token.row());
        const Method* generic = method(stored.method);
        const TypeList arguments = SignatureReader(*this, stored.instantiation).instantiation();
        if (arguments.size() != generic->def->generic_count) {
            metadata().damaged("a generic method has the wrong number of arguments");
        }
        return instantiate(*generic->def, generic->owner, arguments);
    };
    switch (token.table()) {
        case Table::MethodDef: return &method_def(token.row()).self;
        case Table::MemberRef:
            return caches_->method_refs.get(*this, token, [&] { return resolve_method_reference(*this, token.row()); });
        case Table::MethodSpec: return caches_->method_specs.get(*this, token, read_spec);
        default: wrong_table(*this, token, "method");
    }
}

const Field* Assembly::field(Token token) const {
    if (token.table() == Table::Field) return field_of(field_def(token.row()));
    if (token.table() != Table::MemberRef) wrong_table(*this, token, "field");
    return caches_->field_refs.get(*this, token, [&] { return resolve_field_reference(*this, token.row()); });
}

bool Assembly::is_field(Token token) const {
    if (token.table() != Table::MemberRef) return token.table() == Table::Field;
    const Bytes signature = metadata().blob(metadata().row<MemberRefRow>(token.row()).signature);
    return (signature.read<uint8_t>(0) & signature_flag::kind_mask) == signature_flag::field;
}

std::span<const LocalVariable> Assembly::locals(Token stand_alone_signature) const {
    if (!stand_alone_signature) return {};
    if (stand_alone_signature.table() != Table::StandAloneSig) wrong_table(*this, stand_alone_signature, "signature");
    return *caches_->locals.get(*this, stand_alone_signature, [&] {
        SignatureReader reader(*this, metadata().row<StandAloneSigRow>(stand_alone_signature.row()).signature);
        return universe_.arena().make<std::span<const LocalVariable>>(reader.locals());
    });
}

const Signature& Assembly::call_signature(Token stand_alone_signature) const {
    if (stand_alone_signature.table() != Table::StandAloneSig) wrong_table(*this, stand_alone_signature, "signature");
    return *caches_->call_signatures.get(*this, stand_alone_signature, [&] {
        SignatureReader reader(*this, metadata().row<StandAloneSigRow>(stand_alone_signature.row()).signature);
        return universe_.arena().make<Signature>(reader.method_signature());
    });
}

const Assembly* Assembly::reference(uint32_t row) const {
    return *caches_->references.get(*this, {Table::AssemblyRef, row}, [&] {
        const std::string_view name = metadata().string(metadata().row<AssemblyRefRow>(row).name);
        return universe_.arena().make<const Assembly*>(universe_.load(name));
    });
}

std::pair<const TypeDef*, const Assembly*> Assembly::follow_forwarders(TypeName name) const {
    constexpr unsigned max_forwards = 32;
    const Assembly* assembly = this;
    for (unsigned step = 0; step < max_forwards && assembly != nullptr; ++step) {
        const TypeIndex& index = assembly->caches_->types.get(assembly->metadata(), index_types);
        const auto found = index.find(name);
        if (found == index.end()) break;
        const Token place = found->second;
        if (place.table() == Table::TypeDef) return {&assembly->type_def(place.row()), assembly};
        assembly = assembly->reference(place.row());
    }
    return {nullptr, assembly};
}

const TypeDef* Assembly::find_type(TypeName name) const { return follow_forwarders(name).first; }

std::span<const uint32_t> Assembly::nested_rows(const TypeDef& enclosing) const {
    const NestingIndex& index = caches_->nesting.get(metadata(), index_nesting);
    const auto run = std::ranges::equal_range(index.enclosing, enclosing.token.row());
    return std::span(index.nested).subspan(static_cast<size_t>(run.begin() - index.enclosing.begin()), run.size());
}

const TypeDef* Assembly::find_nested(const TypeDef& enclosing, std::string_view name) const {
    for (const uint32_t row : nested_rows(enclosing)) {
        if (name_of_type(metadata(), {Table::TypeDef, row}).name == name) return &type_def(row);
    }
    return nullptr;
}

}  // namespace unheap
