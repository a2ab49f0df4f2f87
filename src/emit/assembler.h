// Encodes IL instructions in their shortest forms.
#pragma once

#include "emit/method_code.h"

namespace unheap::emit {

class Assembler {
public:
    explicit Assembler(size_t label_count) : labels_(label_count) {}

    void op(Opcode opcode);
    void op(Opcode opcode, const Referent& referent);
    template <typename Operand>
    void op_with(Opcode opcode, Operand operand) {
        op(opcode);
        straight_.put(operand);
    }
    void int32(int32_t value);
    // `opcode` is the long form of ldarg, ldarga, starg, ldloc, ldloca or stloc.
    void variable(Opcode opcode, uint32_t number);
    // `opcode` is the long form.
    void branch(Opcode opcode, ir::BlockId target);
    void switch_to(std::span<const ir::BlockId> cases);

    void label(ir::BlockId block) { labels_[ir::index_of(block)] = here(); }
    // Whether nothing has been written since its label.
    bool is_at(ir::BlockId block) const { return labels_[ir::index_of(block)] == here(); }
    // What follows comes from `instruction`.
    void origin(const ir::Instruction& instruction);

    // Fills the code, its tokens and its origins.
    void finish(MethodCode& code);
    // After finish().
    uint32_t position_of(ir::BlockId block) const { return position_of(labels_[ir::index_of(block)]); }

private:
    // Branches are kept out of the code until their sizes are known.
    struct Place {
        uint32_t bytes = 0, branches = 0;
        bool operator==(const Place&) const = default;
    };
    struct Branch {
        uint32_t at;
        Opcode opcode;
        std::vector<ir::BlockId> cases;  // Of a switch.
        ir::BlockId target;
        bool is_long = false;

        uint32_t size() const;
    };

    Place here() const { return {straight_.size(), static_cast<uint32_t>(branches_.size())}; }
    uint32_t position_of(Place place) const { return place.bytes + branch_bytes_[place.branches]; }
    void choose_branch_sizes();
    void write_branch(ByteBuffer& il, const Branch& branch) const;

    ByteBuffer straight_;
    std::vector<Branch> branches_;
    std::vector<uint32_t> branch_bytes_;  // The size of all the branches before each one.
    std::vector<Place> labels_;
    std::vector<std::pair<Place, Referent>> tokens_;
    std::vector<std::pair<Place, Origin>> origins_;
};

}  // namespace unheap::emit
