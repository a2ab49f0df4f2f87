// What is known about a framework method without reading its code. The facts stand in the third column of the table of
// framework members, under the names that they have here: see docs/internals/framework-table.md.
//
// A method that the table does not list has no facts. Only `stack` then has a default that is not the safe one, so
// the table marks the few methods that read the stack by name, and lists their harmless overloads.
#pragma once

#include <optional>

#include "semantics/collection_use.h"
#include "semantics/effects.h"
#include "types/members.h"

namespace unheap {

// What a method does with the references that it is given, for intrinsics, native methods, and code that hides
// references behind pointers.
// "First" and "second" count the arguments that can hold a reference, the receiver included.
enum class EscapeModel : uint8_t {
    None,            // Its body tells.
    Reads,           // Keeps nothing, and stores no reference.
    ReturnsInert,    // The same, and its result can hold no reference.
    ReturnsFirst,    // The same, and its result is its first argument, or an address inside it.
    ReturnsEither,   // Its result stands for all its arguments.
    ReturnsFresh,    // Its result is a new, empty array.
    Completes,       // Its result is a finished task that holds its argument.
    Offsets,         // Moves an address.
    Reinterprets,    // Gives its argument another type.
    CastsValue,      // The same for the bits of a struct.
    Loads,           // Returns what its first argument holds.
    Exchanges,       // Stores its second argument there, and returns what was there.
    Fills,           // Stores its second argument in each element of its first.
    CopiesToSecond,  // Elements, from its first argument.
    CopiesToFirst,   // Elements, from its second argument.
    ClonesArray,
    MakesSpan,     // Over an inline array.
    Scans,         // Treats the memory behind its arguments as raw bytes, and may call methods of what it finds.
    Compares,      // The same for the elements of arrays, unless a delegate does the comparing.
    Text,          // A method of String or StringBuilder: it copies text, and formats objects.
    Interpolates,  // Appends a value to an interpolated string.
    Keeps,         // Its arguments outlive it.
    Hides,         // Its body must not be believed.
};

// What a method of the core library allocates where its IL does not tell, as the runtime or the JIT supplies the code.
enum class RuntimeEffect : uint8_t {
    None,  // The body tells.

    // These allocate nothing.
    Free,         // An ordinary call.
    Access,       // The JIT expands it to loads and stores through its arguments.
    Reinterpret,  // The JIT replaces it by its first argument, perhaps with an offset.
    InitializeArray,
    CreateSpan,
    StringLength,
    ArrayLength,
    Constant,  // See constant_answer.
    TypeFromHandle,
    TypeOfObject,
    TypesEqual,
    TypesDiffer,
    IsValueType,
    IsEnum,
    HasElements,  // Whether the object is an array or a string.
    ThreadId,
    TableSize,  // See hash_table_size.
    DefaultEqualityComparer,
    DefaultComparer,
    DefaultSortHelper,
    StartStateMachine,  // Only runs MoveNext of its last argument.

    // These allocate for some arguments.
    CopyArray,   // Boxes when it copies values into references.
    HashStruct,  // ValueType's fall-backs box fields, unless they can go by the bits.
    CompareStruct,

