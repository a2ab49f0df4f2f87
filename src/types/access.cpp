#include "types/access.h"

#include <algorithm>
#include <vector>

#include "support/arena.h"
#include "support/folders.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap {

struct FriendAssemblies {
    struct Entry {
        std::string_view name, public_key;  // In lower case; the key in hexadecimal, or empty.
    };
    std::span<const Entry> entries;
    Entry own;
};

namespace {

// "Name, PublicKey=0024..."
FriendAssemblies::Entry parse_friend(std::string_view display_name, Arena& arena) {
    const std::string_view text = arena.copy_text(lower_case(display_name));
    const auto trimmed = [](std::string_view part) {
        part.remove_prefix(std::min(part.find_first_not_of(" \t\r\n"), part.size()));
        return part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
    };
    const size_t equals = text.find('=');
    return {trimmed(text.substr(0, text.find(','))), equals == text.npos ? "" : trimmed(text.substr(equals + 1))};
}

const FriendAssemblies* read_friends(const Assembly& assembly) {
    const Metadata& metadata = assembly.metadata();
    Arena& arena = assembly.universe().arena();
    std::vector<FriendAssemblies::Entry> entries;
    for (const uint32_t row : metadata.rows_for(Table::CustomAttribute, {Table::Assembly, 1})) {
        const auto attribute = metadata.row<CustomAttributeRow>(row);
        if (attribute_name(metadata, attribute) != TypeName{compiler_services, "InternalsVisibleToAttribute"}) continue;
        ByteReader arguments(metadata.blob(attribute.value), 2);
        entries.push_back(parse_friend(read_attribute_string(arguments), arena));
    }
    std::string key;
    if (metadata.row_count(Table::Assembly) != 0) {
        constexpr std::string_view digits = "0123456789abcdef";
        for (const uint8_t byte : metadata.blob(metadata.row<AssemblyRow>(1).public_key).span()) {
            key += {digits[byte >> 4], digits[byte & 15]};
        }
    }
    const FriendAssemblies::Entry own{arena.copy_text(lower_case(assembly.name())), arena.copy_text(key)};
    return arena.make<FriendAssemblies>(arena.copy(entries), own);
}

const FriendAssemblies& friends_of(const Assembly& assembly) {
    return *assembly.cached_friends.get([&] { return read_friends(assembly); });
}

bool is_family_of(const TypeDef& def, const TypeDef& owner) {
    if (derives_from(def, owner) || has_missing_ancestor(def.self)) return true;
    return owner.category == Category::Interface &&
           std::ranges::any_of(all_interfaces(def.self), [&](const Type* type) { return type->def == &owner; });
}

bool has_family_access(const TypeDef& from, const TypeDef& owner) {
    for (const TypeDef* def = &from; def != nullptr; def = def->enclosing) {
        if (is_family_of(*def, owner)) return true;
    }
    return false;
}

// Whether `from` may use something that `owner` declares with this access.
bool passes_access(const TypeDef& from, const TypeDef& owner, Access access) {
    if (access == Access::Public || owner.assembly->is_support_library()) return true;
    for (const TypeDef* def = &from; def != nullptr; def = def->enclosing) {
        if (def == &owner) return true;
    }
    const auto is_friend = [&] { return sees_internals(*from.assembly, *owner.assembly); };
    switch (access) {
        case Access::CompilerControlled: return from.assembly == owner.assembly;
        case Access::Private: return from.assembly == owner.assembly && owner.token.row() == 1;  // <Module>
        case Access::Assembly: return is_friend();
        case Access::Family: return has_family_access(from, owner);
        case Access::FamilyAndAssembly: return is_friend() && has_family_access(from, owner);
        default: return is_friend() || has_family_access(from, owner);
    }
}

Access access_of_nested(Visibility visibility) {
    switch (visibility) {
        case Visibility::NestedPrivate: return Access::Private;
        case Visibility::NestedFamily: return Access::Family;
        case Visibility::NotPublic:
        case Visibility::NestedAssembly: return Access::Assembly;
        case Visibility::NestedFamilyAndAssembly: return Access::FamilyAndAssembly;
        case Visibility::NestedFamilyOrAssembly: return Access::FamilyOrAssembly;
        default: return Access::Public;
    }
}

bool can_access_definition(const TypeDef& from, const TypeDef& target) {
    if (target.missing) return true;
    const TypeDef* def = &target;
    for (; def->enclosing != nullptr; def = def->enclosing) {
        if (!passes_access(from, *def->enclosing, access_of_nested(def->visibility()))) return false;
    }
    return def->visibility() == Visibility::Public || sees_internals(*from.assembly, *def->assembly);
}

bool can_access_all(const TypeDef& from, TypeList types) {
    return std::ranges::all_of(types, [&](const Type* type) { return can_access(from, type); });
}

template <typename Def>
bool can_access_member(const TypeDef& from, const Def& def, const Type* owner) {
    if (!can_access(from, owner)) return false;
    return def.missing || passes_access(from, *def.owner, def.access());
}

}  // namespace

bool is_public_type(const TypeDef* def) {
    for (; def->enclosing != nullptr; def = def->enclosing) {
        if (def->visibility() != Visibility::NestedPublic) return false;
    }
    return def->visibility() == Visibility::Public;
}

bool has_friends(const Assembly& assembly) { return !friends_of(assembly).entries.empty(); }

bool sees_internals(const Assembly& from, const Assembly& owner) {
    if (&from == &owner || owner.is_support_library()) return true;
    const FriendAssemblies::Entry own = friends_of(from).own;
    return std::ranges::any_of(friends_of(owner).entries, [&](const FriendAssemblies::Entry& entry) {
        return entry.name == own.name && (entry.public_key.empty() || entry.public_key == own.public_key);
    });
}

bool can_access(const TypeDef& from, const Type* type) {
    while (type->element != nullptr) {
        if (type->kind == TypeKind::FunctionPointer) return true;
        type = type->element;
    }
    return type->def == nullptr || (can_access_definition(from, *type->def) && can_access_all(from, type->arguments));
}

bool can_access(const TypeDef& from, const Field& field) { return can_access_member(from, *field.def, field.owner); }

bool can_access(const TypeDef& from, const Method& method) {
    return can_access_member(from, *method.def, method.owner) && can_access_all(from, method.arguments);
}

}  // namespace unheap
