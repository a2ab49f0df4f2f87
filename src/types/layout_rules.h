// Where each runtime puts fields: arithmetic on sizes and alignments, with no metadata in sight.
#pragma once

#include <boost/container/small_vector.hpp>

#include "types/layout.h"
#include "types/runtime.h"

namespace unheap {

constexpr uint32_t word_size = 8;

// The runtimes apply this even to an alignment that is no power of two, which an inline array can have.
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

struct FieldShape {
    uint32_t size = word_size, alignment = word_size;
    bool scalar = true;  // Anything but a struct.
    bool has_references = false;
    uint64_t offset = 0;  // Goes in as the declared FieldOffset, and comes out as the place.
};

struct TypeShape {
    LayoutKind declared = LayoutKind::Auto;
    bool is_struct = false;
    bool has_references = false;  // Inherited ones too.
    bool blittable = false;
    bool below_explicit = false;  // A sequential class with an explicit one among its bases.
    bool starts_at_word = false;  // Precompiled code may not count on the exact size of a base from another module.
    uint32_t pack = 0, declared_size = 0;
    uint32_t repeat = 0;           // The length of an inline array.
    const Layout* base = nullptr;  // Null for a struct, and directly below System.Object.
    boost::container::small_vector<FieldShape, 16> fields;
};

struct Placement {
    LayoutKind kind = LayoutKind::Auto;
    uint64_t size = 0;
    uint32_t alignment = 1;
    bool zero_sized = false;
};

// Sets the offset of each field.
Placement place_fields(TypeShape& shape, Runtime runtime);

// The first field whose alignment the runtime takes for damage, or null. Only an auto inline array can have one.
const FieldShape* oddly_aligned_field(const TypeShape& shape, Runtime runtime);

// The heap size of an object with this much instance data.
uint64_t object_size(uint64_t data_size, Runtime runtime);

}  // namespace unheap
