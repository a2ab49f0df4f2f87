#include "metadata/attributes.h"

#include "metadata/flags.h"

namespace unheap {

TypeName name_of_type(const Metadata& metadata, Token type) {
    if (type && type.table() == Table::TypeSpec) {
        ByteReader reader(metadata.blob(metadata.row<TypeSpecRow>(type.row()).signature));
        if (reader.read<ElementType>() != ElementType::GenericInst) return {};
        reader.skip(1);
        type = decode_index(CodedIndex::TypeDefOrRef, reader.compressed());
    }
    if (!type || (type.table() != Table::TypeDef && type.table() != Table::TypeRef)) return {};
    // Both tables keep the name and the namespace in the same columns.
    const auto text = [&](size_t column) {
        return metadata.string(StringIndex{metadata.raw_cell(type.table(), type.row(), column)});
    };
    return {text(2), text(1)};
}

TypeName attribute_name(const Metadata& metadata, const CustomAttributeRow& attribute) {
    const Token constructor = attribute.constructor;
    if (constructor.table() == Table::MemberRef) {
        return name_of_type(metadata, metadata.row<MemberRefRow>(constructor.row()).parent);
    }
    if (constructor.table() != Table::MethodDef) metadata.damaged("an attribute has no constructor");
    return name_of_type(metadata, {Table::TypeDef, metadata.owner_of(constructor, Table::TypeDef)});
}

std::optional<ByteReader> find_attribute(const Metadata& metadata, Token parent, TypeName name) {
    constexpr size_t prolog_size = 2;
    for (const uint32_t row : metadata.rows_for(Table::CustomAttribute, parent)) {
        const auto attribute = metadata.row<CustomAttributeRow>(row);
        if (attribute_name(metadata, attribute) == name) return ByteReader(metadata.blob(attribute.value), prolog_size);
    }
    return std::nullopt;
}

std::string_view read_attribute_string(ByteReader& arguments) {
    constexpr uint8_t null_string = 0xFF;
    if (arguments.peek() != null_string) return arguments.take(arguments.compressed()).text();
    arguments.skip(1);
    return {};
}

}  // namespace unheap
