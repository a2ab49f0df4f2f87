#include "emit/method_bodies.h"

#include <algorithm>

#include "support/parallel.h"
#include "types/names.h"

namespace unheap::emit {
namespace {

constexpr uint32_t tiny_format = 0x2, fat_format = 0x3;

bool fits_small_clause(const OpenClause& open) {
    const ExceptionClause& clause = open.clause;
    return std::max(clause.try_offset, clause.handler_offset) <= UINT16_MAX &&
           std::max(clause.try_length, clause.handler_length) <= UINT8_MAX;
}

// ECMA-335 II.25.4.5
void write_clauses(ByteBuffer& out, std::span<const OpenClause> clauses) {
    constexpr uint32_t exception_table = 0x1, fat_section = 0x40, small_size = 12, fat_size = 24;
    const auto count = static_cast<uint32_t>(clauses.size());
    const bool is_small = count * small_size + 4 <= UINT8_MAX && std::ranges::all_of(clauses, fits_small_clause);
    out.align(4);
    out.u32(is_small ? exception_table | (count * small_size + 4) << 8
                     : exception_table | fat_section | (count * fat_size + 4) << 8);
    for (const auto& [clause, catch_type] : clauses) {
        const auto kind = static_cast<uint32_t>(clause.kind);
        if (is_small) {
            out.u16(kind);
            out.u16(clause.try_offset);
            out.u8(clause.try_length);
            out.u16(clause.handler_offset);
            out.u8(clause.handler_length);
        } else {
            out.put(
                std::array{kind, clause.try_offset, clause.try_length, clause.handler_offset, clause.handler_length});
        }
        out.u32(clause.type_or_filter);
    }
}

// Returns where it starts.
uint32_t write_new_body(ByteBuffer& out, const WrittenMethod& method) {
    constexpr uint32_t more_sections = 0x8, init_locals = 0x10, header_words = 3 << 12;
    const MethodCode& code = method.code;
    const bool is_tiny =
        code.il.size() < 64 && code.max_stack <= 8 && !method.locals && code.clauses.empty() && !code.zeroes_memory;
    if (!is_tiny) out.align(4);
    const uint32_t start = out.size();
    if (is_tiny) {
        out.u8(tiny_format | code.il.size() << 2);
    } else {
        out.u16(fat_format | header_words | (code.clauses.empty() ? 0 : more_sections) |
                (code.zeroes_memory ? init_locals : 0));
        out.u16(code.max_stack);
        out.u32(code.il.size());
        out.u32(method.locals.value);
    }
    out.append(code.il.span());
    if (!code.clauses.empty()) write_clauses(out, code.clauses);
    return start;
}

uint32_t copy_old_body(ByteBuffer& out, const PeImage& original, uint32_t rva) {
    const Bytes whole = read_il_body(original, rva).whole;
    // Exception sections are found by aligning an address, so a fat body keeps its place within a word.
    if ((whole.read<uint8_t>(0) & fat_format) == fat_format) out.extend((rva - out.size()) % 4);
    const uint32_t start = out.size();
    out.append(whole.span());
    if (start > 4 * original.file().size() + (size_t{1} << 26)) whole.damaged("the method bodies overlap");
    return start;
}

void link_method(WrittenMethod& method, MetadataBuilder& builder, References& references) {
    const MethodDef& def = *method.body->method->def;
    MethodCode& code = method.code;
    constexpr size_t max_locals = 0xFFFE;
    if (code.locals.size() > max_locals) fail("{}: {} has too many locals", def.assembly().path(), full_name(def));
    if (code.guessed_a_local) fail("{}: {} needs a type that is missing", def.assembly().path(), full_name(def));
    method.token = references.definition_token(def);
    for (const OpenToken& open : code.tokens) code.il.patch(open.position, references.token_of(open.referent));
    for (auto& [clause, catch_type] : code.clauses) {
        if (catch_type != nullptr) clause.type_or_filter = references.token_of(catch_type).value;
    }
    if (!code.locals.empty()) {
        method.locals = builder.intern_row(StandAloneSigRow{references.signatures().locals(code.locals)});
    }
}

}  // namespace

std::vector<WrittenMethod> link_methods(std::span<const ir::Body> bodies, MetadataBuilder& builder,
                                        References& references) {
    std::vector<WrittenMethod> methods(bodies.size());
    parallel_for(bodies.size(), [&](size_t at) { methods[at] = {&bodies[at], lower(bodies[at])}; });
    for (const ir::Body& body : bodies) {
        for (const ir::Frame& frame : body.frames) {
            if (frame.method != nullptr) references.learn_from(*frame.method);
        }
    }
    for (WrittenMethod& method : methods) link_method(method, builder, references);
    std::ranges::sort(methods, {}, &WrittenMethod::token);
    return methods;
}

void forbid_inlining(std::span<const MethodDef* const> methods, MetadataBuilder& builder) {
    for (const MethodDef* method : methods) {
        auto row = builder.row<MethodDefRow>(method->token.row());
        row.impl_flags = (row.impl_flags & ~uint32_t{impl_flag::aggressive_inlining}) | impl_flag::no_inlining;
        builder.set_row(method->token.row(), row);
    }
}

void write_method_bodies(const PeImage& original, std::span<const WrittenMethod> methods, MetadataBuilder& builder,
                         ByteBuffer& section, uint32_t section_rva) {
    boost::unordered_flat_map<uint32_t, uint32_t> copies;  // Compilers let methods share a body.
    const uint32_t count = builder.row_count(Table::MethodDef);
    copies.reserve(count);
    auto next_new = methods.begin();
    for (uint32_t number = 1; number <= count; ++number) {
        auto row = builder.row<MethodDefRow>(number);
        if (next_new != methods.end() && next_new->token.row() == number) {
            row.rva = section_rva + write_new_body(section, *next_new++);
        } else if (row.rva != 0) {
            const auto [copy, is_new] = copies.try_emplace(row.rva);
            if (is_new) copy->second = copy_old_body(section, original, row.rva);
            row.rva = section_rva + copy->second;
        }
        builder.set_row(number, row);
    }
    if (next_new != methods.end()) fail("{}: a method was given two bodies", original.file().file());
}

}  // namespace unheap::emit
