#include "metadata/type_documents.h"

#include "support/error.h"

namespace unheap {

uint32_t document_of_type(const Pdb& pdb, Token type) {
    // 932E74BC-DBA9-4478-8D46-0F32A7BAB3D3
    constexpr Guid type_definition_documents = {0xBC, 0x74, 0x2E, 0x93, 0xA9, 0xDB, 0x78, 0x44,
                                                0x8D, 0x46, 0x0F, 0x32, 0xA7, 0xBA, 0xB3, 0xD3};
    const Metadata& metadata = pdb.metadata();
    try {
        for (const uint32_t number : metadata.rows_for(Table::CustomDebugInformation, type)) {
            const auto row = metadata.row<CustomDebugInformationRow>(number);
            if (metadata.guid(row.kind) != type_definition_documents) continue;
            const uint32_t document = ByteReader(metadata.blob(row.value)).compressed();
            return document <= metadata.row_count(Table::Document) ? document : 0;
        }
        return 0;
    } catch (const Error&) {
        return 0;
    }
}

}  // namespace unheap
