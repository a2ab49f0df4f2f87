// One typed form of a method body, for every analysis and for the rewriter.
//
// An instruction is also the temporary that it defines: assigned once, and used only where it dominates. IL's arguments
// and locals stay mutable Variables; so do stack slots whose values differ where paths meet. `dup`, `pop` and `nop` are
// gone. Each block ends in exactly one terminator. Block 0 is the entry: it has no predecessor and is in no try.
#pragma once

#include <vector>

#include "metadata/opcodes.h"
#include "types/members.h"

namespace unheap::ir {

enum class Value : uint32_t { None = UINT32_MAX };
enum class BlockId : uint32_t { Entry = 0, None = UINT32_MAX };
enum class VariableId : uint32_t { None = UINT32_MAX };
enum class RegionId : uint32_t { Root = 0, None = UINT32_MAX };

template <typename Id>
    requires std::is_enum_v<Id>
constexpr uint32_t index_of(Id id) {
    return static_cast<uint32_t>(id);
}

// Each comment gives the arguments, and after a semicolon the member of Instruction that is the operand.
enum class Op : uint8_t {
    Integer,                 // ; integer. Of a type whose stack kind is Int32, Int64 or NativeInt.
    Float,                   // ; integer, the bits of a float or a double, as `type` says
    Null,                    //
    String,                  // ; see string_literal
    Default,                 // The zero of `type`. Only the rewriter makes it.
    TypeToken,               // ; operand_type
    MethodToken,             // ; method
    FieldToken,              // ; field
    SizeOf,                  // ; operand_type
    FunctionAddress,         // ; method. May be constrained.
    VirtualFunctionAddress,  // object; method
    ArgumentList,            //
    CaughtException,         // First in the entry block of a Catch, Filter or FilteredCatch.

    LoadVariable,     // ; variable
    StoreVariable,    // value; variable
    VariableAddress,  // ; variable

    Unary,    // value; `opcode` is neg, not, ckfinite or a conv
    Binary,   // left, right; `opcode` is add, shl, mul.ovf...
    Compare,  // left, right; `opcode` is ceq, cgt, cgt.un, clt or clt.un

    // For ldind.ref, stind.ref, ldelem.ref and stelem.ref, operand_type is System.Object.
    Load,        // address; operand_type
    Store,       // address, value; operand_type
    InitObject,  // address; operand_type
    CopyBlock,   // destination, source, size
    InitBlock,   // address, byte, size
    StackAlloc,  // size

    LoadField,      // object, address or struct value; field
    StoreField,     // object or address, value; field
    FieldAddress,   // object or address; field
    LoadStatic,     // ; field
    StoreStatic,    // value; field
    StaticAddress,  // ; field

    NewArray,        // length; operand_type, the element
    ArrayLength,     // array
    LoadElement,     // array, index; operand_type
    StoreElement,    // array, index, value; operand_type
    ElementAddress,  // array, index; operand_type

    NewObject,   // the constructor's parameters; method. Also for structs and for arrays of higher rank.
    Box,         // value; operand_type. Its type is System.Object, unless operand_type is a reference type.
    Unbox,       // object; operand_type
    UnboxAny,    // object; operand_type
    CastClass,   // object; operand_type
    IsInstance,  // object; operand_type

    Call,          // receiver if any, parameters; method. May be constrained, for a static abstract method.
    CallVirtual,   // receiver, parameters; method. If constrained, the receiver is an address.
    CallIndirect,  // receiver if any, parameters, function; call_site

    MakeTypedReference,   // address; operand_type
    TypedReferenceType,   // typed reference
    TypedReferenceValue,  // typed reference; operand_type
    Breakpoint,           //

