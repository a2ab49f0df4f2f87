#include "support/text_file.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>

#include "support/mapped_file.h"

namespace unheap {

std::string read_text_file(const std::string& path) {
    const std::unique_ptr<MappedFile> file = MappedFile::open(path);
    const std::string_view text = file->bytes().text();
    rapidjson::MemoryStream bytes(text.data(), text.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(bytes);
    if (input.GetType() == rapidjson::kUTF8) return std::string(text.substr(input.HasBOM() ? 3 : 0));
    rapidjson::StringBuffer converted;
    while (bytes.Tell() < text.size() || input.Peek() != 0) {
        rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, converted);
    }
    return {converted.GetString(), converted.GetSize()};
}

}  // namespace unheap
