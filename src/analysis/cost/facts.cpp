#include "analysis/cost/facts.h"

#include <algorithm>
#include <bit>

namespace unheap::cost {
namespace {

// Bounds the work of one operation on a fact. A type that contains itself, or delegates that wrap each other, could
// otherwise nest without end.
constexpr unsigned max_fact_parts = 96;
constexpr size_t max_choices = 8;

bool is_record(const Fact* fact) { return is_kind(fact, FactKind::Record) || number_of(fact) == 0; }
bool has_zero_rest(const Fact* record) { return record->kind == FactKind::Number || record->rest_zero; }

bool fits_in(const Fact& fact, unsigned& allowance) {
    return std::ranges::all_of(fact.members, [&](const Member& member) {
        return allowance-- != 0 && (member.fact == nullptr || fits_in(*member.fact, allowance));
    });
}

}  // namespace

std::optional<bool> truth_of(const Fact* fact) {
    if (fact == nullptr || fact->kind == FactKind::Opaque || fact->kind == FactKind::Record) return std::nullopt;
    return fact->kind != FactKind::Number || fact->number != 0;
}

bool is_too_large(const Fact* fact) {
    unsigned allowance = max_fact_parts;
    return fact != nullptr && !fits_in(*fact, allowance);
}

size_t FactTable::Hash::operator()(const Fact* fact) const {
    size_t hash = static_cast<size_t>(fact->kind) + static_cast<size_t>(fact->cell) * 8;
    const auto mix = [&](auto word) {
        hash = std::rotl((hash ^ std::bit_cast<size_t>(word)) * 0x9E3779B97F4A7C15, 29);
    };
    mix(fact->number);
    mix(fact->type);
    mix(fact->method);
    for (const Member& member : fact->members) {
        mix(member.field);
        mix(member.fact);
    }
    return hash;
}

const Fact* FactTable::intern(Fact fact) {
    fact.has_cells = fact.cell != Cell::None ||
                     std::ranges::any_of(fact.members, [](const Member& member) { return has_cells(member.fact); });
    if (const auto known = index_.find(&fact); known != index_.end()) return *known;
    return *index_.insert(&facts_.emplace_back(std::move(fact))).first;
}

const Fact* FactTable::number(std::optional<int64_t> value) {
    if (!value) return nullptr;
    const auto place = static_cast<uint64_t>(*value);
    if (place < small_numbers_.size() && small_numbers_[place] != nullptr) return small_numbers_[place];
    const Fact* fact = intern({.kind = FactKind::Number, .number = *value});
    if (place < small_numbers_.size()) small_numbers_[place] = fact;
    return fact;
}

const Fact* FactTable::object(const Type* type, Cell cell, std::optional<int64_t> length) {
    const bool has_length = length && *length >= 0 && *length <= INT32_MAX;
    return intern({.kind = FactKind::Object, .cell = cell, .number = has_length ? *length + 1 : 0, .type = type});
}

const Fact* FactTable::address(Cell cell) {
    return cell == Cell::None ? nullptr : intern({.kind = FactKind::Address, .cell = cell});
}

const Fact* FactTable::field_of(const Fact* record, const FieldDef& field) {
    if (!is_record(record)) return is_existing(record) ? existing() : nullptr;
    const auto found = std::ranges::find(record->members, &field, &Member::field);
    if (found != record->members.end()) return found->fact;
    return has_zero_rest(record) ? number(0) : nullptr;
}

const Fact* FactTable::with_field(const Fact* record, std::span<const Member> path, const Fact* value) {
    if (path.empty()) return value;
    const FieldDef* field = path[0].field;
    Fact changed{.kind = FactKind::Record};
    if (is_record(record)) {
        changed.rest_zero = has_zero_rest(record);
        changed.members = record->members;
    }
    const Fact* part = with_field(is_record(record) ? field_of(record, *field) : nullptr, path.subspan(1), value);
    auto place = std::ranges::lower_bound(changed.members, field, std::less(), &Member::field);
    if (place != changed.members.end() && place->field == field) place = changed.members.erase(place);
    if (part != (changed.rest_zero ? number(0) : nullptr)) changed.members.insert(place, {field, part});
    if (changed.members.empty()) return changed.rest_zero ? number(0) : nullptr;
    return intern(std::move(changed));
}

std::vector<const Fact*> FactTable::choices_of(const Fact* object) {
    if (object->method != nullptr) return {intern({.kind = FactKind::Function, .method = object->method})};
    if (object->type != nullptr && !object->type->is_delegate())
        return {intern({.kind = FactKind::Type, .type = object->type})};
    std::vector<const Fact*> choices;
    for (const Member& member : object->members) choices.push_back(member.fact);
    return choices;
}

const Fact* FactTable::join(const Fact* first, const Fact* second, FactList& lost) {
    if (first == second) return first;
    if (is_record(first) && is_record(second)) {
        const Fact* joined = has_zero_rest(first) && has_zero_rest(second) ? number(0) : nullptr;
        for (const Fact* side : {first, second}) {
            for (const Member& member : side->members) {
                if (side == second && std::ranges::count(first->members, member.field, &Member::field) != 0) continue;
                const Fact* part = join(field_of(first, *member.field), field_of(second, *member.field), lost);
                joined = with_field(joined, {&member, 1}, part);
            }
        }
        return joined;
    }
    if (has_cells(first)) lost.push_back(first);
    if (has_cells(second)) lost.push_back(second);
    const bool existing = is_existing(first) && is_existing(second);
    if (!is_kind(first, FactKind::Object) || !is_kind(second, FactKind::Object)) {
        return existing ? this->existing() : nullptr;
    }
    Fact joined{.kind = FactKind::Object,
                .existing = existing,
                .number = first->number == second->number ? first->number : 0,
                .type = first->type == second->type ? first->type : nullptr};
    if (first->method != nullptr && first->method == second->method) {
        joined.method = first->method;
        joined.members.push_back({nullptr, join(first->members[0].fact, second->members[0].fact, lost)});
    } else if (joined.type == nullptr || joined.type->is_delegate()) {
        std::vector<const Fact*> choices = choices_of(first);
        const std::vector<const Fact*> more = choices_of(second);
        const bool listed = !choices.empty() && !more.empty();
        for (const Fact* choice : more) {
            if (std::ranges::find(choices, choice) == choices.end()) choices.push_back(choice);
        }
        if (!listed || choices.size() > max_choices) choices.clear();
        for (const Fact* choice : choices) joined.members.push_back({nullptr, choice});
    }
    return intern(std::move(joined));
}

const Fact* FactTable::detach(const Fact* fact, bool vague) {
    if (fact == nullptr || (!vague && !fact->has_cells)) return fact;
    if (fact->kind == FactKind::Address) return nullptr;
    if (vague && (fact->kind == FactKind::Number || fact->kind == FactKind::Record)) return nullptr;
    Fact plain = *fact;
    plain.cell = Cell::None;
    if (vague) plain.number = 0;
    for (Member& member : plain.members) member.fact = detach(member.fact, vague);
    return intern(std::move(plain));
}

const Fact* FactTable::renumber(const Fact* fact, const std::function<Cell(Cell)>& new_number) {
    if (!has_cells(fact)) return fact;
    Fact moved = *fact;
    if (moved.cell != Cell::None) moved.cell = new_number(moved.cell);
    if (moved.kind == FactKind::Address && moved.cell == Cell::None) return nullptr;
    for (Member& member : moved.members) member.fact = renumber(member.fact, new_number);
    return intern(std::move(moved));
}

}  // namespace unheap::cost
