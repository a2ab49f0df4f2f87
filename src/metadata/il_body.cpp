#include "metadata/il_body.h"

namespace unheap {
namespace {

template <typename Offset, typename Length>
ExceptionClause read_clause(ByteReader& reader) {
    const auto kind = reader.read<Offset>() & 7U;
    if (kind > 4 || kind == 3) reader.bytes().damaged("an exception clause is of no known kind");
    return {static_cast<ExceptionClause::Kind>(kind),
            reader.read<Offset>(),
            reader.read<Length>(),
            reader.read<Offset>(),
            reader.read<Length>(),
            reader.read<uint32_t>()};
}

// ECMA-335 II.25.4.5. Returns whether another section follows.
bool read_section(ByteReader& reader, std::vector<ExceptionClause>& clauses) {
    constexpr uint32_t holds_clauses = 0x1, fat = 0x40, more_sections = 0x80;
    const auto header = reader.read<uint32_t>();
    const bool is_fat = (header & fat) != 0;
    const uint32_t size = is_fat ? header >> 8 : (header >> 8) & 0xFF;
    if ((header & holds_clauses) == 0) {
        reader.take(size < 4 ? 0 : size - 4);
    } else {
        // Some compilers leave the header out of the size; the runtime divides without subtracting it.
        for (uint32_t count = size / (is_fat ? 24 : 12); count > 0; --count) {
            clauses.push_back(is_fat ? read_clause<uint32_t, uint32_t>(reader)
                                     : read_clause<uint16_t, uint8_t>(reader));
        }
    }
    return (header & more_sections) != 0;
}

}  // namespace

IlBody read_il_body(const PeImage& image, uint32_t rva) {
    constexpr uint16_t format_mask = 0x3, tiny = 0x2, fat = 0x3, has_sections = 0x8, init_locals = 0x10;
    ByteReader reader(image.at(rva));
    IlBody body;
    if ((reader.peek() & format_mask) == tiny) {
        body.code = reader.take(reader.read<uint8_t>() >> 2);
    } else {
        const auto flags = reader.read<uint16_t>();
        const size_t header_size = size_t{4} * (flags >> 12);
        if ((flags & format_mask) != fat || header_size < 12) image.file().damaged("a method's header is invalid");
        body.max_stack = reader.read<uint16_t>();
        const auto code_size = reader.read<uint32_t>();
        body.locals = Token(reader.read<uint32_t>());
        body.init_locals = (flags & init_locals) != 0;
        reader.skip(header_size - 12);
        body.code = reader.take(code_size);
        for (bool more = (flags & has_sections) != 0; more; more = read_section(reader, body.clauses)) {
            reader.skip((0 - (rva + reader.position())) & 3);
        }
    }
    body.whole = reader.bytes().slice(0, reader.position());
    return body;
}

InvalidIl::InvalidIl(std::string_view file, uint32_t at, std::string_view why)
    : Error(fmt::format("{}: invalid IL at IL_{:04x}: {}", file, at, why)), offset(at), cause(why) {}

int64_t IlReader::skip_switch() {
    const auto count = take<uint32_t>();
    if (count > (code_.size() - offset_) / 4) invalid(offset_ - 5, "a switch's table is cut off");
    offset_ += 4 * count;
    return count;
}

void IlReader::invalid(uint32_t at, std::string_view cause) const { throw InvalidIl(code_.file(), at, cause); }

}  // namespace unheap
