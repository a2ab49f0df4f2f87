// The memos behind the types layer. Only its own source files include this.
#pragma once

#include <algorithm>
#include <numeric>
#include <set>

#include "support/arena.h"
#include "support/concurrent_map.h"
#include "support/memos.h"
#include "types/universe.h"

namespace unheap {

// What identifies a composed type, or an instance of a member.
struct InternKey {
    const void* head;
    const Type* part;
    TypeList arguments;
    uint32_t detail = 0;

    bool operator==(const InternKey& other) const {
        return head == other.head && part == other.part && detail == other.detail &&
               std::ranges::equal(arguments, other.arguments);
    }

    friend size_t hash_value(const InternKey& key) {
        size_t hash = key.detail;
        const auto mix = [&](const void* pointer) {
            hash = std::rotl((hash ^ reinterpret_cast<uintptr_t>(pointer)) * 0x9E3779B97F4A7C15ULL, 29);
        };
        mix(key.head);
        mix(key.part);
        for (const Type* argument : key.arguments) mix(argument);
        return hash;
    }
};

struct Universe::Tables {
    ConcurrentMap<InternKey, const Type*> types;
    ConcurrentMap<InternKey, const Method*> methods;
    ConcurrentMap<InternKey, const Field*> fields;
    ConcurrentMap<InternKey, const Method*> dispatch;
    ConcurrentMap<const TypeDef*, bool> byref_like, finalizable;
    ConcurrentMap<const void*, std::span<const uint32_t>> members_by_name;  // By the first member.
    std::array<Lazy<Type>, 32> common_variables;

    Memos memos;

    std::mutex missing_lock;
    std::set<std::string> missing_assemblies, missing_definitions;
    ConcurrentMap<std::string, const TypeDef*> missing_types;
    // What the inputs' signatures say about the types that they refer to, by full name.
    std::optional<boost::unordered_flat_map<std::string, Category>> category_hints;
};

// The first of a type's fields or methods that has the name and passes the test.
template <typename Def, typename Test>
const Def* first_named(std::span<const Def> members, std::string_view name, const Test& passes) {
    constexpr size_t most_searched_in_turn = 1024;
    if (members.size() <= most_searched_in_turn) {
        const auto found =
            std::ranges::find_if(members, [&](const Def& each) { return each.name == name && passes(each); });
        return found != members.end() ? &*found : nullptr;
    }
    Universe& universe = *members.front().owner->bare.universe;
    const auto name_at = [&](uint32_t place) { return members[place].name; };
    const std::span<const uint32_t> order = universe.tables().members_by_name.get(members.data(), [&] {
        const std::span<uint32_t> places = universe.arena().make_array<uint32_t>(members.size());
        std::iota(places.begin(), places.end(), 0);
        std::ranges::stable_sort(places, {}, name_at);
        return places;
    });
    for (const uint32_t place : std::ranges::equal_range(order, name, {}, name_at)) {
        if (passes(members[place])) return &members[place];
    }
    return nullptr;
}

// The code of a primitive type in the namespace System; End for any other name.
ElementType primitive_named(std::string_view name);
std::string_view name_of_primitive(ElementType code);

// Get, Set, Address or .ctor of an array type.
const Method* array_method(const Type* array, std::string_view name, size_t parameter_count);

}  // namespace unheap
