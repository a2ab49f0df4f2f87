// What a method does with the references that it is given, in the same few operations that the graph has.
#pragma once

#include <span>

#include "types/members.h"

namespace unheap::points_to {

enum class Reason : uint8_t {
    // Ways along.
    PassedTo,
    Returned,
    StoredInField,
    StoredInElement,
    StoredThroughReference,
    Boxed,
    BoundToDelegate,
    // Ways out.
    StoredInStatic,
    Thrown,
    Finalizable,
    Suspends,
    KeptByRuntime,
    // Ways out of sight.
    UnknownOverride,
    UnknownDelegate,
    UnknownFormatter,
    NoBody,
    MissingCode,
    InvalidBody,
    Pointer,
    Reinterpreted,
    Overlapped,
    StringInField,
    TooComplex,
};

struct Step;
// Spans cannot name a type that is still being defined.
struct Trail {
    const Step* steps = nullptr;
    uint32_t count = 0;
};

// One instruction's part in a path.
struct Step {
    const MethodDef* method = nullptr;
    uint32_t offset = 0;
    Reason reason = Reason::TooComplex;
    const FieldDef* field = nullptr;
    const MethodDef* callee = nullptr;
    Trail inside;  // What then happens in the callee.
};

// What is known about a node, and so about all that it holds. Marks are only ever added.
namespace mark {
constexpr uint8_t escapes = 0x1;   // It outlives the call.
constexpr uint8_t unknown = 0x2;   // Code that cannot be seen has it.
constexpr uint8_t exposed = 0x4;   // Such code, or a reinterpreting cast, reads and writes it, but does not keep it.
constexpr uint8_t offset = 0x8;    // It is an address that arithmetic moves, perhaps on to the next field.
constexpr uint8_t shared = 0x10;   // The caller's objects reach it, so it may hold more than this method puts there.
constexpr uint8_t pending = 0x20;  // A call that was put off has it, and may have stored something in it.
}  // namespace mark

// Names a part of a node. Null stands for its unnamed contents: an array's elements, a box's or a variable's value, a
// delegate's target.
using Key = const FieldDef*;
constexpr Key contents = nullptr;

enum class NodeKind : uint8_t {
    Heap,    // Every object that outlives the call anyway.
    Opaque,  // Every object that code which cannot be seen may have.
    Inert,   // Every object that can be given no reference and was not made here: literals, empty arrays, encodings.
    Lazy,    // The result of a call that has not been looked into, and all that it reaches.

    Object,       // All that one instruction allocates.
    Box,          //
    Outside,      // Any object of one exact class that outlives the call anyway.
    Storage,      // A variable whose address is taken.
    StructValue,  // Part of a struct's value. It never changes: writing a field adds another one to the variable.
    Symbolic,     // Whatever the caller passes, or has put in a field; or what a deferred call returns.

    FieldAddress,        // Of a field of its parent, an object.
    StructFieldAddress,  // Of a field of the struct that its parent points to.
};

enum class CallKind : uint8_t {
    Direct,
    Virtual,
    Constrained,
    Invoke,    // Of a delegate.
    Format,    // The framework turns the receiver into text.
    Provider,  // The receiver is a format provider, which may ask to see the other arguments.
};

// The variables of a summary. After these come the arguments, and then its own.
namespace slot {
constexpr uint16_t empty = 0, heap = 1, opaque = 2, inert = 3, result = 4, first_argument = 5;
}

struct Effect {
    enum class Kind : uint8_t {
        New,      // target = a new node
        Copy,     // target = source
        Load,     // target = source.key
        Store,    // target.key = source
        Address,  // target = &source.key
        Mark,     // source gets marks
        Call,     // target = method(source, source + 1, ...), which only the caller can resolve
    };

    Kind kind = Kind::Copy;
    NodeKind node = NodeKind::Object;  // For New and Address.
    CallKind call = CallKind::Direct;  // For Call, and for the New of a delegate.
    uint8_t marks = 0;
    uint16_t target = 0, source = 0, argument_count = 0;
    Key key = contents;
    const Type* type = nullptr;  // Of a new object, or a call's constraint.
    const Method* method = nullptr;
    Trail trail;
};

constexpr uint32_t heaviest = UINT32_MAX;

struct Summary {
    // Where it is false nothing is known, for `reason`.
    bool known = true;
    Reason reason = Reason::NoBody;
    uint16_t slot_count = 0;
    std::span<const Effect> effects;
    // The work that went into it, with that of its callees.
    uint32_t weight = 0;
};

constexpr Summary too_complex_summary = {.known = false, .reason = Reason::TooComplex, .weight = heaviest};

// What the caller knows about an argument; each state covers those before it. A summary is made for one set of states,
// so that the work goes only into the arguments that someone asks about.
enum class ArgumentState : uint8_t { Null, Inert, Opaque, Heap, Tracked };

class ArgumentStates {
public:
    static constexpr size_t capacity = 21;

    ArgumentState operator[](size_t position) const {
        return position < capacity ? static_cast<ArgumentState>(bits_ >> (3 * position) & 7) : ArgumentState::Opaque;
    }
    void raise(size_t position, ArgumentState state) {
        if (state > (*this)[position]) {
            bits_ = (bits_ & ~(uint64_t{7} << (3 * position))) | static_cast<uint64_t>(state) << (3 * position);
        }
    }
    uint64_t bits() const { return bits_; }
    bool operator==(const ArgumentStates&) const = default;

private:
    uint64_t bits_ = 0;
};

struct SummaryKey {
    const MethodDef* method = nullptr;
    ArgumentStates states;

    bool operator==(const SummaryKey&) const = default;
};

}  // namespace unheap::points_to
