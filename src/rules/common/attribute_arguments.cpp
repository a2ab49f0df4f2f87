#include "rules/common/attribute_arguments.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "support/folders.h"

namespace unheap {

std::vector<CustomAttributeRow> attributes_named(const Metadata& metadata, bool (*wanted)(TypeName)) {
    constexpr size_t constructor_column = 1;
    std::vector<CustomAttributeRow> found;
    boost::unordered_flat_map<uint32_t, bool> wanted_constructors;
    for (const uint32_t number : metadata.rows(Table::CustomAttribute)) {
        const auto [known, added] =
            wanted_constructors.try_emplace(metadata.raw_cell(Table::CustomAttribute, number, constructor_column));
        if (added) known->second = wanted(attribute_name(metadata, metadata.row<CustomAttributeRow>(number)));
        if (known->second) found.push_back(metadata.row<CustomAttributeRow>(number));
    }
    return found;
}

AttributeArguments::AttributeArguments(const Assembly& assembly, const CustomAttributeRow& attribute) {
    constexpr size_t prolog_size = 2;
    ByteReader reader(assembly.metadata().blob(attribute.value), prolog_size);
    if (reader.at_end()) return;
    const Method& constructor = *assembly.method(attribute.constructor);
    for (const Type* parameter : signature_of(constructor).parameters) {
        const auto position = static_cast<uint32_t>(positional_count_ + 1);
        const std::string_view name = constructor.def->missing ? "" : parameter_name(*constructor.def, position);
        if (!read(reader, name, parameter->primitive)) return;
        ++positional_count_;
    }
    for (auto named = reader.read<uint16_t>(); named > 0; --named) {
        reader.skip(1);  // Field or property.
        const auto type = reader.read<ElementType>();
        if (type > ElementType::String || !read(reader, read_attribute_string(reader), type)) return;
    }
}

bool AttributeArguments::read(ByteReader& reader, std::string_view name, ElementType type) {
    Argument argument{lower_case(name)};
    switch (type) {
        case ElementType::String: argument.text = read_attribute_string(reader); break;
        case ElementType::Boolean: argument.number = reader.read<uint8_t>(); break;
        case ElementType::I4: argument.number = reader.read<int32_t>(); break;
        case ElementType::U4: argument.number = reader.read<uint32_t>(); break;
        case ElementType::I8:
        case ElementType::U8: argument.number = reader.read<int64_t>(); break;
        default: return false;
    }
    arguments_.push_back(std::move(argument));
    return true;
}

const AttributeArguments::Argument* AttributeArguments::find(std::string_view name, size_t position) const {
    const auto found = std::ranges::find(arguments_, lower_case(name), &Argument::name);
    if (found != arguments_.end()) return &*found;
    return position < positional_count_ ? &arguments_[position] : nullptr;
}

std::string_view AttributeArguments::text(std::string_view name, size_t position) const {
    const Argument* argument = find(name, position);
    return argument != nullptr ? argument->text : std::string_view();
}

std::optional<int64_t> AttributeArguments::number(std::string_view name, size_t position) const {
    const Argument* argument = find(name, position);
    return argument != nullptr ? argument->number : std::nullopt;
}

}  // namespace unheap
