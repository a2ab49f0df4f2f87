// The points-to graph of one method: nodes stand for objects, and cells for the places that hold references to them.
//
// Constraints are only ever added, and ignore the order of instructions. A struct's value is a set of nodes too, so
// generic code needs no special case. Work stays linear because a cell passes on only a few nodes: one that does not
// fit is marked unknown, and Opaque takes its place.
#pragma once

#include <vector>

#include "analysis/escape/summary.h"

namespace unheap::points_to {

// The first four never change, and hold nothing or the one node of their name.
enum class Cell : uint32_t { Empty, Heap, Opaque, Inert, None = UINT32_MAX };
// Pending is the Lazy node of no one call: it stands for whatever the calls that were put off have stored.
enum class Node : uint32_t { Heap, Opaque, Inert, Pending, None = UINT32_MAX };
enum class FactId : uint32_t { None = UINT32_MAX };
enum class PartId : uint32_t { None = UINT32_MAX };
enum class OriginId : uint32_t { None = UINT32_MAX };
enum class CallId : uint32_t { None = UINT32_MAX };

constexpr bool is_constant(Cell cell) { return cell <= Cell::Inert; }

// "This cell may hold this node", and how that came about.
struct Fact {
    Node node;
    Cell cell;
    FactId next;  // In the same cell.
    FactId from;
    OriginId origin;
};

// The instruction behind a constraint. `outer` leads to the call whose summary brought this one along.
struct Origin {
    Step step;
    OriginId outer = OriginId::None;
};

// Why a node has a mark: it got to a place by `fact`, and that place is a way out or a part of `holder`.
struct Cause {
    FactId fact = FactId::None;
    OriginId origin = OriginId::None;
    Node holder = Node::None;
    bool holder_was_exposed = false;  // And not unknown.
};

// A field of a node, or its contents.
struct Part {
    Key key;
    Node owner;
    Cell cell;
    PartId next;  // Of the same owner.
    bool is_read = false;
    Node earlier = Node::None;                // The symbolic node for what the caller has put there.
    PartId next_with_earlier = PartId::None;  // That shares it.
    Node address = Node::None, struct_field_address = Node::None;
};

struct NodeData {
    NodeKind kind;
    uint8_t marks = 0;
    uint8_t depth = 0;   // Of a symbolic node or an address: how many parents it has.
    bool asked = false;  // A site, or a tracked argument.
    CallKind target_kind = CallKind::Direct;
    uint8_t part_count = 0;
    Node parent = Node::None;
    Node root = Node::None;  // The node that an address points into, which bears its marks; otherwise itself.
    Cell self = Cell::None;
    PartId first_part = PartId::None, first_with_earlier = PartId::None;
    CallId call = CallId::None;  // The call that a Lazy stands for, or that made a fresh object.
    Key key = contents;
    const Type* type = nullptr;
    const Method* target = nullptr;  // Of a delegate.
    Cause escapes, unknown, exposed;

    // Even where it escapes, it says more than Heap would.
    bool tells_its_code() const { return target != nullptr || kind == NodeKind::Outside; }
};

// A node got into a cell that the solver watches on behalf of a call.
struct Arrival {
    enum class Role : uint8_t { Argument, Receiver, StoredInResult };
    Role role;
    CallId call;
    FactId fact;
};

class Graph {
public:
    // Empties it, and keeps its memory.
    void reset();

    Cell add_cell();
    Node add_node(NodeKind kind, const Type* type = nullptr);
    OriginId add_origin(const Step& step, OriginId outer = OriginId::None);
    // A cell that holds this node alone. Nothing may be copied into it.
    Cell cell_of(Node node);

    void add(Cell cell, Node node, FactId from = FactId::None, OriginId origin = OriginId::None);
    void copy(Cell target, Cell source, OriginId origin = OriginId::None);
    Cell load(Cell base, Key key);
    void load(Cell target, Cell base, Key key);
    void store(Cell base, Key key, Cell value, OriginId origin);
    // The same for one object that is at hand.
    void store(Node node, Key key, Cell value, OriginId origin);
    // Writes a field of the struct at `address`.
    void store_in_struct(Cell address, Key key, Cell value, OriginId origin);
    void address(Cell target, Cell base, Key key, NodeKind kind);
    void mark(Cell cell, uint8_t marks, OriginId origin);
    void mark(Node node, uint8_t marks, const Cause& cause);
    void watch(Cell cell, Arrival::Role role, CallId call);

    // Draws every conclusion from the constraints so far.
    void propagate();
    std::vector<Arrival>& arrivals() { return arrivals_; }

    NodeData& operator[](Node id) { return nodes_[static_cast<uint32_t>(id)]; }
    const NodeData& operator[](Node id) const { return nodes_[static_cast<uint32_t>(id)]; }
    const Fact& operator[](FactId id) const { return facts_[static_cast<uint32_t>(id)]; }
    const Part& operator[](PartId id) const { return parts_[static_cast<uint32_t>(id)]; }
    const Origin& operator[](OriginId id) const { return origins_[static_cast<uint32_t>(id)]; }
    FactId first_fact(Cell cell) const { return cells_[static_cast<uint32_t>(cell)].first_fact; }
    uint8_t marks_of(Node node) const { return (*this)[(*this)[node].root].marks; }
    size_t node_count() const { return nodes_.size(); }
    size_t size() const { return facts_.size() + uses_.size(); }

private:
    enum class UseId : uint32_t { None = UINT32_MAX };
    enum class UseKind : uint8_t { Copy, Load, Store, Address, Mark, Watch };

    // What to do with each node that gets into a cell.
    struct Use {
        UseKind kind;
        uint8_t detail = 0;  // Marks, a NodeKind or a Role.
        Cell other = Cell::None;
        OriginId origin = OriginId::None;
        UseId next = UseId::None;
        CallId call = CallId::None;
        Key key = contents;
    };

    struct CellData {
        FactId first_fact = FactId::None;
        FactId first_spilled = FactId::None;  // Those that did not fit: they may escape from here, but go no further.
        UseId first_use = UseId::None;
        Node owner = Node::None;
        OriginId way_out = OriginId::None;  // Where all that it holds escapes.
        uint32_t count = 0;
    };

    CellData& data_of(Cell id) { return cells_[static_cast<uint32_t>(id)]; }
    Part& part(PartId id) { return parts_[static_cast<uint32_t>(id)]; }

    void spill(Cell cell, Node node, FactId from, OriginId origin);
    void add_use(Cell cell, Use use);
    void apply(const Use& use, FactId fact);
    void load_from(Node base, const Use& use);
    void store_into(Node base, const Use& use);
    Node address_in(Node base, Key key, NodeKind kind);
    PartId part_of(Node node, Key key);
    void fill_for_reading(PartId id);
    Node symbolic_child(Node parent, Key key);
    void inherit_marks(FactId fact, Node holder);
    void spread_marks(Node node);
    OriginId too_complex(OriginId near);

    std::vector<NodeData> nodes_;
    std::vector<CellData> cells_;
    std::vector<Fact> facts_;
    std::vector<Use> uses_;
    std::vector<Part> parts_;
    std::vector<Origin> origins_;
    std::vector<Node> newly_marked_;
    std::vector<Arrival> arrivals_;
    uint32_t facts_done_ = 0;
    uint32_t symbolic_count_ = 0;
};

}  // namespace unheap::points_to
