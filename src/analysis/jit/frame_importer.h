// The parts of `compile`. Like the JIT's importer, it reads only the blocks that constants do not cut off, and tracks
// what is known of each value's class. Inlined calls are read at once, at most twenty deep.
#pragma once

#include <boost/container/small_vector.hpp>

#include "analysis/jit/box_patterns.h"
#include "analysis/jit/connection_graph.h"

namespace unheap::jit {

// What the JIT knows of a value.
struct Operand {
    enum class Constant : uint8_t { No, Integer, String, Type };

    GraphNode node = GraphNode::None;  // The variable or allocation that it is, or points into.
    bool addresses_local = false;      // It points into the struct variable `node`, not into what that refers to.
    bool exposes = false;  // It is the address of the reference variable `node`, which escapes once that is used.
    bool exact = false;    // `type` is the object's own, and it is not null.
    bool late = false;     // Known only once a call has been inlined.
    bool derived = false;  // It follows from constants and allocations, so a later phase may work it out.
    Constant constant = Constant::No;  // Null is the Integer 0.
    int64_t number = 0;                // An Integer; a String's length.
    const Type* type = nullptr;        // An object's class or a box's value type; for a Type constant, that type.

    std::optional<int64_t> integer() const {
        return constant == Constant::Integer ? std::optional(number) : std::nullopt;
    }
    bool is_derived() const { return derived || exact || constant != Constant::No; }
};

using Operands = boost::container::small_vector<Operand, 6>;

struct Candidate {
    CompiledFrame* frame;
    ir::Value instruction;
    GraphNode node;
    std::string_view obstacle;  // Keeps it on the heap, even if it does not escape.
    std::string_view removal;   // Why it is never made.
    bool removable_if_unused = true;
    GraphNode contents = GraphNode::None;  // Of a box, for a Bold guess. They escape unless the box is removed.
};

// A place where an object has to exist. The JIT deletes one that has none, if nothing was written to it.
struct Need {
    GraphNode object;
    GraphNode since;      // The place may be folded away, and then objects older than this are not needed.
    GraphNode container;  // Where it is stored. A store to an object on the stack may be dropped.
};

// What the frames of one compilation share.
struct Session {
    const CompileRequest& request;
    Runtime runtime;
    Compilation frames;
    ConnectionGraph graph;
    std::vector<Candidate> candidates;
    std::vector<Need> needs;  // Only for a Bold guess.
    int64_t budget = 0;

    bool is_shared(const Type* type) const { return is_shared_in(*request.body.method, type); }
    bool is_finished() const {
        return !request.wanted.empty() && graph.escaped_wanted_count() == request.wanted.size();
    }
};

class FrameImporter {
public:
    FrameImporter(Session& session, const ir::Body& body, const FrameImporter* caller);

    // Without arguments for the compiled method. Gives what it returns.
    Operand import(std::span<const Operand> arguments);

private:
    struct ValueFacts {
        Operand operand;
        ir::Value user = ir::Value::None;  // The last.
        uint32_t use_count = 0;
        uint32_t candidate = UINT32_MAX;
    };
    struct VariableFacts {
        Operand operand;
        uint32_t store_count = 0;
    };

    // frame_importer.cpp
    void survey();
    void find_stacked_blocks();
    void bind_variables(std::span<const Operand> arguments);
    void reach(ir::BlockId block);
    void import_terminator(ir::Value value);
    void note_doubtful_blocks(ir::Value terminator);
    std::optional<size_t> folded_successor(ir::Value value) const;
    Operand merge_results();
    Operand import_instruction(ir::Value value);
    void store_variable(ir::VariableId variable, const Operand& value, ir::BlockId block);
    Operand load_through(const Operand& address, const Type* type);
    void store_through(const Operand& address, const Operand& value, std::string_view cause);
    void import_element_access(ir::Value value);
    Operand import_arithmetic(ir::Value value);
    Operand import_comparison(ir::Value value);
    Operand import_cast(ir::Value value, const Type* target);

    // frame_allocations.cpp
    Operand allocate(ir::Value value, const Type* type, std::string_view obstacle);
    Operand import_box(ir::Value value, const Type* type, const Operand& contents);
    Operand import_new_array(ir::Value value);
    Operand import_new_object(ir::Value value);
    Candidate* fresh_box(ir::Value user, size_t position);
    GraphNode add_variable(const Type* type, ConnectionGraph::Stores stores = ConnectionGraph::Stores::AllLast);
    void need(const Operand& object, GraphNode container = GraphNode::None);

    // frame_calls.cpp
    Operand import_call(ir::Value value);
    Operand import_virtual_call(ir::Value value, Operands& arguments, Candidate* box);
    Operand import_direct_call(ir::Value value, const Method& callee, std::span<const Operand> arguments);
    std::optional<Operand> import_intrinsic(ir::Value value, const Method& callee, std::span<const Operand> arguments);
    std::optional<Operand> import_type_query(RuntimeEffect effect, std::span<const Operand> arguments);
    bool is_passed_on(ir::Value value) const;
    Refusal judge(ir::Value value, const Method& callee, std::span<const Operand> arguments);
    Operand keep_call(ir::Value value, const Method& callee, std::span<const Operand> arguments, Refusal refusal);

    Operand argument(ir::Value value, size_t position) const;
    Operands arguments_of(ir::Value value) const;
    bool names_shared_type(ir::Value value) const;
    bool is_in_loop(ir::Value value) const { return in_loop_ || looping_[ir::index_of(body_[value].block)]; }
    bool is_in_try(ir::Value value) const { return in_try_ || body_[body_[value].block].region != ir::RegionId::Root; }
    void escape(const Operand& operand, std::string_view cause) { session_.graph.escape(operand.node, {cause}); }

    Session& session_;
    const ir::Body& body_;
    const FrameImporter* caller_;
    CompiledFrame& frame_;
    uint32_t depth_;
    bool in_loop_ = false, in_try_ = false;  // Of the call.
    bool forced_ = true;                     // It and all inlined callers are marked AggressiveInlining.
    std::vector<ValueFacts> values_;
    std::vector<VariableFacts> variables_;
    std::vector<bool> looping_, reached_;
    std::vector<bool> stacked_;  // For each block, whether the stack of the IL holds something at its start.
    // The blocks before this one depend on a branch that a later phase may fold; and the first node made after that.
    ir::BlockId doubtful_end_ = ir::BlockId::Entry;
    GraphNode doubtful_since_{}, caller_doubtful_since_{};
    std::vector<ir::BlockId> pending_;                           // A heap, with the first block on top.
    std::vector<std::pair<ir::BlockId, ir::BlockId>> handlers_;  // The entries of each Try and its handlers, sorted.
    Operands results_;
};

// Whether a value of the type can refer to an object.
bool can_refer(const Type* type);
// What the static type alone tells.
Operand operand_of_type(const Type* type);

}  // namespace unheap::jit
