#include "report/il/code.h"

#include "metadata/pdb.h"
#include "report/il/blocks.h"
#include "report/il/syntax.h"
#include "report/sites.h"
#include "support/source_files.h"
#include "types/assembly.h"

namespace unheap::il {
namespace {

struct VariableUse {
    bool is_argument;
    uint32_t number;
};

std::optional<VariableUse> variable_of(const IlInstruction& instruction) {
    const auto within = [&](Opcode first, Opcode last) {
        return instruction.opcode >= first && instruction.opcode <= last;
    };
    if (within(Opcode::Ldarg0, Opcode::Stloc3)) {
        const auto position = static_cast<uint32_t>(instruction.opcode) - static_cast<uint32_t>(Opcode::Ldarg0);
        return VariableUse{position < 4, position % 4};
    }
    if (!within(Opcode::LdargS, Opcode::StlocS) && !within(Opcode::Ldarg, Opcode::Stloc)) return std::nullopt;
    return VariableUse{within(Opcode::LdargS, Opcode::StargS) || within(Opcode::Ldarg, Opcode::Starg),
                       static_cast<uint32_t>(instruction.operand)};
}

class CodeWriter {
public:
    CodeWriter(Page& page, const MethodDef& method, const CodeNotes& notes)
        : page_(page), method_(method), notes_(notes), pdb_(method.assembly().pdb()), body_(il_body_of(method)) {
        if (pdb_ != nullptr) points_ = pdb_->sequence_points(method.token);
    }

    void write() {
        append_integer(page_.start(".maxstack "), body_.max_stack);
        page_.text += '\n';
        write_locals();
        const std::optional<std::vector<Block>> blocks = nested_blocks(body_.clauses, body_.code.size());
        if (blocks) unopened_ = *blocks;
        write_instructions();
        pass_block_edges(body_.code.size());
        if (!blocks) write_clauses_by_label();
    }

private:
    void write_locals() {
        if (!body_.locals) return;
        ByteReader signature(page_.metadata.blob(page_.metadata.row<StandAloneSigRow>(body_.locals.row()).signature),
                             1);
        const uint32_t count = signature.compressed();
        page_.start(body_.init_locals ? ".locals init (" : ".locals (");
        for (uint32_t slot = 0; slot < count; ++slot) {
            page_.text += slot == 0 ? "\n" : ",\n";
            append_integer(page_.start("  ["), slot);
            page_.spelling.append_type(page_.text += "] ", signature);
            append_integer(page_.text += " V_", slot);
        }
        page_.text += ")\n";
    }

    void write_instructions() {
        IlReader reader(body_.code);
        uint32_t offset = 0;
        try {
            for (; !reader.at_end(); offset = reader.offset()) {
                pass_block_edges(offset);
                write_source_lines(offset);
                write_instruction(reader, reader.next());
            }
        } catch (const InvalidIl&) {
            for (const uint8_t byte : body_.code.from(offset).span())
                append(page_.start(), ".emitbyte 0x{:02X}\n", byte);
        }
    }

    void write_instruction(const IlReader& reader, const IlInstruction& instruction) {
        constexpr size_t name_width = 10;
        const OpcodeInfo& info = info_of(instruction.opcode);
        std::string& text = page_.start();
        append_label(text, instruction.offset);
        (text += ": ") += info.name;
        if (info.operand != OperandKind::None) {
            text.append(1 + name_width - std::min(name_width, info.name.size()), ' ');
            append_operand(reader, instruction, info.operand);
        }
        append_variable_name(instruction);
        append_allocation(instruction.offset);
        text += '\n';
    }

    void append_operand(const IlReader& reader, const IlInstruction& instruction, OperandKind kind) {
        std::string& text = page_.text;
        const Token token = instruction.token();
        switch (kind) {
            case OperandKind::Float32:
            case OperandKind::Float64:
                return append_float(text, static_cast<uint64_t>(instruction.operand), kind == OperandKind::Float64);
            case OperandKind::ShortBranch:
            case OperandKind::Branch: return append_label(text, instruction.operand);
            case OperandKind::String: return append_string_literal(text, page_.metadata.user_string(token.row()));
            case OperandKind::Switch:
                text += '(';
                for (size_t i = 0; i < static_cast<size_t>(instruction.operand); ++i) {
                    if (i != 0) text += ", ";
                    append_label(text, reader.switch_target(instruction, i));
                }
                text += ')';
                return;
            case OperandKind::Token:
                if (token.table() != Table::TypeDef && token.table() != Table::TypeRef &&
                    token.table() != Table::TypeSpec) {
                    text += page_.spelling.is_field(token) ? "field " : "method ";
                }
                [[fallthrough]];
            case OperandKind::Type:
            case OperandKind::Method:
            case OperandKind::Field:
            case OperandKind::Signature: text += page_.spelling.of(token); return;
            default: append_integer(text, instruction.operand);
        }
    }

