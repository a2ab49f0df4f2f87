#include "analysis/escape/graph.h"

namespace unheap::points_to {
namespace {

constexpr uint32_t max_nodes_in_cell = 16;
constexpr uint8_t max_parts_of_node = 96;
constexpr uint8_t max_symbolic_depth = 7;
constexpr uint8_t max_address_depth = 6;
// Past this, a symbolic node stands for all that it reaches.
constexpr uint32_t max_symbolic_nodes = 64;

constexpr bool is_constant(Node node) { return node <= Node::Pending; }

}  // namespace

void Graph::reset() {
    nodes_.clear();
    cells_.clear();
    facts_.clear();
    uses_.clear();
    parts_.clear();
    origins_.clear();
    newly_marked_.clear();
    arrivals_.clear();
    symbolic_count_ = 0;
    add_cell();
    for (const NodeKind kind : {NodeKind::Heap, NodeKind::Opaque, NodeKind::Inert}) cell_of(add_node(kind));
    add_node(NodeKind::Lazy);
    (*this)[Node::Heap].marks = mark::escapes;
    (*this)[Node::Opaque].marks = mark::unknown;
    facts_done_ = static_cast<uint32_t>(facts_.size());
}

Cell Graph::add_cell() {
    cells_.emplace_back();
    return static_cast<Cell>(cells_.size() - 1);
}

Node Graph::add_node(NodeKind kind, const Type* type) {
    const auto node = static_cast<Node>(nodes_.size());
    nodes_.push_back({.kind = kind, .root = node, .type = type});
    if (kind == NodeKind::Symbolic) nodes_.back().marks = mark::shared;
    if (kind == NodeKind::Outside) nodes_.back().marks = mark::escapes;
    return node;
}

OriginId Graph::add_origin(const Step& step, OriginId outer) {
    origins_.push_back({step, outer});
    return static_cast<OriginId>(origins_.size() - 1);
}

Cell Graph::cell_of(Node node) {
    if ((*this)[node].self == Cell::None) {
        const Cell cell = add_cell();
        (*this)[node].self = cell;
        cells_.back().first_fact = static_cast<FactId>(facts_.size());
        facts_.push_back({node, cell, FactId::None, FactId::None, OriginId::None});
    }
    return (*this)[node].self;
}

void Graph::add(Cell cell, Node node, FactId from, OriginId origin) {
    if (is_constant(cell)) return;
    CellData& data = data_of(cell);
    for (FactId at = data.first_fact; at != FactId::None; at = (*this)[at].next) {
        if ((*this)[at].node == node) return;
    }
    if (data.count >= max_nodes_in_cell && !is_constant(node)) {
        spill(cell, node, from, origin);
        return;
    }
    ++data.count;
    facts_.push_back({node, cell, data.first_fact, from, origin});
    data.first_fact = static_cast<FactId>(facts_.size() - 1);
}

void Graph::spill(Cell cell, Node node, FactId from, OriginId origin) {
    CellData& data = data_of(cell);
    const auto fact = static_cast<FactId>(facts_.size());
    // In the empty cell, so that no use ever sees it.
    facts_.push_back({node, Cell::Empty, data.first_spilled, from, origin});
    data.first_spilled = fact;
    if (data.owner != Node::None) inherit_marks(fact, data.owner);
    if (data.way_out != OriginId::None) mark(node, mark::escapes, {fact, data.way_out});
    const bool escapes = (marks_of(node) & mark::escapes) != 0;
    if (!escapes) mark(node, mark::unknown, {fact, too_complex(origin)});
    add(cell, escapes ? Node::Heap : Node::Opaque);
}

OriginId Graph::too_complex(OriginId near) {
    if (near == OriginId::None) return add_origin({});
    return add_origin({(*this)[near].step.method, (*this)[near].step.offset});
}

void Graph::add_use(Cell cell, Use use) {
    if (!is_constant(cell)) {
        use.next = data_of(cell).first_use;
        data_of(cell).first_use = static_cast<UseId>(uses_.size());
        uses_.push_back(use);
    }
    for (FactId at = first_fact(cell); at != FactId::None; at = (*this)[at].next) {
        if (static_cast<uint32_t>(at) < facts_done_) apply(use, at);
    }
}

void Graph::copy(Cell target, Cell source, OriginId origin) {
    if (!is_constant(target) && target != source) add_use(source, {UseKind::Copy, 0, target, origin});
}

Cell Graph::load(Cell base, Key key) {
    if (base == Cell::Inert) return key == contents ? Cell::Empty : Cell::Opaque;
    if (is_constant(base)) return base;
    const Cell target = add_cell();
    load(target, base, key);
    return target;
}

void Graph::load(Cell target, Cell base, Key key) {
    if (!is_constant(target)) add_use(base, {.kind = UseKind::Load, .other = target, .key = key});
}

void Graph::store(Cell base, Key key, Cell value, OriginId origin) {
    if (value != Cell::Empty) add_use(base, {.kind = UseKind::Store, .other = value, .origin = origin, .key = key});
}

void Graph::store(Node node, Key key, Cell value, OriginId origin) {
    if (value != Cell::Empty) copy(part(part_of(node, key)).cell, value, origin);
}

void Graph::store_in_struct(Cell address, Key key, Cell value, OriginId origin) {
    if (value == Cell::Empty) return;
    if (is_constant(address)) {
        store(address, contents, value, origin);
        return;
    }
    const Node written = add_node(NodeKind::StructValue);
    store(written, key, value, origin);
    store(address, contents, cell_of(written), OriginId::None);
}

void Graph::address(Cell target, Cell base, Key key, NodeKind kind) {
    add_use(base, {.kind = UseKind::Address, .detail = static_cast<uint8_t>(kind), .other = target, .key = key});
}

void Graph::mark(Cell cell, uint8_t marks, OriginId origin) {
    if (is_constant(cell) || data_of(cell).way_out != OriginId::None) return;
    add_use(cell, {UseKind::Mark, marks, Cell::None, origin});
    if ((marks & mark::escapes) == 0) return;
    data_of(cell).way_out = origin;
    for (FactId at = data_of(cell).first_spilled; at != FactId::None; at = (*this)[at].next) {
        mark((*this)[at].node, marks, {at, origin});
    }
}

void Graph::watch(Cell cell, Arrival::Role role, CallId call) {
    add_use(cell, {.kind = UseKind::Watch, .detail = static_cast<uint8_t>(role), .call = call});
}

void Graph::mark(Node node, uint8_t marks, const Cause& cause) {
    const Node root = (*this)[node].root;
    NodeData& data = (*this)[root];
    // The nodes behind a Lazy get their marks when they take its place.
    if (data.kind <= NodeKind::Lazy || (data.marks & mark::escapes) != 0) return;
    if (root != node && (marks & mark::offset) != 0) marks = (marks & ~mark::offset) | mark::exposed;
    const uint8_t added = marks & ~data.marks;
    if (added == 0) return;
    data.marks |= added;
    if ((added & mark::escapes) != 0) data.escapes = cause;
    if ((added & mark::unknown) != 0) data.unknown = cause;
    if ((added & (mark::exposed | mark::offset)) != 0) data.exposed = cause;
    if (data.first_part != PartId::None) newly_marked_.push_back(root);
}

void Graph::inherit_marks(FactId fact, Node holder) {
    const uint8_t held = (*this)[holder].marks;
    uint8_t marks = held & (mark::escapes | mark::unknown | mark::shared | mark::pending);
    if ((held & mark::exposed) != 0) marks |= mark::unknown;
    if (marks != 0) mark((*this)[fact].node, marks, {fact, OriginId::None, holder, (held & mark::unknown) == 0});
}

void Graph::spread_marks(Node node) {
    for (PartId id = (*this)[node].first_part; id != PartId::None; id = part(id).next) {
        const CellData cell = data_of(part(id).cell);
        for (FactId at = cell.first_fact; at != FactId::None; at = (*this)[at].next) inherit_marks(at, node);
        for (FactId at = cell.first_spilled; at != FactId::None; at = (*this)[at].next) inherit_marks(at, node);
        if (part(id).is_read) fill_for_reading(id);
    }
}

PartId Graph::part_of(Node node, Key key) {
    for (PartId id = (*this)[node].first_part; id != PartId::None; id = part(id).next) {
        if (part(id).key == key) return id;
    }
    if ((*this)[node].part_count >= max_parts_of_node && key != contents) {
        if (((*this)[node].marks & mark::exposed) == 0)
            mark(node, mark::exposed, {.origin = too_complex(OriginId::None)});
        return part_of(node, contents);
    }
    const Cell cell = add_cell();
    cells_.back().owner = node;
    NodeData& data = (*this)[node];
    parts_.push_back({key, node, cell, data.first_part});
    ++data.part_count;
    return data.first_part = static_cast<PartId>(parts_.size() - 1);
}

// Adds what others than this method may have stored in a part.
void Graph::fill_for_reading(PartId id) {
    const Node owner = part(id).owner;
    const uint8_t marks = (*this)[owner].marks;
    const bool never_changes = (*this)[owner].kind == NodeKind::StructValue || (*this)[owner].target != nullptr;
    if (never_changes && (marks & mark::exposed) == 0) return;
    if ((marks & mark::pending) != 0) add(part(id).cell, Node::Pending);
    if ((marks & mark::escapes) != 0) {
        add(part(id).cell, Node::Heap);
    } else if ((marks & (mark::unknown | mark::exposed)) != 0) {
        add(part(id).cell, Node::Opaque);
    } else if ((marks & mark::shared) != 0 && part(id).earlier == Node::None) {
        const Node earlier = symbolic_child(owner, part(id).key);
        part(id).earlier = earlier;
        part(id).next_with_earlier = (*this)[earlier].first_with_earlier;
        (*this)[earlier].first_with_earlier = id;
        add(part(id).cell, earlier);
    }
}

// Along a recursive field, such as a list's `next`, one node stands for the whole chain.
Node Graph::symbolic_child(Node parent, Key key) {
    for (Node above = parent; key != contents && (*this)[above].depth != 0; above = (*this)[above].parent) {
        if ((*this)[above].key == key) return above;
    }
    const uint8_t depth = (*this)[parent].depth;
    if (depth != 0 && (depth >= max_symbolic_depth || symbolic_count_ >= max_symbolic_nodes)) return parent;
    ++symbolic_count_;
    const Node child = add_node(NodeKind::Symbolic);
    nodes_.back().parent = parent;
    nodes_.back().key = key;
    nodes_.back().depth = depth + 1;
    return child;
}

void Graph::load_from(Node base, const Use& use) {
    const NodeData& data = (*this)[base];
    switch (data.kind) {
        case NodeKind::Heap:
        case NodeKind::Opaque:
        case NodeKind::Lazy: add(use.other, base); break;
        case NodeKind::Inert:
            if (use.key != contents) add(use.other, Node::Opaque);
            break;
        case NodeKind::FieldAddress:
            if (use.key == contents)
                load_from(data.parent, {.kind = UseKind::Load, .other = use.other, .key = data.key});
            break;
        case NodeKind::StructFieldAddress:
            if (const Key key = data.key; use.key == contents)
                load(use.other, load(cell_of(data.parent), contents), key);
            break;
        default: {
            const PartId id = part_of(base, use.key);
            if (!part(id).is_read) {
                part(id).is_read = true;
                fill_for_reading(id);
            }
            copy(use.other, part(id).cell);
        }
    }
}

void Graph::store_into(Node base, const Use& use) {
    const NodeData& data = (*this)[base];
    switch (data.kind) {
        case NodeKind::Heap:
        case NodeKind::Opaque: mark(use.other, data.marks, use.origin); break;
        case NodeKind::Inert: break;
        case NodeKind::Lazy:
            if (!is_constant(use.other)) watch(use.other, Arrival::Role::StoredInResult, data.call);
            break;
        case NodeKind::FieldAddress:
            if (use.key != contents) break;
            store_into(data.parent,
                       {.kind = UseKind::Store, .other = use.other, .origin = use.origin, .key = data.key});
            break;
        case NodeKind::StructFieldAddress:
            if (const Key key = data.key; use.key == contents) {
                store_in_struct(cell_of(data.parent), key, use.other, use.origin);
            }
            break;
        default: store(base, use.key, use.other, use.origin);
    }
}

Node Graph::address_in(Node base, Key key, NodeKind kind) {
    if ((*this)[base].kind <= NodeKind::Lazy) return base;
    const Node root = (*this)[base].root;
    const uint8_t depth = root == base ? 0 : (*this)[base].depth;
    const PartId id = part_of(base, key);
    if (depth >= max_address_depth || part(id).key != key) {
        mark(base, mark::unknown, {.origin = too_complex(OriginId::None)});
        return Node::Opaque;
    }
    const auto known = kind == NodeKind::FieldAddress ? &Part::address : &Part::struct_field_address;
    if (part(id).*known == Node::None) {
        part(id).*known = add_node(kind);
        nodes_.back().parent = base;
        nodes_.back().root = root;
        nodes_.back().key = key;
        nodes_.back().depth = depth + 1;
    }
    return part(id).*known;
}

void Graph::apply(const Use& use, FactId fact) {
    const Node node = (*this)[fact].node;
    switch (use.kind) {
        case UseKind::Copy: add(use.other, node, fact, use.origin); break;
        case UseKind::Load: load_from(node, use); break;
        case UseKind::Store: store_into(node, use); break;
        case UseKind::Address:
            add(use.other, address_in(node, use.key, static_cast<NodeKind>(use.detail)), fact);
            break;
        case UseKind::Mark: mark(node, use.detail, {fact, use.origin}); break;
        case UseKind::Watch: arrivals_.push_back({static_cast<Arrival::Role>(use.detail), use.call, fact}); break;
    }
}

void Graph::propagate() {
    while (facts_done_ < facts_.size() || !newly_marked_.empty()) {
        if (!newly_marked_.empty()) {
            const Node node = newly_marked_.back();
            newly_marked_.pop_back();
            spread_marks(node);
            continue;
        }
        const auto fact = static_cast<FactId>(facts_done_++);
        const CellData cell = data_of((*this)[fact].cell);
        if (cell.owner != Node::None) inherit_marks(fact, cell.owner);
        for (UseId at = cell.first_use; at != UseId::None;) {
            const Use use = uses_[static_cast<uint32_t>(at)];
            apply(use, fact);
            at = use.next;
        }
    }
}

}  // namespace unheap::points_to
