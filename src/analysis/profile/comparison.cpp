#include "analysis/profile/comparison.h"

#include <algorithm>
#include <map>

namespace unheap {
namespace {

// The entries of one method for one type and callee, in the order of its IL.
struct AlikeLines {
    std::vector<const ProfileEntry*> before, after;
};

// Tokens, offsets and line numbers move when code is edited, but the order of a method's sites mostly stays.
void pair_alike_lines(AlikeLines& lines, std::vector<LineChange>& changes) {
    const auto by_place = [](const ProfileEntry* first, const ProfileEntry* second) {
        return first->place < second->place;
    };
    std::ranges::sort(lines.before, by_place);
    std::ranges::sort(lines.after, by_place);
    if (lines.before.size() == lines.after.size()) {
        for (size_t i = 0; i < lines.after.size(); ++i) changes.push_back({lines.before[i], lines.after[i]});
        return;
    }
    const auto anchor = [](const ProfileEntry* entry) {
        return entry->place.line != 0 ? entry->place.line : entry->place.offset.value_or(0);
    };
    std::multimap<uint32_t, const ProfileEntry*> unpaired;
    for (const ProfileEntry* entry : lines.before) unpaired.emplace(anchor(entry), entry);
    for (const ProfileEntry* entry : lines.after) {
        const auto match = unpaired.lower_bound(anchor(entry));
        const bool is_paired = match != unpaired.end() && match->first == anchor(entry);
        changes.push_back({is_paired ? match->second : nullptr, entry});
        if (is_paired) unpaired.erase(match);
    }
    for (const auto& [line, entry] : unpaired) changes.push_back({entry, nullptr});
}

}  // namespace

bool LineChange::is_within_margin() const {
    const Allocated both{.variance = allocated_before().variance + allocated_after().variance};
    return both.variance > 0 && static_cast<uint64_t>(std::abs(growth())) <= both.margin();
}

std::vector<LineChange> compare_profiles(const Profile& before, const Profile& after) {
    // By the names that users know: those that the compiler gives to lambdas are numbered.
    const auto key_of = [](const ProfileEntry& entry) {
        return std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>(
            entry.place.assembly, entry.place.name, entry.kind == SiteKind::Closure ? "" : std::string_view(entry.type),
            entry.via);
    };
    std::map<decltype(key_of({})), AlikeLines> groups;
    for (const ProfileEntry& entry : before.lines) groups[key_of(entry)].before.push_back(&entry);
    for (const ProfileEntry& entry : after.lines) groups[key_of(entry)].after.push_back(&entry);

    std::vector<LineChange> changes;
    for (auto& [key, lines] : groups) pair_alike_lines(lines, changes);
    std::erase_if(changes, [](const LineChange& change) {
        return change.growth() == 0 && change.allocated_before().count == change.allocated_after().count;
    });
    std::ranges::stable_sort(changes, std::greater(),
                             [](const LineChange& change) { return std::abs(change.growth()); });
    return changes;
}

}  // namespace unheap
