#include "ir/block_finder.h"

#include <algorithm>
#include <map>

#include "ir/edit.h"
#include "types/assembly.h"

namespace unheap::ir {
namespace {

constexpr size_t max_region_depth = 1000;

// What is known about each offset, until block ids take these bits' place.
constexpr uint32_t starts_instruction = 1, starts_block = 2, is_branched_back_to = 4;

struct RegionSpan {
    uint32_t start, end;
    RegionId region;
};

bool ends_flow(Opcode opcode) {
    using enum Opcode;
    return opcode == Ret || opcode == Throw || opcode == Rethrow || opcode == Endfinally || opcode == Endfilter ||
           opcode == Jmp;
}

class BlockFinder {
public:
    BlockFinder(const IlBody& il, Body& body, BlockMap& map) : il_(il), body_(body), map_(map) {}

    void run() {
        if (il_.code.empty()) invalid(0, "the method has no instructions");
        map_.at_offset.assign(il_.code.size() + 1, BlockId{});
        mark(0, starts_block);
        mark_branches();
        body_.regions.emplace_back();
        if (!il_.clauses.empty()) add_regions();
        number_blocks();
        if (!spans_.empty()) nest_regions();
    }

private:
    [[noreturn]] void invalid(uint32_t at, std::string_view cause) const { throw InvalidIl(il_.code.file(), at, cause); }

    uint32_t marks(size_t offset) const { return index_of(map_.at_offset[offset]); }
    void mark(size_t offset, uint32_t bits) { map_.at_offset[offset] = BlockId(marks(offset) | bits); }

    void mark_target(uint32_t from, int64_t target) {
        if (target < 0 || static_cast<size_t>(target) >= il_.code.size()) invalid(from, "a branch leaves the method");
        mark(static_cast<size_t>(target), target <= from ? starts_block | is_branched_back_to : starts_block);
    }

    void mark_branches() {
        for (IlReader reader(il_.code); !reader.at_end();) {
            const IlInstruction instruction = reader.next();
            mark(instruction.offset, starts_instruction);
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
            mark(reader.offset(), starts_block);
        }
    }

    RegionId add_region(RegionKind kind, uint32_t start, uint64_t end, RegionId guarded) {
        if (start >= end || end > il_.code.size()) invalid(0, "an exception region lies outside the method");
        mark(start, starts_block);
        mark(end, starts_block);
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
            return add_region(kind, clause.handler_offset, uint64_t{clause.handler_offset} + clause.handler_length, guarded);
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
        if ((marks(0) & is_branched_back_to) != 0 || std::ranges::count(spans_, 0U, &RegionSpan::start) != 0) add(false);
        for (uint32_t offset = 0; offset < il_.code.size(); ++offset) {
            const uint32_t bits = marks(offset);
            map_.at_offset[offset] = BlockId::None;
            if ((bits & starts_block) == 0) continue;
            if ((bits & starts_instruction) == 0) invalid(offset, "a branch or region starts inside an instruction");
            map_.at_offset[offset] = add((bits & is_branched_back_to) != 0);
        }
        map_.at_offset.back() = BlockId::None;
    }

    void nest_regions() {
        std::ranges::stable_sort(spans_, [](const RegionSpan& first, const RegionSpan& second) {
            return first.start != second.start ? first.start < second.start : first.end > second.end;
        });
        std::vector<RegionSpan> open{{0, UINT32_MAX, RegionId::Root}};
        auto next = spans_.begin();
        for (uint32_t offset = 0; offset < il_.code.size(); ++offset) {
            const BlockId block = map_.at_offset[offset];
            if (block == BlockId::None) continue;
            while (open.back().end <= offset) open.pop_back();
            for (; next != spans_.end() && next->start == offset; ++next) {
                if (next->end > open.back().end) invalid(offset, "exception regions overlap");
                if (open.size() > max_region_depth) invalid(offset, "exception regions are nested too deeply");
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
    std::vector<RegionSpan> spans_;
};

}  // namespace

void find_blocks(const IlBody& il, Body& body, BlockMap& map) { BlockFinder(il, body, map).run(); }

}  // namespace unheap::ir
