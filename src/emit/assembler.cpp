#include "emit/assembler.h"

namespace unheap::emit {
namespace {

Opcode opcode_after(Opcode first, int distance) { return static_cast<Opcode>(static_cast<int>(first) + distance); }
int opcode_distance(Opcode from, Opcode to) { return static_cast<int>(to) - static_cast<int>(from); }

bool fits_a_byte(int64_t value) { return value >= INT8_MIN && value <= INT8_MAX; }

}  // namespace

void Assembler::op(Opcode opcode) {
    if (opcode >= Opcode::Arglist) straight_.u8(two_byte_opcode_prefix);
    straight_.u8(static_cast<uint32_t>(opcode));
}

void Assembler::op(Opcode opcode, const Referent& referent) {
    op(opcode);
    tokens_.emplace_back(here(), referent);
    straight_.u32(0);
}

void Assembler::int32(int32_t value) {
    if (value >= -1 && value <= 8) return op(opcode_after(Opcode::LdcI40, value));
    if (fits_a_byte(value)) return op_with(Opcode::LdcI4S, static_cast<int8_t>(value));
    op_with(Opcode::LdcI4, value);
}

void Assembler::variable(Opcode opcode, uint32_t number) {
    if (number < 4) {
        const auto index = static_cast<int>(number);
        if (opcode == Opcode::Ldarg) return op(opcode_after(Opcode::Ldarg0, index));
        if (opcode == Opcode::Ldloc) return op(opcode_after(Opcode::Ldloc0, index));
        if (opcode == Opcode::Stloc) return op(opcode_after(Opcode::Stloc0, index));
    }
    if (number > UINT8_MAX) return op_with(opcode, static_cast<uint16_t>(number));
    op_with(opcode_after(Opcode::LdargS, opcode_distance(Opcode::Ldarg, opcode)), static_cast<uint8_t>(number));
}

void Assembler::branch(Opcode opcode, ir::BlockId target) {
    branches_.push_back({straight_.size(), opcode, {}, target});
}

void Assembler::switch_to(std::span<const ir::BlockId> cases) {
    branches_.push_back({straight_.size(), Opcode::Switch, {cases.begin(), cases.end()}, ir::BlockId::None, true});
}

void Assembler::origin(const ir::Instruction& instruction) {
    const Place place = here();
    if (!origins_.empty() && origins_.back().first == place) origins_.pop_back();
    origins_.emplace_back(place, Origin{0, instruction.frame, instruction.offset});
}

uint32_t Assembler::Branch::size() const { return is_long ? 5 + 4 * static_cast<uint32_t>(cases.size()) : 2; }

// All start short. Lengthening one can push others out of reach, but only those within 128 bytes of it.
void Assembler::choose_branch_sizes() {
    constexpr int max_rounds = 16;
    branch_bytes_.assign(branches_.size() + 1, 0);
    for (int round = 0, grew = 1; grew != 0; ++round) {
        for (size_t at = 0; at < branches_.size(); ++at)
            branch_bytes_[at + 1] = branch_bytes_[at] + branches_[at].size();
        grew = 0;
        for (size_t at = 0; at < branches_.size(); ++at) {
            Branch& branch = branches_[at];
            if (branch.is_long) continue;
            const int64_t distance = int64_t{position_of(branch.target)} - (branch.at + branch_bytes_[at + 1]);
            branch.is_long = !fits_a_byte(distance) || round == max_rounds;
            grew += branch.is_long ? 1 : 0;
        }
    }
}

void Assembler::write_branch(ByteBuffer& il, const Branch& branch) const {
    const uint32_t end = il.size() + branch.size();
    if (branch.opcode == Opcode::Switch) {
        il.u8(static_cast<uint32_t>(branch.opcode));
        il.u32(static_cast<uint32_t>(branch.cases.size()));
        for (const ir::BlockId target : branch.cases) il.u32(position_of(target) - end);
    } else if (branch.is_long) {
        il.u8(static_cast<uint32_t>(branch.opcode));
        il.u32(position_of(branch.target) - end);
    } else {
        const Opcode short_form = branch.opcode == Opcode::Leave
                                      ? Opcode::LeaveS
                                      : opcode_after(Opcode::BrS, opcode_distance(Opcode::Br, branch.opcode));
        il.u8(static_cast<uint32_t>(short_form));
        il.u8(position_of(branch.target) - end);
    }
}

void Assembler::finish(MethodCode& code) {
    choose_branch_sizes();
    code.il.reserve(straight_.size() + branch_bytes_.back());
    uint32_t copied = 0;
    for (const Branch& branch : branches_) {
        code.il.append(straight_.span().subspan(copied, branch.at - copied));
        copied = branch.at;
        write_branch(code.il, branch);
    }
    code.il.append(straight_.span().subspan(copied));

    code.tokens.reserve(tokens_.size());
    for (const auto& [place, referent] : tokens_) code.tokens.push_back({position_of(place), referent});
    code.origins.reserve(origins_.size());
    for (const auto& [place, from] : origins_) {
        if (position_of(place) < code.il.size()) code.origins.push_back({position_of(place), from.frame, from.offset});
    }
}

}  // namespace unheap::emit
