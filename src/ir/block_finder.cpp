#include "ir/block_finder.h"

#include <algorithm>
#include <map>

#include "ir/edit.h"
#include "types/assembly.h"

namespace unheap::ir {
namespace {

constexpr size_t max_region_depth = 1000;

// What is known about each offset.
constexpr uint8_t starts_instruction = 1, starts_block = 2, is_branched_back_to = 4;

// Kept from one method to the next, for its memory.
struct BlockMarks {
    std::vector<uint8_t> marks;
    std::vector<uint32_t> starts;  // The offsets that are marked starts_block.
};

struct RegionSpan {
    uint32_t start, end;
    RegionId region;
};

bool ends_flow(Opcode opcode) {
    using enum Opcode;
    return opcode == Ret || opcode == Throw || opcode == Rethrow || opcode == Endfinally || opcode == Endfilter ||
           opcode == Jmp;
}

// By its first byte, the size of an instruction that only goes on to the next; 0 for the others.
std::array<uint8_t, 256> sizes_of_straight_instructions() {
    std::array<uint8_t, 256> sizes{};
    for (size_t byte = 0; byte < two_byte_opcode_prefix; ++byte) {
        const auto [name, operand] = opcode_table[byte];
        const bool branches = operand >= OperandKind::ShortBranch && operand <= OperandKind::Switch;
        if (name.empty() || branches || ends_flow(Opcode(byte))) continue;
        const std::array<uint8_t, 9> sample{static_cast<uint8_t>(byte)};
        IlReader reader({sample, ""});
        reader.next();
        sizes[byte] = static_cast<uint8_t>(reader.offset());
    }
    return sizes;
}

class BlockFinder {
public:
    BlockFinder(const IlBody& il, Body& body, BlockMap& map, BlockMarks& scratch)
        : il_(il), body_(body), map_(map), marks_(scratch.marks), starts_(scratch.starts) {}

    void run() {
        if (il_.code.empty()) invalid(0, "the method has no instructions");
        marks_.assign(il_.code.size() + 1, 0);
        starts_.clear();
        mark_start(0);
        mark_branches();
        body_.regions.emplace_back();
        if (!il_.clauses.empty()) add_regions();
        number_blocks();
        if (!spans_.empty()) nest_regions();
    }

private:
    [[noreturn]] void invalid(uint32_t at, std::string_view cause) const {
        throw InvalidIl(il_.code.file(), at, cause);
    }

    void mark_start(size_t offset, uint8_t more = 0) {
        const bool is_new = (marks_[offset] & starts_block) == 0 && offset < il_.code.size();
        if (is_new) starts_.push_back(static_cast<uint32_t>(offset));
        marks_[offset] |= starts_block | more;
    }

    void mark_target(uint32_t from, int64_t target) {
        if (target < 0 || static_cast<size_t>(target) >= il_.code.size()) invalid(from, "a branch leaves the method");
        mark_start(static_cast<size_t>(target), target <= from ? is_branched_back_to : 0);
    }

    // Gives the offset of the next instruction that has to be decoded. The last always is, as it may be cut off.
    uint32_t skip_straight_code(uint32_t offset) {
        static const std::array<uint8_t, 256> sizes = sizes_of_straight_instructions();
        const std::span<const uint8_t> code = il_.code.span();
        for (const std::span marks = marks_;;) {
            marks[offset] |= starts_instruction;
            const uint32_t size = sizes[code[offset]];
            if (size == 0 || offset + size >= code.size()) return offset;
            offset += size;
        }
    }

    void mark_branches() {
        for (IlReader reader(il_.code); !reader.at_end();) {
            reader = IlReader(il_.code, skip_straight_code(reader.offset()));
            const IlInstruction instruction = reader.next();
            const OperandKind operand = info_of(instruction.opcode).operand;
            if (operand == OperandKind::Branch || operand == OperandKind::ShortBranch) {
                mark_target(instruction.offset, instruction.operand);
            } else if (operand == OperandKind::Switch) {
                for (size_t index = 0; index < static_cast<size_t>(instruction.operand); ++index) {
                    mark_target(instruction.offset, reader.switch_target(instruction, index));
                }
            } else if (!ends_flow(instruction.opcode)) {
                continue;
            }
            mark_start(reader.offset());
        }
    }