    // Terminators. Their targets are their block's successors.
    Jump,        // To [target].
    Branch,      // one value or two; `opcode` is the long form of brtrue, brfalse, beq... To [taken, not taken].
    Switch,      // index. To [cases..., default].
    Leave,       // To [target], through the finally handlers on the way.
    Return,      // the result if any
    Throw,       // exception
    Rethrow,     //
    EndFinally,  // Also ends a Fault.
    EndFilter,   // verdict
    TailJump,    // ; method. IL's `jmp`.
};

// It has no arguments, and gives the same value wherever it stands.
constexpr bool is_constant(Op op) { return op <= Op::FunctionAddress; }
constexpr bool accesses_variable(Op op) { return op >= Op::LoadVariable && op <= Op::VariableAddress; }
// The range that holds every instruction which can allocate.
constexpr bool may_allocate(Op op) { return op >= Op::NewArray && op <= Op::CallVirtual; }
constexpr bool is_terminator(Op op) { return op >= Op::Jump; }

namespace prefix {
constexpr uint8_t is_volatile = 0x1, tail = 0x2, readonly = 0x4;
// `unaligned. n` keeps n, which is 1, 2 or 4, in these bits.
constexpr uint8_t unaligned_shift = 4, unaligned_mask = 0x70;
}  // namespace prefix

// The signature of a `calli`. Its modifiers name the calling convention, so the writer needs the original row.
struct CallSite {
    const Signature* signature;
    const Assembly* assembly;
    Token token;
};

struct Instruction {
    Op op = Op::Null;
    uint8_t prefixes = 0;
    Opcode opcode = Opcode::Nop;  // Significant for Unary, Binary, Compare and Branch only.
    uint16_t frame = 0;           // Into Body::frames: the method that `offset` lies in.
    uint16_t argument_count = 0;
    uint32_t first_argument = 0;    // Into Body::argument_pool.
    uint32_t offset = 0;            // Of the IL instruction, after its prefixes.
    uint32_t extra = 0;             // A String's length; a constrained call's place in Body::constraints, plus one.
    BlockId block = BlockId::None;  // None once it is removed.
    Value previous = Value::None, next = Value::None;
    const Type* type = nullptr;  // Of the result; null where there is none.
    union {
        int64_t integer = 0;
        VariableId variable;
        const Type* operand_type;
        const Field* field;
        const Method* method;
        const CallSite* call_site;
        const uint8_t* text;
    };

    bool is_call() const { return op == Op::Call || op == Op::CallVirtual; }
};

// A String's little-endian UTF-16 code units, which may be unaligned.
inline std::span<const uint8_t> string_literal(const Instruction& instruction) {
    return {instruction.text, size_t{2} * instruction.extra};
}

enum class VariableKind : uint8_t { Argument, Local, Temporary };

struct Variable {
    const Type* type = nullptr;
    VariableKind kind = VariableKind::Temporary;
    bool pinned = false;
    bool address_taken = false;  // Never false for one that has a VariableAddress.
    uint16_t slot = 0;           // An Argument's or Local's number in the IL that it came from.
};

struct Block {
    Value first = Value::None, last = Value::None;
    RegionId region = RegionId::Root;  // The innermost.
    uint32_t first_successor = 0, successor_count = 0;
};

enum class RegionKind : uint8_t { Root, Try, Catch, Filter, FilteredCatch, Finally, Fault };

// Regions form a tree. A handler is the sibling of its Try, and the handlers of one Try are tried in the order of their
// ids. A FilteredCatch has the id after its Filter's.
struct Region {
    RegionKind kind = RegionKind::Root;
    RegionId parent = RegionId::None;
    RegionId guarded = RegionId::None;  // A handler's or filter's Try.
    BlockId entry = BlockId::Entry;     // May lie in a Try nested in this region.
    const Type* catch_type = nullptr;
};

// Where instructions came from. Frame 0 is the method whose IL was read; later ones were inlined.
struct Frame {
    const MethodDef* method = nullptr;
    uint16_t parent = 0;
    uint32_t call_offset = 0;  // In the parent.
};

struct Body;

// The instructions of a block in order. The current one may be changed, but not removed or moved.
class Code {
public:
    struct Iterator {
        const Body* body;
        Value at;
        Value operator*() const { return at; }
        void operator++();
        bool operator==(const Iterator&) const = default;
    };
    Code(const Body* body, Value first) : first_{body, first} {}
    Iterator begin() const { return first_; }
    Iterator end() const { return {first_.body, Value::None}; }

private:
    Iterator first_;
};

// The ids from 0 up to a count.
template <typename Id>
class Ids {
public:
    struct Iterator {
        uint32_t at;
        Id operator*() const { return static_cast<Id>(at); }
        void operator++() { ++at; }
        bool operator==(const Iterator&) const = default;
    };
    explicit Ids(size_t count) : count_(static_cast<uint32_t>(count)) {}
    Iterator begin() const { return {0}; }
    Iterator end() const { return {count_}; }

private:
    uint32_t count_;
};

// Copying a body is a few memcpy calls. Adding to one invalidates references and spans into it, but never ids.
struct Body {
    const Method* method = nullptr;  // Whose body it is; its generic arguments are substituted throughout.
    bool init_locals = false;
    uint32_t il_size = 0;
    uint32_t argument_count = 0;  // The first variables, with `this` first.

