// Stand-ins for what cannot be resolved. A signature says `class` or `valuetype` before each type that it names, so
// that much is known about most missing types without guessing.
#include <charconv>

#include "support/error.h"
#include "types/definitions.h"
#include "types/names.h"
#include "types/universe_tables.h"

namespace unheap {
namespace {

std::string qualified_name(TypeName name) {
    return name.name_space.empty() ? std::string(name.name) : fmt::format("{}.{}", name.name_space, name.name);
}

// Finds the TypeRefs in signatures without resolving them.
class CategoryScanner {
public:
    explicit CategoryScanner(const Metadata& metadata)
        : metadata_(metadata), categories_(metadata.row_count(Table::TypeRef) + 1, Category::Unknown) {}

    void add_hints(boost::unordered_flat_map<std::string, Category>& hints) {
        scan_column<FieldRow>();
        scan_column<MethodDefRow>();
        scan_column<MemberRefRow>();
        scan_column<StandAloneSigRow>();
        for (const uint32_t row : metadata_.rows(Table::MethodSpec)) {
            ByteReader reader(metadata_.blob(metadata_.row<MethodSpecRow>(row).instantiation));
            scan_signature(reader, 0);
        }
        for (const uint32_t row : metadata_.rows(Table::TypeSpec)) {
            ByteReader reader(metadata_.blob(metadata_.row<TypeSpecRow>(row).signature));
            scan_type(reader, 0);
        }
        for (const uint32_t row : metadata_.rows(Table::TypeDef)) {
            record(metadata_.row<TypeDefRow>(row).extends, Category::Class);
        }
        for (const uint32_t row : metadata_.rows(Table::TypeRef)) {
            if (categories_[row] != Category::Unknown) hints.emplace(name_of_reference(row), categories_[row]);
        }
    }

private:
    template <typename Row>
    void scan_column() {
        for (const uint32_t row : metadata_.rows(Row::table)) {
            ByteReader reader(metadata_.blob(metadata_.row<Row>(row).signature));
            scan_signature(reader, 0);
        }
    }

    void scan_signature(ByteReader& reader, unsigned depth) {
        const auto first = reader.read<uint8_t>();
        const uint8_t kind = first & signature_flag::kind_mask;
        if ((first & signature_flag::generic) != 0) reader.compressed();
        uint32_t count = kind == signature_flag::field ? 0 : reader.compressed();
        if (kind != signature_flag::locals && kind != signature_flag::instantiation) ++count;
        for (; count > 0; --count) scan_type(reader, depth);
    }

    void scan_type(ByteReader& reader, unsigned depth) {
        if (++depth > max_type_depth) metadata_.damaged("a signature is nested too deeply");
        using enum ElementType;
        switch (const auto code = reader.read<ElementType>()) {
            case Class:
            case ValueType:
                return record(decode_index(CodedIndex::TypeDefOrRef, reader.compressed()),
                              code == Class ? Category::Class : Category::Struct);
            case CModOpt:
            case CModReqd: reader.compressed(); [[fallthrough]];
            case Ptr:
            case ByRef:
            case SzArray:
            case Pinned:
            case Sentinel: return scan_type(reader, depth);
            case Var:
            case MVar: reader.compressed(); return;
            case FnPtr: return scan_signature(reader, depth);
            case GenericInst:
                scan_type(reader, depth);
                for (uint32_t left = reader.compressed(); left > 0; --left) scan_type(reader, depth);
                return;
            case Array:
                scan_type(reader, depth);
                reader.compressed();
                for (uint32_t sizes = reader.compressed(); sizes > 0; --sizes) reader.compressed();
                for (uint32_t bounds = reader.compressed(); bounds > 0; --bounds) reader.compressed();
                return;
            default: return;
        }
    }

    void record(Token token, Category category) {
        if (token.table() == Table::TypeRef && token.row() < categories_.size()) categories_[token.row()] = category;
    }

