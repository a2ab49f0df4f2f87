#include "support/text_file.h"

#include <utf8/unchecked.h>

#include <iterator>

#include "support/mapped_file.h"

namespace unheap {

std::string read_text_file(const std::string& path) {
    const std::unique_ptr<MappedFile> file = MappedFile::open(path);
    const Bytes bytes = file->bytes();
    const std::string_view text = bytes.text();
    const bool big_endian = text.starts_with("\xFE\xFF");
    if (!big_endian && !text.starts_with("\xFF\xFE"))
        return std::string(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));

    // The zero at the end keeps a lone surrogate from leading past it.
    std::u16string units(text.size() / 2, u'\0');
    for (size_t at = 1; at < units.size(); ++at) {
        const auto unit = bytes.read<char16_t>(2 * at);
        units[at - 1] = big_endian ? static_cast<char16_t>(unit << 8 | unit >> 8) : unit;
    }
    std::string converted;
    utf8::unchecked::utf16to8(units.begin(), units.end(), std::back_inserter(converted));
    if (converted.ends_with('\0')) converted.pop_back();
    return converted;
}

}  // namespace unheap