    RegionId add_region(RegionKind kind, uint32_t start, uint64_t end, RegionId guarded) {
        if (start >= end || end > il_.code.size()) invalid(0, "an exception region lies outside the method");
        mark_start(start);
        mark_start(end);
        const auto id = RegionId(body_.regions.size());
        body_.regions.push_back({.kind = kind, .guarded = guarded});
        spans_.push_back({start, static_cast<uint32_t>(end), id});
        return id;
    }

    void add_regions() {
        std::map<std::pair<uint32_t, uint32_t>, RegionId> tries;
        for (const ExceptionClause& clause : il_.clauses) {
            RegionId& guarded = tries[{clause.try_offset, clause.try_length}];
            if (guarded == RegionId::Root) {
                const uint64_t end = uint64_t{clause.try_offset} + clause.try_length;
                guarded = add_region(RegionKind::Try, clause.try_offset, end, RegionId::None);
            }
            add_handler(clause, guarded);
        }
    }

    void add_handler(const ExceptionClause& clause, RegionId guarded) {
        const auto add = [&](RegionKind kind) {
            return add_region(kind, clause.handler_offset, uint64_t{clause.handler_offset} + clause.handler_length,
                              guarded);
        };
        switch (clause.kind) {
            case ExceptionClause::Kind::Catch: {
                const Type* caught = body_.method->def->assembly().type(Token(clause.type_or_filter));
                body_[add(RegionKind::Catch)].catch_type = substitute(caught, body_.method->substitution());
                break;
            }
            case ExceptionClause::Kind::Filter:
                add_region(RegionKind::Filter, clause.type_or_filter, clause.handler_offset, guarded);
                add(RegionKind::FilteredCatch);
                break;
            case ExceptionClause::Kind::Finally: add(RegionKind::Finally); break;
            case ExceptionClause::Kind::Fault: add(RegionKind::Fault); break;
        }
    }

    void number_blocks() {
        map_.is_loop_head.clear();
        const auto add = [&](bool is_loop_head) {
            map_.is_loop_head.push_back(is_loop_head);
            return add_block(body_, RegionId::Root);
        };
        if ((marks_[0] & is_branched_back_to) != 0 || std::ranges::count(spans_, 0U, &RegionSpan::start) != 0)
            add(false);
        map_.at_offset.assign(marks_.size(), BlockId::None);
        std::ranges::sort(starts_);
        for (const uint32_t offset : starts_) {
            const uint8_t bits = marks_[offset];
            if ((bits & starts_instruction) == 0) invalid(offset, "a branch or region starts inside an instruction");
            map_.at_offset[offset] = add((bits & is_branched_back_to) != 0);
        }
    }

    void nest_regions() {
        std::ranges::stable_sort(spans_, [](const RegionSpan& first, const RegionSpan& second) {
            return first.start != second.start ? first.start < second.start : first.end > second.end;
        });
        std::vector<RegionSpan> open{{0, UINT32_MAX, RegionId::Root}};
        auto next = spans_.begin();
        for (const uint32_t offset : starts_) {
            const BlockId block = map_.at_offset[offset];
            while (open.back().end <= offset) open.pop_back();
            for (; next != spans_.end() && next->start == offset; ++next) {
                if (next->end > open.back().end) invalid(offset, "exception regions overlap");
                if (open.size() > max_region_depth) {
                    invalid(offset,
                            fmt::format("exception regions nest deeper than the limit of {}", max_region_depth));
                }
                body_[next->region].parent = open.back().region;
                body_[next->region].entry = block;
                open.push_back(*next);
            }
            body_[block].region = open.back().region;
        }
        for (const RegionSpan& span : spans_) {
            const Region& region = body_[span.region];
            if (region.guarded != RegionId::None && region.parent != body_[region.guarded].parent) {
                invalid(span.start, "a handler lies in another region than its try");
            }
        }
    }

    const IlBody& il_;
    Body& body_;
    BlockMap& map_;
    std::vector<uint8_t>& marks_;
    std::vector<uint32_t>& starts_;
    std::vector<RegionSpan> spans_;
};

}  // namespace

void find_blocks(const IlBody& il, Body& body, BlockMap& map) {
    thread_local BlockMarks scratch;
    BlockFinder(il, body, map, scratch).run();
}

}  // namespace unheap::ir