    // As read from IL, blocks and instructions are in IL order, except for the stores to Temporary variables.
    std::vector<Instruction> instructions;
    std::vector<Block> blocks;
    std::vector<Variable> variables;
    std::vector<Region> regions;
    std::vector<Frame> frames;
    std::vector<Value> argument_pool;
    std::vector<BlockId> successor_pool;
    std::vector<const Type*> constraints;

    Universe& universe() const { return *method->owner->universe; }

    Instruction& operator[](Value id) { return instructions[index_of(id)]; }
    const Instruction& operator[](Value id) const { return instructions[index_of(id)]; }
    Block& operator[](BlockId id) { return blocks[index_of(id)]; }
    const Block& operator[](BlockId id) const { return blocks[index_of(id)]; }
    Variable& operator[](VariableId id) { return variables[index_of(id)]; }
    const Variable& operator[](VariableId id) const { return variables[index_of(id)]; }
    Region& operator[](RegionId id) { return regions[index_of(id)]; }
    const Region& operator[](RegionId id) const { return regions[index_of(id)]; }

    // Includes removed instructions, in a body that was edited.
    Ids<Value> values() const { return Ids<Value>(instructions.size()); }
    Ids<BlockId> block_ids() const { return Ids<BlockId>(blocks.size()); }
    Ids<VariableId> variable_ids() const { return Ids<VariableId>(variables.size()); }
    Ids<RegionId> region_ids() const { return Ids<RegionId>(regions.size()); }
    Code code(BlockId block) const { return {this, (*this)[block].first}; }
    const Instruction& terminator(BlockId block) const { return (*this)[(*this)[block].last]; }

    std::span<Value> arguments(Value id) {
        return {argument_pool.data() + (*this)[id].first_argument, (*this)[id].argument_count};
    }
    std::span<const Value> arguments(Value id) const {
        return {argument_pool.data() + (*this)[id].first_argument, (*this)[id].argument_count};
    }
    Value argument(Value id, size_t position) const { return argument_pool[(*this)[id].first_argument + position]; }

    std::span<BlockId> successors(BlockId id) {
        return {successor_pool.data() + (*this)[id].first_successor, (*this)[id].successor_count};
    }
    std::span<const BlockId> successors(BlockId id) const {
        return {successor_pool.data() + (*this)[id].first_successor, (*this)[id].successor_count};
    }

    // The type of a `constrained.` prefix, or null.
    const Type* constraint(Value id) const {
        const Instruction& instruction = (*this)[id];
        return instruction.extra != 0 && instruction.op != Op::String ? constraints[instruction.extra - 1] : nullptr;
    }

    // Whether `inner` is `outer` or lies inside it.
    bool is_within(RegionId inner, RegionId outer) const {
        while (inner != RegionId::None && inner != outer) inner = (*this)[inner].parent;
        return inner == outer;
    }
};

inline void Code::Iterator::operator++() { at = (*body)[at].next; }

}  // namespace unheap::ir
