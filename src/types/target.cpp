#include "types/target.h"

#include <algorithm>
#include <vector>

#include "support/arena.h"
#include "support/memos.h"
#include "types/access.h"
#include "types/inputs/framework_target.h"
#include "types/names.h"
#include "types/portable_api.h"
#include "types/universe.h"

namespace unheap {

struct TargetFacts {
    struct NamedRow {
        std::string_view name;
        uint32_t row;
    };

    uint32_t version = 0;  // Of .NET; 0 for other targets.
    bool has_everything = false;
    std::span<const NamedRow> type_refs, member_refs;  // By name.
};

namespace {

template <typename Row>
std::span<const TargetFacts::NamedRow> rows_sorted_by_name(const Assembly& assembly) {
    const Metadata& metadata = assembly.metadata();
    const auto rows = assembly.universe().arena().make_array<TargetFacts::NamedRow>(metadata.row_count(Row::table));
    for (const uint32_t row : metadata.rows(Row::table))
        rows[row - 1] = {metadata.string(metadata.row<Row>(row).name), row};
    std::ranges::sort(rows, {}, &TargetFacts::NamedRow::name);
    return rows;
}

const TargetFacts* find_target_facts(const Assembly& assembly) {
    auto* facts = assembly.universe().arena().make<TargetFacts>();
    const FrameworkTarget target = framework_target_of(assembly.module());
    const Assembly* core = assembly.universe().core_library();
    const std::optional<FrameworkTarget> installed = core ? target_of_core_library(core->module()) : std::nullopt;
    facts->version = target.family == FrameworkFamily::Core ? target.major : 0;
    facts->has_everything =
        installed && installed->family == FrameworkFamily::Core && installed->major <= facts->version;
    if (!facts->has_everything) {
        facts->type_refs = rows_sorted_by_name<TypeRefRow>(assembly);
        facts->member_refs = rows_sorted_by_name<MemberRefRow>(assembly);
    }
    return facts;
}

const TargetFacts& target_facts(const Assembly& assembly) {
    return *assembly.memos().get<Lazy<TargetFacts>>().get([&] { return find_target_facts(assembly); });
}

bool is_of_framework(const Assembly& from, const TypeDef& def) {
    return !def.missing && def.assembly != &from &&
           (def.assembly->is_framework() || def.assembly == from.universe().core_library());
}

bool is_versioned_with_target(const Assembly& from, const TypeDef& def) {
    return is_of_framework(from, def) && !def.assembly->is_input() && !target_facts(from).has_everything;
}

// An older class library may have as an internal what a newer one makes public.
bool is_kept_inside(const Assembly& from, const TypeDef& def, Access member = Access::Public) {
    return is_of_framework(from, def) && (member != Access::Public || !is_public_type(&def));
}

const PortableType* find_portable_type(const Assembly& from, const TypeDef& def) {
    const auto found = std::ranges::find(portable_api(), full_name(def), &PortableType::name);
    return found != portable_api().end() && found->since <= target_facts(from).version ? &*found : nullptr;
}

template <typename Resolves>
bool already_names(std::span<const TargetFacts::NamedRow> rows, std::string_view name, Resolves resolves) {
    return std::ranges::any_of(std::ranges::equal_range(rows, name, {}, &TargetFacts::NamedRow::name), resolves,
                               &TargetFacts::NamedRow::row);
}

bool lists_member(const Assembly& from, const TypeDef& owner, std::string_view member) {
    const std::string name = full_name(owner), word = ' ' + std::string(member) + ' ';
    return std::ranges::any_of(portable_api(), [&](const PortableType& type) {
        return type.name == name && type.since <= target_facts(from).version &&
               (' ' + std::string(type.members) + ' ').find(word) != word.npos;
    });
}

// "Append(String,Int32,Int32)"
std::string overload_name(const MethodDef& def) {
    std::string text = std::string(def.name) + '(';
    for (const Type* parameter : signature_of(def.self).parameters) {
        const std::string name = full_name(parameter);
        if (text.back() != '(') text += ',';
        text += name.starts_with("System.") ? name.substr(7) : name;
    }
    return text + ')';
}

bool target_has_all(const Assembly& from, TypeList types) {
    return std::ranges::all_of(types, [&](const Type* type) { return target_has(from, type); });
}

}  // namespace

bool target_has(const Assembly& from, const Type* type) {
    if (type->element != nullptr && !target_has(from, type->element)) return false;
    if (!target_has_all(from, type->arguments)) return false;
    const TypeDef* def = type->def;
    if (def != nullptr && is_kept_inside(from, *def)) return false;
    if (def == nullptr || type->primitive != ElementType::End || !is_versioned_with_target(from, *def)) return true;
    const auto resolves = [&](uint32_t row) { return from.type({Table::TypeRef, row})->def == def; };
    return already_names(target_facts(from).type_refs, def->name, resolves) ||
           find_portable_type(from, *def) != nullptr;
}

bool target_has(const Assembly& from, const Field& field) {
    const FieldDef& def = *field.def;
    if (!def.missing && is_kept_inside(from, *def.owner, def.access())) return false;
    if (def.missing || !is_versioned_with_target(from, *def.owner)) return target_has(from, field.owner);
    const auto resolves = [&](uint32_t row) {
        const Token token(Table::MemberRef, row);
        return from.is_field(token) && from.field(token)->def == &def;
    };
    return target_has_all(from, field.owner->arguments) &&
           (already_names(target_facts(from).member_refs, def.name, resolves) ||
            lists_member(from, *def.owner, def.name));
}

bool target_has(const Assembly& from, const Method& method) {
    const MethodDef& def = *method.def;
    if (!target_has_all(from, method.arguments)) return false;
    if (!def.missing && is_kept_inside(from, *def.owner, def.access())) return false;
    if (def.missing || !is_versioned_with_target(from, *def.owner)) return target_has(from, method.owner);
    const auto resolves = [&](uint32_t row) {
        const Token token(Table::MemberRef, row);
        return !from.is_field(token) && from.method(token)->def == &def;
    };
    return target_has_all(from, method.owner->arguments) &&
           (lists_member(from, *def.owner, def.name) || lists_member(from, *def.owner, overload_name(def)) ||
            already_names(target_facts(from).member_refs, def.name, resolves));
}

}  // namespace unheap