    void append_variable_name(const IlInstruction& instruction) {
        const std::optional<VariableUse> use = variable_of(instruction);
        if (!use) return;
        std::string_view name;
        if (use->is_argument && use->number < notes_.argument_names.size()) name = notes_.argument_names[use->number];
        if (!use->is_argument && pdb_ != nullptr)
            name = pdb_->local_name(method_.token, use->number, instruction.offset);
        if (name.empty() || name.starts_with("CS$")) return;
        page_.style.paint(page_.text, Style::Dim, "  // ");
        page_.style.paint(page_.text, Style::Dim, name);
    }

    void append_allocation(uint32_t offset) {
        std::span<const Site>& sites = notes_.sites;
        for (; !sites.empty() && sites.front().offset <= offset; sites = sites.subspan(1)) {
            const Site& site = sites.front();
            std::string note = "  // allocates";
            if (site.bytes) append(note, " {}", counted(*site.bytes, "byte"));
            append(note, ": {}", describe_allocation(site));
            if (!site.detail.empty()) append(note, ", {}", site.detail);
            page_.style.paint(page_.text, Style::Yellow, note);
        }
    }

    void write_source_lines(uint32_t offset) {
        for (; next_point_ < points_.size() && points_[next_point_].offset <= offset; ++next_point_) {
            const SequencePoint& point = points_[next_point_];
            if (point.hidden() || (point.line == shown_.line && point.document == shown_.document)) continue;
            const std::string_view path = pdb_->document_path(point.document);
            if (point.document != shown_.document) page_.comment(Style::Green, fmt::format("{}:{}", path, point.line));
            const std::string_view source = notes_.sources->trimmed_line(path, point.line);
            page_.comment(Style::Green, fmt::format("line {}{}{}", point.line, source.empty() ? "" : ": ", source));
            shown_ = point;
        }
    }

    void append_handler_kind(const ExceptionClause& clause) const {
        switch (clause.kind) {
            case ExceptionClause::Kind::Catch:
                (page_.text += "catch ") += page_.spelling.of(Token(clause.type_or_filter));
                return;
            case ExceptionClause::Kind::Filter: page_.text += "filter"; return;
            case ExceptionClause::Kind::Finally: page_.text += "finally"; return;
            case ExceptionClause::Kind::Fault: page_.text += "fault"; return;
        }
    }

    // Closes and opens the blocks whose edges lie at or before `offset`.
    void pass_block_edges(uint64_t offset) {
        while (true) {
            const bool opens = !unopened_.empty() && unopened_.front().start <= offset;
            if (!open_ends_.empty() && open_ends_.back() <= (opens ? unopened_.front().start : offset)) {
                open_ends_.pop_back();
                page_.close();
            } else if (opens) {
                open_block(unopened_.front());
                unopened_ = unopened_.subspan(1);
            } else {
                return;
            }
        }
    }

    void open_block(const Block& block) {
        const bool follows_filter =
            block.part == Block::Part::Handler && block.clause->kind == ExceptionClause::Kind::Filter;
        if (block.part == Block::Part::Try) {
            page_.line(".try");
        } else if (!follows_filter) {
            page_.start();
            append_handler_kind(*block.clause);
            page_.text += '\n';
        }
        page_.open();
        open_ends_.push_back(block.end);
    }

    void write_clauses_by_label() {
        std::string& text = page_.start();
        append_label(text, static_cast<int64_t>(body_.code.size()));
        text += ":\n";
        const auto append_range = [&](int64_t start, int64_t length) {
            append_label(text, start);
            append_label(text += " to ", start + length);
        };
        for (const ExceptionClause& clause : body_.clauses) {
            page_.start(".try ");
            append_range(clause.try_offset, clause.try_length);
            text += ' ';
            append_handler_kind(clause);
            if (clause.kind == ExceptionClause::Kind::Filter) append_label(text += ' ', clause.type_or_filter);
            text += " handler ";
            append_range(clause.handler_offset, clause.handler_length);
            text += '\n';
        }
    }

    Page& page_;
    const MethodDef& method_;
    CodeNotes notes_;
    const Pdb* pdb_;
    IlBody body_;

    std::vector<SequencePoint> points_;
    size_t next_point_ = 0;
    SequencePoint shown_;

    std::span<const Block> unopened_;
    std::vector<uint64_t> open_ends_;
};

}  // namespace

void write_code(Page& page, const MethodDef& method, const CodeNotes& notes) {
    CodeWriter(page, method, notes).write();
}

}  // namespace unheap::il