    std::string name_of_reference(uint32_t row) const {
        Token token(Table::TypeRef, row);
        std::string name = qualified_name(name_of_type(metadata_, token));
        for (unsigned depth = 0; depth < max_type_depth; ++depth) {
            token = metadata_.row<TypeRefRow>(token.row()).scope;
            if (token.table() != Table::TypeRef) break;
            name = fmt::format("{}+{}", qualified_name(name_of_type(metadata_, token)), name);
        }
        return name;
    }

    const Metadata& metadata_;
    std::vector<Category> categories_;
};

// Asks all inputs, and only them, so that the answer does not depend on which assembly met the type first.
Category hinted_category(Universe& universe, const std::string& name) {
    Universe::Tables& tables = universe.tables();
    const std::scoped_lock guard(tables.missing_lock);
    if (!tables.category_hints) {
        boost::unordered_flat_map<std::string, Category> hints;
        for (const Assembly* input : universe.inputs()) CategoryScanner(input->metadata()).add_hints(hints);
        tables.category_hints = std::move(hints);
    }
    const auto found = tables.category_hints->find(name);
    return found == tables.category_hints->end() ? Category::Unknown : found->second;
}

uint16_t arity_in_name(std::string_view name) {
    uint8_t arity = 0;
    if (const size_t tick = name.rfind('`'); tick != std::string_view::npos) {
        std::from_chars(name.data() + tick + 1, name.data() + name.size(), arity);
    }
    return arity;
}

}  // namespace

const TypeDef& missing_type(Universe& universe, TypeName name, const TypeDef* enclosing) {
    const std::string key = (enclosing != nullptr ? full_name(*enclosing) + "+" : "") + qualified_name(name);
    return *universe.tables().missing_types.get(key, [&] {
        auto* def = universe.arena().make<TypeDef>(universe.inputs().front());
        def->flags = static_cast<uint32_t>(enclosing != nullptr ? Visibility::NestedPublic : Visibility::Public);
        def->name_space = universe.arena().copy_text(name.name_space);
        def->name = universe.arena().copy_text(name.name);
        def->enclosing = enclosing;
        def->missing = true;
        def->generic_count = arity_in_name(name.name) + (enclosing != nullptr ? enclosing->generic_count : 0);
        const bool may_be_primitive = name.name_space == "System" && universe.core_library() == nullptr;
        const ElementType primitive = may_be_primitive ? primitive_named(name.name) : ElementType::End;
        if (primitive == ElementType::End) {
            def->category = hinted_category(universe, key);
        } else if (primitive != ElementType::Object && primitive != ElementType::String) {
            def->category = Category::Struct;
        }
        complete_type_def(*def, universe, primitive);
        return def;
    });
}

const MethodDef& missing_method(const TypeDef& owner, std::string_view name, const Signature& signature) {
    Universe& universe = *owner.bare.universe;
    auto* def = universe.arena().make<MethodDef>(&owner);
    def->flags = static_cast<uint16_t>(Access::Public) | (signature.has_this() ? 0 : method_flag::is_static);
    def->generic_count = signature.generic_count;
    def->missing = true;
    def->name = name;
    def->self.def = def;
    def->self.owner = owner.self;
    def->self.arguments = universe.variables(TypeKind::MethodVariable, signature.generic_count);
    def->self.cached_signature.offer(universe.arena().make<Signature>(signature));
    return *def;
}

const FieldDef& missing_field(const TypeDef& owner, std::string_view name, const Type* type) {
    Arena& arena = owner.bare.universe->arena();
    auto* def = arena.make<FieldDef>(&owner, Token(), static_cast<uint16_t>(Access::Public), true, name);
    def->cached_self.offer(arena.make<Field>(def, owner.self, type));
    return *def;
}

void note_missing_definition(const Assembly& assembly, std::string_view name) {
    Universe::Tables& tables = assembly.universe().tables();
    const std::scoped_lock guard(tables.missing_lock);
    tables.missing_definitions.insert(fmt::format("{} in {}", name, assembly.name()));
}

}  // namespace unheap