    // These allocate.
    NewInstance,  // Of its type argument, whose constructor it runs.
    Clone,
    NewString,  // Its last argument is the length.
    NewArray,   // Of its type argument; the first argument is the length.
    Opaque,     // It may allocate anything.
};

// Why a call allocates nothing in steady state, where that cannot be seen from the code.
enum class FreeWhen : uint8_t {
    Never,
    RunsOnce,        // It fills a cache: once for its receiver or the variable that it is given, or else once for all.
    ReusesOwnState,  // Its receiver keeps what it needs from one call to the next.
    NotAwaited,      // It allocates only to resume those who await its receiver.
    KeyIsPresent,    // It allocates only for a key that the table lacks.
    HasRoom,         // It allocates only where its receiver is full.
    // These allocate only for unusual input. A contract that rests on one names it as an assumption.
    TextIsValid,      // An encoding makes a fallback buffer for what it cannot convert.
    YearIsOrdinary,   // A time zone catches an exception when a rule reaches past the year 1 or 9999.
    TargetIsManaged,  // A weak reference to a COM object may make a new wrapper for it.
};

// What a method does with the storage of its receiver. Where the table says nothing, storage_use_of derives it from
// `self`.
enum class StorageUse : uint8_t {
    None,
    Adds,
    Removes,      // One element.
    Takes,        // The same, and hands it out.
    Clears,       // Any number of elements. The room stays.
    Merges,       // The same, and may join the storage's pieces in a new one, which then suffices.
    Reallocates,  // Each call may replace the storage, or make the next addition do so.
    Rents,        // An object from a pool.
    GivesBack,
};

// Which frames a method looks at, counted from its caller.
enum class StackUse : uint8_t {
    None,
    OwnFrame,       // That of the method which calls it, or that method's assembly.
    CallersFrame,   // Also the one above.
    NumberedFrame,  // Its first argument is the number of frames to skip.
    WholeTrace,
    ThrowersFrame,  // That of the method which threw an exception, wherever it is.
};

enum class MemberTrait : uint8_t {
    // What it does with its arguments.
    OnlyInvokes,  // It invokes its delegates before it returns and on its own thread, and does nothing else with them.
    OnlyFormats,  // It neither keeps its objects nor looks at their identity, so a copy of a box serves as well.
    OnlyReadsSpan,   // It cannot tell where a read-only span points, and only a result that borrows can keep it.
    OnlyChecksNull,  // It throws for a null argument, and does nothing else with it.
    StaysInElement,  // Given the address of an array's element, it touches no other element.
    ConvertsText,    // In the framework's own encodings it copies text, and keeps nothing.

    // Besides its own effects it has those of the default comparers of its type arguments: the method's, if it has
    // any, and otherwise its owner's.
    HashesTypeArguments,
    ComparesTypeArguments,
    // Of a type: its hash code and equality depend on nothing but its own value and type arguments.
    PlainKey,
    // Of a class: predictions take the subclasses in its own assembly and in the program to be all that it has.
    RarelyExtended,

    // What it returns.
    NeverGivesNull,
    GivesStockEncoding,  // One of the framework's own encodings, on every runtime.
    GivesCompletedTask,
    GivesCallback,  // A pointer through which native code can call a managed method.

    // Of collections.
    LooksUpOneKey,       // It takes a key, and changes nothing unless it finds it.
    StoresLastArgument,  // As an element, or as a dictionary's value.
    OnlyMovesElements,   // It shows elements only through its result and `out` parameters, under their own type.
    CopiesSetCapacity,   // It makes or fills a set, which may get the capacity of a set that it is given.

    // What it allocates. These only refine predictions.
    Grows,                    // A container calls it only when it is full.
    OnlyComputes,             // Apart from an object that it returns, it allocates only to throw or to fill a table.
    AwaitsWithoutAllocating,  // In the code around an await it allocates only for exceptions, or not at all.
    UsuallyMakesResult,       // Though in the runtime, or behind more conditions than a search follows.
    IndexesLists,             // It needs no enumerator for an array or a list.
    AsksCollections,          // It needs no enumerator for an ICollection<T>.
};

struct MemberFacts {
    EscapeModel escape = EscapeModel::None;
    RuntimeEffect runtime = RuntimeEffect::None;
    FreeWhen free = FreeWhen::Never;
    StorageUse storage = StorageUse::None;
    Effects effects = Effects::all();
    StackUse stack = StackUse::None;
    uint32_t traits = 0;  // One bit for each MemberTrait.

    // What it does with a receiver of the role Itself, View or Writer.
    std::optional<CollectionUse> self, view, writer;
    // What it does with an argument that it declares as a sequence, a builder or a delegate; and as an array.
    std::optional<CollectionUse> source, array;

    bool has(MemberTrait trait) const { return (traits >> static_cast<unsigned>(trait) & 1U) != 0; }
};

// Remembered for each method.
const MemberFacts& facts_of(const MethodDef& method);
inline const MemberFacts& facts_of(const Method& method) { return facts_of(*method.def); }

// Those on the type's own line.
MemberFacts facts_of(const TypeDef& type);

// Adds what a line's third column says, such as "escape=Reads self=looks_up+removes". Fails for an unknown word.
void parse_member_facts(std::string_view words, MemberFacts& facts);

}  // namespace unheap
