// The file that the profiler library keeps for one process, and that `profile` reads when the program has ended.
//
// It is mapped into the process and counted in place, so it is complete however the process dies. A header is followed
// by records; each refers to earlier ones by their position in the file.
#pragma once

#include <cstdint>

namespace unheap::trace {

constexpr uint32_t magic = 0x52544855;  // "UHTR"
constexpr uint32_t version = 1;

// How `profile` instructs the library. The last three are switches, on when they are set to 1.
constexpr const char* folder_variable = "UNHEAP_PROFILE_FOLDER";
constexpr const char* sampled_variable = "UNHEAP_PROFILE_SAMPLED";
constexpr const char* stacks_variable = "UNHEAP_PROFILE_STACKS";
constexpr const char* no_cache_variable = "UNHEAP_PROFILE_NO_STACK_CACHE";

enum class Id : uint32_t { None = 0 };

constexpr uint32_t no_offset = UINT32_MAX;

enum class State : uint32_t {
    Refused,  // The runtime lacks an interface or would not turn the callbacks on.
    Running,
    Finished,
};

struct Header {
    uint32_t magic, version;
    uint32_t used;  // The end of the last complete record.
    State state;
    uint32_t overflowed;  // Not 0 once an allocation went uncounted for lack of disk space or memory.
    uint32_t process_id;
    uint16_t runtime_major, runtime_minor, runtime_patch;
    uint16_t is_partly_blind;  // Not 0 where the runtime goes on allocating some objects without reporting them.
};

enum class Kind : uint32_t { Module, Type, Method, Body, Frame, Stack, Name, Counters };

struct Record {
    Kind kind;
    uint32_t size;  // With this prefix and all that follows the fixed members; a multiple of 8.
};

// Followed by its path, or its name where it has no file, in `length` UTF-16 units.
struct Module : Record {
    static constexpr Kind own_kind = Kind::Module;
    uint32_t is_framework;
    uint32_t length;
};

// Followed by the ids of its arguments. An array has a rank, no module, and its element as the only argument.
struct Type : Record {
    static constexpr Kind own_kind = Kind::Type;
    Id module;
    uint32_t token;
    uint32_t rank;
    uint32_t argument_count;
};

struct Method : Record {
    static constexpr Kind own_kind = Kind::Method;
    Id module;
    uint32_t token;
};

// One piece of native code. Followed by its inline tree, in which the compiled method comes first and each inlined one
// after its caller.
struct Body : Record {
    static constexpr Kind own_kind = Kind::Body;
    struct Node {
        Id method;
        uint32_t parent;
    };
    uint32_t node_count;
    uint32_t reserved;
};

// A call in native code. The runtime maps stretches of code to statements, and loses some, so the offsets are hints.
struct Frame : Record {
    static constexpr Kind own_kind = Kind::Frame;
    Id body;
    uint32_t node;
    uint32_t offset;         // In the IL of that node's method.
    uint32_t root_offset;    // In the IL of the compiled method.
    uint32_t stretch;        // Where the stretch starts in the native code; no_offset where that is not known.
    uint32_t native_offset;  // Of the call, where `stretch` is known.
};

// The frames of `callee`, and then the one that called them.
struct Stack : Record {
    static constexpr Kind own_kind = Kind::Stack;
    Id callee;
    Id frame;
};

// Names a Type or Method whose module has no file. Followed by `length` UTF-16 units.
struct Name : Record {
    static constexpr Kind own_kind = Kind::Name;
    Id subject;
    uint32_t length;
};

struct Counter {
    Id stack, type;
    uint64_t count, bytes;
    double variance;  // Of `bytes`, where that is estimated from samples.
};

// Belongs to one thread at a time. Its counters may refer to later records, and are unused while their count is 0.
struct Counters : Record {
    static constexpr Kind own_kind = Kind::Counters;
    static constexpr uint32_t capacity = 127;
    Counter entries[capacity];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace unheap::trace
