// The declarations of ILAsm, each written from its row.
#pragma once

#include "report/il/page.h"

namespace unheap {
class Assembly;
}

namespace unheap::il {

// References, the assembly and module themselves, forwarded types and resources.
void write_manifest(Page& page, const Assembly& assembly);

// `.class`, its opening brace, and its layout and attributes.
void open_type(Page& page, uint32_t row);
void write_fields(Page& page, uint32_t type_row);
void write_properties_and_events(Page& page, uint32_t type_row);
// `.method`, its opening brace, and its attributes and defaults. Returns the names of the arguments, `this` included.
std::vector<std::string_view> open_method(Page& page, uint32_t row);
// The initial bytes of the fields that have them.
void write_field_data(Page& page, const Assembly& assembly);

// `.custom` and `.permissionset`.
void write_attributes(Page& page, Token parent);

}  // namespace unheap::il
