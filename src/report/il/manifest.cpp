#include "report/il/declarations.h"
#include "report/il/syntax.h"
#include "types/assembly.h"
#include "types/layout.h"

namespace unheap::il {
namespace {

void write_named_line(const Page& page, std::string_view directive, StringIndex name) {
    append_dotted_name(page.start(directive), page.metadata.string(name));
    page.text += '\n';
}

template <typename Row>
void write_identity(const Page& page, const Row& row, BlobIndex key, bool is_whole_key) {
    if (const Bytes bytes = page.metadata.blob(key); !bytes.empty()) {
        append_bytes(page.start(is_whole_key ? ".publickey = " : ".publickeytoken = "), bytes);
        page.text += '\n';
    }
    append(page.start(), ".ver {}:{}:{}:{}\n", row.major, row.minor, row.build, row.revision);
    if (const std::string_view culture = page.metadata.string(row.culture); !culture.empty()) {
        append_quoted(page.start(".locale "), culture, '"');
        page.text += '\n';
    }
}

void write_implementation(const Page& page, Token implementation) {
    if (!implementation) return;
    const Metadata& metadata = page.metadata;
    if (implementation.table() == Table::AssemblyRef) {
        write_named_line(page, ".assembly extern ", metadata.row<AssemblyRefRow>(implementation.row()).name);
    } else if (implementation.table() == Table::File) {
        write_named_line(page, ".file ", metadata.row<FileRow>(implementation.row()).name);
    } else {
        const auto outer = metadata.row<ExportedTypeRow>(implementation.row());
        append_type_name(page.start(".class extern "), metadata.string(outer.name_space), metadata.string(outer.name));
        page.text += '\n';
    }
}

void write_exports(Page& page) {
    constexpr uint32_t forwarder = 0x200000;
    constexpr uint32_t public_resource = 1;
    const Metadata& metadata = page.metadata;
    for (const uint32_t number : metadata.rows(Table::ExportedType)) {
        const auto row = metadata.row<ExportedTypeRow>(number);
        page.start((row.flags & forwarder) != 0 ? ".class extern forwarder " : ".class extern ");
        append_type_name(page.text, metadata.string(row.name_space), metadata.string(row.name));
        page.text += '\n';
        page.open();
        write_implementation(page, row.implementation);
        page.close();
    }
    for (const uint32_t number : metadata.rows(Table::ManifestResource)) {
        const auto row = metadata.row<ManifestResourceRow>(number);
        write_named_line(page, row.flags == public_resource ? ".mresource public " : ".mresource private ", row.name);
        page.open();
        write_implementation(page, row.implementation);
        page.close();
    }
}

}  // namespace

void write_manifest(Page& page, const Assembly& assembly) {
    constexpr uint32_t has_whole_key = 1;
    const Metadata& metadata = assembly.metadata();
    for (const uint32_t number : metadata.rows(Table::ModuleRef)) {
        write_named_line(page, ".module extern ", metadata.row<ModuleRefRow>(number).name);
    }
    for (const uint32_t number : metadata.rows(Table::AssemblyRef)) {
        const auto row = metadata.row<AssemblyRefRow>(number);
        write_named_line(page, ".assembly extern ", row.name);
        page.open();
        write_identity(page, row, row.public_key_or_token, (row.flags & has_whole_key) != 0);
        page.close();
    }
    for (const uint32_t number : metadata.rows(Table::Assembly)) {
        const auto row = metadata.row<AssemblyRow>(number);
        write_named_line(page, ".assembly ", row.name);
        page.open();
        write_attributes(page, Token(Table::Assembly, number));
        append(page.start(), ".hash algorithm 0x{:08X}\n", row.hash_algorithm);
        write_identity(page, row, row.public_key, true);
        page.close();
    }
    write_exports(page);
    write_named_line(page, ".module ", metadata.row<ModuleRow>(1).name);
    write_attributes(page, Token(Table::Module, 1));
}

void write_field_data(Page& page, const Assembly& assembly) {
    for (const uint32_t number : page.metadata.rows(Table::FieldRva)) {
        const auto row = page.metadata.row<FieldRvaRow>(number);
        const std::optional<uint32_t> size = inline_size(field_of(assembly.field_def(row.field))->type);
        if (!size) {
            page.comment(Style::Yellow, fmt::format("the size of D_{} is not known", row.field));
            continue;
        }
        append(page.start(), ".data D_{} = bytearray ", row.field);
        append_bytes(page.text, assembly.module().image().at(row.rva).slice(0, *size));
        page.text += '\n';
    }
}

}  // namespace unheap::il
