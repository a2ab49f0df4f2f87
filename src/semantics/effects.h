// What running an instruction or a method may do, besides giving its result. What is not recognised has every effect.
#pragma once

#include <cstdint>

#include "ir/body.h"

namespace unheap {

enum class Effect : uint16_t {
    Throws = 1 << 0,
    Allocates = 1 << 1,
    // These two are about the fields of the method's own `this`. A method's own variables never count.
    ReadsReceiver = 1 << 2,
    WritesReceiver = 1 << 3,
    ReadsReadonly = 1 << 4,  // A field that only a constructor or an `init` accessor changes.
    ReadsMemory = 1 << 5,
    WritesMemory = 1 << 6,
    RunsStaticConstructor = 1 << 7,  // One without `beforefieldinit`, whose time the program can rely on.
    ReadsCulture = 1 << 8,
    ReadsStack = 1 << 9,
    CallsUnknownCode = 1 << 10,  // It comes with all the others.
};

class Effects {
public:
    constexpr Effects() = default;
    constexpr Effects(Effect effect) : bits_(static_cast<uint16_t>(effect)) {}  // NOLINT(google-explicit-constructor)
    static constexpr Effects all() { return Effects(2 * static_cast<uint16_t>(Effect::CallsUnknownCode) - 1); }

    constexpr bool any_of(Effects others) const { return (bits_ & others.bits_) != 0; }
    // Whether there are none but these.
    constexpr bool at_most(Effects allowed) const { return (bits_ & ~allowed.bits_) == 0; }
    constexpr bool none() const { return bits_ == 0; }
    constexpr Effects without(Effects others) const { return Effects(bits_ & ~others.bits_); }
    constexpr Effects& operator|=(Effects others) { return *this = Effects(bits_ | others.bits_); }
    constexpr bool operator==(const Effects&) const = default;

private:
    constexpr explicit Effects(int bits) : bits_(static_cast<uint16_t>(bits)) {}

    uint16_t bits_ = 0;
};

constexpr Effects operator|(Effects first, Effects second) { return first |= second; }
constexpr Effects operator|(Effect first, Effect second) { return Effects(first) | Effects(second); }

// Of one instruction, with all that it calls.
Effects effects_of(const ir::Body& body, ir::Value instruction);

// Of what a hash table does with a key of this static type, through the default comparer.
enum class KeyUse : uint8_t { Hashing, Comparing };
Effects effects_of(const Type* key, KeyUse use);

// Whether a call of the method first has its type initialized. A class's instance method does not: the static
// constructor may have handed out an object, and may still be running on another thread, or may have failed.
bool waits_for_static_constructor(const MethodDef& method);

// Whether calling the method may run its type's static constructor, or wait for it. `initialized` is a type that the
// caller has waited for, or null.
bool may_run_static_constructor(const Method& method, const Type* initialized);

}  // namespace unheap
