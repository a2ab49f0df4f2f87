#include "support/text_file.h"

#include <rapidjson/encodedstream.h>
#include <utf8/unchecked.h>

#include <iterator>

#include "support/mapped_file.h"

namespace unheap {

std::string read_text_file(const std::string& path) {
    const std::unique_ptr<MappedFile> file = MappedFile::open(path);
    const std::string_view text = file->bytes().text();
    rapidjson::MemoryStream bytes(text.data(), text.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(bytes);
    if (input.GetType() == rapidjson::kUTF8) return std::string(text.substr(input.HasBOM() ? 3 : 0));
    std::string converted;
    for (unsigned code = 0; bytes.Tell() < text.size() || input.Peek() != 0;) {
        if (rapidjson::AutoUTF<unsigned>::Decode(input, &code))
            utf8::unchecked::append(code, std::back_inserter(converted));
    }
    return converted;
}

}  // namespace unheap
