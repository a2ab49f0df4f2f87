#include "analysis/profile/profile_builder.h"

#include <algorithm>
#include <set>

#include "analysis/generated_code.h"
#include "analysis/profile/attribution.h"

namespace unheap {
namespace {

template <typename Key>
std::vector<ProfileEntry> heaviest_entries_first(std::map<Key, ProfileEntry>& entries) {
    std::vector<ProfileEntry> sorted;
    sorted.reserve(entries.size());
    for (auto& [key, entry] : entries) sorted.push_back(std::move(entry));
    std::ranges::sort(sorted, [](const ProfileEntry& first, const ProfileEntry& second) {
        return std::tie(second.allocated.bytes, first.place, first.type, first.via) <
               std::tie(first.allocated.bytes, second.place, second.type, second.via);
    });
    return sorted;
}

}  // namespace

// Adds the counters of one trace.
class ProfileBuilder::Process {
public:
    Process(ProfileBuilder& builder, const Trace& trace)
        : builder_(builder), program_(trace, builder.notes_), attribution_(program_) {}

    void add(const Trace::Counter& counter) {
        std::vector<AttributedFrame> frames = attribution_.frames_of(counter);
        if (frames.empty()) frames = {AttributedFrame{}};
        const auto own = std::ranges::find_if(
            frames, [&](const AttributedFrame& each) { return !builder_.places_[place_of(each)]->is_framework; });
        const AttributedFrame& charged = own == frames.end() ? frames.front() : *own;
        const bool is_indirect = &charged != frames.data();

        builder_.profile_.total += counter.allocated;
        entry_in(builder_.sites_, frames.front(), counter.type, "").allocated += counter.allocated;
        ProfileEntry& line = entry_in(builder_.lines_, charged, counter.type, is_indirect ? callee_name(&charged) : "");
        line.allocated += counter.allocated;
        if (own != frames.end() && charged.method != nullptr && seen_lines_.insert(&line).second) {
            own_lines_.push_back({charged.method, &line, program_.type(counter.type)});
        }
        if (builder_.with_stacks_) add_stack(frames, counter);
    }

    std::span<const Line> own_lines() const { return own_lines_; }

private:
    // The frame before `caller` is its callee.
    std::string callee_name(const AttributedFrame* caller) {
        const bool is_delegate = caller->callee != nullptr && caller->callee->owner->category == Category::Delegate;
        if (caller->callee != nullptr && !is_delegate) return user_name(*caller->callee);
        return builder_.places_[place_of(caller[-1])]->name;
    }

    PlaceIndex place_of(const AttributedFrame& attributed) {
        const auto [known, is_new] = places_.try_emplace({attributed.method, attributed.traced, attributed.offset});
        if (!is_new) return known->second;
        ProfilePlace place =
            attributed.method != nullptr ? profile_place_of(*attributed.method) : program_.place(attributed.traced);
        place.offset = attributed.offset;
        if (place.offset) {
            const SourcePosition position = attribution_.position_of(attributed.method, *place.offset);
            place.file = position.file;
            place.line = position.line;
        }
        const auto next = static_cast<PlaceIndex>(builder_.places_.size());
        const auto [entry, is_added] = builder_.place_indices_.try_emplace(std::move(place), next);
        if (is_added) builder_.places_.push_back(&entry->first);
        return known->second = entry->second;
    }

    const std::pair<std::string, std::string>& names_of(Trace::TypeId type) {
        const auto [entry, is_new] = type_names_.try_emplace(type);
        if (is_new && type != Trace::TypeId::None) {
            entry->second = {program_.metadata_name(type), program_.csharp_name(type)};
        }
        return entry->second;
    }

    ProfileEntry& entry_in(std::map<EntryKey, ProfileEntry>& entries, const AttributedFrame& frame, Trace::TypeId type,
                           const std::string& via) {
        const PlaceIndex place = place_of(frame);
        const auto& [metadata_name, csharp_name] = names_of(type);
        const auto [entry, is_new] = entries.try_emplace({place, metadata_name, via});
        if (is_new)
            entry->second = {*builder_.places_[place], metadata_name, csharp_name, via, program_.is_value_type(type)};
        return entry->second;
    }

    void add_stack(std::span<const AttributedFrame> frames, const Trace::Counter& counter) {
        std::vector<PlaceIndex> places;
        for (const AttributedFrame& frame : frames) places.push_back(place_of(frame));
        std::ranges::reverse(places);
        const auto& [metadata_name, csharp_name] = names_of(counter.type);
        const ProfileStack empty{.frames = places, .type = metadata_name, .type_name = csharp_name};
        builder_.stacks_.try_emplace({places, metadata_name}, empty).first->second.allocated += counter.allocated;
    }

    ProfileBuilder& builder_;
    TracedProgram program_;
    Attribution attribution_;
    std::map<std::tuple<const MethodDef*, Trace::MethodId, std::optional<uint32_t>>, PlaceIndex> places_;
    std::map<Trace::TypeId, std::pair<std::string, std::string>> type_names_;
    std::set<const ProfileEntry*> seen_lines_;
    std::vector<Line> own_lines_;
};

void ProfileBuilder::add(const Trace& trace, const Annotate& annotate) {
    Process process(*this, trace);
    for (const Trace::Counter& counter : trace.counters) process.add(counter);
    annotate(process.own_lines());
    ++profile_.process_count;
}

Profile ProfileBuilder::finish() {
    for (auto& [key, site] : sites_) {
        const auto line = lines_.find(key);
        if (line == lines_.end()) continue;
        const Allocated allocated = site.allocated;
        site = line->second;
        site.allocated = allocated;
    }
    profile_.sites = heaviest_entries_first(sites_);
    profile_.lines = heaviest_entries_first(lines_);
    if (!with_stacks_) return std::move(profile_);

    // Places were numbered as threads happened to meet them.
    std::vector<uint32_t> sorted_index(places_.size());
    for (const auto& [place, index] : place_indices_) {
        sorted_index[index] = static_cast<uint32_t>(profile_.frames.size());
        profile_.frames.push_back(place);
    }
    for (auto& [key, stack] : stacks_) {
        for (uint32_t& frame : stack.frames) frame = sorted_index[frame];
        profile_.stacks.push_back(std::move(stack));
    }
    std::ranges::sort(profile_.stacks, [](const ProfileStack& first, const ProfileStack& second) {
        return std::tie(second.allocated.bytes, first.frames, first.type) <
               std::tie(first.allocated.bytes, second.frames, second.type);
    });
    return std::move(profile_);
}

std::vector<std::string> ProfileBuilder::notes() const {
    const std::set<std::string> unique(notes_.begin(), notes_.end());
    return {unique.begin(), unique.end()};
}

}  // namespace unheap
