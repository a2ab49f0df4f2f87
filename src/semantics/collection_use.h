// What a framework member does with a collection, a builder or an array, as it is documented. The passes that reuse
// such objects allow no other use: a member that is not listed may keep the object, or show its capacity.
#pragma once

#include <cstdint>

namespace unheap {

// How a reference leads to the collection.
enum class CollectionRole : uint8_t {
    None,
    Itself,
    View,      // An enumerator, a query, the keys, an interpolation handler: the framework's own, and it only reads.
    Writer,    // A StringWriter around the builder.
    Borrowed,  // A reference or a span into the array.
    Callback,  // A delegate whose target reaches the collection.
};

using CollectionEffects = uint16_t;
namespace collection_effect {
constexpr CollectionEffects inserts = 0x1;       // One element, which a hash table hashes.
constexpr CollectionEffects inserts_many = 0x2;  // And grows by another rule.
constexpr CollectionEffects looks_up = 0x4;      // Hashes a key, unless the table has never had storage.
constexpr CollectionEffects removes = 0x8;
constexpr CollectionEffects splits = 0x10;         // A builder, into more chunks.
constexpr CollectionEffects lends_storage = 0x20;  // To a CopyTo or a TryFormat: see transform/collections/sources.h.
constexpr CollectionEffects copies_slots = 0x40;   // May take over a set's free slots, if its capacity suits.
constexpr CollectionEffects frees_slots = 0x80;    // Removes from a hash table, but not everything.
constexpr CollectionEffects sorts = 0x100;
}  // namespace collection_effect

struct CollectionUse {
    CollectionEffects effects = 0;
    CollectionRole result = CollectionRole::None;  // For a constructor, the role of the new object.
};

}  // namespace unheap
