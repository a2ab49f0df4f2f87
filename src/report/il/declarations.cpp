#include "report/il/declarations.h"

#include <optional>

#include "report/il/syntax.h"

namespace unheap::il {
namespace {

// The flags of ECMA-335 II.23.1, in the order in which ILAsm listings give them.
// clang-format off
constexpr FlagWord type_words[] = {
    flag_word(type_flag::interface, "interface"), {7, 0, "private"}, {7, 1, "public"}, {7, 2, "nested public"},
    {7, 3, "nested private"}, {7, 4, "nested family"}, {7, 5, "nested assembly"}, {7, 6, "nested famandassem"},
    {7, 7, "nested famorassem"}, {0x18, 0, "auto"}, {0x18, type_flag::sequential_layout, "sequential"},
    {0x18, type_flag::explicit_layout, "explicit"}, {0x30000, 0, "ansi"}, {0x30000, 0x10000, "unicode"},
    {0x30000, 0x20000, "autochar"}, flag_word(type_flag::abstract, "abstract"), flag_word(type_flag::sealed, "sealed"),
    flag_word(type_flag::import, "import"), flag_word(type_flag::serializable, "serializable"),
    flag_word(0x4000, "windowsruntime"), flag_word(type_flag::special_name, "specialname"),
    flag_word(0x800, "rtspecialname"), flag_word(type_flag::before_field_init, "beforefieldinit")};
constexpr FlagWord access_words[] = {
    {7, 0, "privatescope"}, {7, 1, "private"}, {7, 2, "famandassem"}, {7, 3, "assembly"}, {7, 4, "family"},
    {7, 5, "famorassem"}, {7, 6, "public"}};
constexpr FlagWord field_words[] = {
    flag_word(field_flag::is_static, "static"), flag_word(field_flag::init_only, "initonly"),
    flag_word(field_flag::literal, "literal"), flag_word(0x80, "notserialized"), flag_word(0x200, "specialname"),
    flag_word(0x400, "rtspecialname")};
constexpr FlagWord method_words[] = {
    flag_word(method_flag::hide_by_sig, "hidebysig"), flag_word(method_flag::new_slot, "newslot"),
    flag_word(method_flag::special_name, "specialname"), flag_word(method_flag::runtime_special_name, "rtspecialname"),
    flag_word(method_flag::check_access_on_override, "strict"), flag_word(method_flag::is_static, "static"),
    flag_word(method_flag::abstract, "abstract"), flag_word(method_flag::is_virtual, "virtual"),
    flag_word(method_flag::final, "final"), flag_word(method_flag::require_security_object, "reqsecobj")};
constexpr FlagWord implementation_words[] = {
    {3, 0, "cil"}, {3, 1, "native"}, {3, 2, "optil"}, {3, 3, "runtime"}, {impl_flag::unmanaged, 0, "managed"},
    flag_word(impl_flag::unmanaged, "unmanaged"), flag_word(0x10, "forwardref"), flag_word(0x80, "preservesig"),
    flag_word(impl_flag::internal_call, "internalcall"), flag_word(impl_flag::synchronized, "synchronized"),
    flag_word(impl_flag::no_inlining, "noinlining"), flag_word(impl_flag::no_optimization, "nooptimization"),
    flag_word(impl_flag::aggressive_inlining, "aggressiveinlining"),
    flag_word(impl_flag::aggressive_optimization, "aggressiveoptimization"), flag_word(impl_flag::async, "async")};
constexpr FlagWord import_words[] = {
    flag_word(1, "nomangle"), {6, 2, "ansi"}, {6, 4, "unicode"}, {6, 6, "autochar"}, flag_word(0x40, "lasterr"),
    {0x700, 0x100, "winapi"}, {0x700, 0x200, "cdecl"}, {0x700, 0x300, "stdcall"}, {0x700, 0x400, "thiscall"},
    {0x700, 0x500, "fastcall"}, {0x30, 0x10, "bestfit:on"}, {0x30, 0x20, "bestfit:off"},
    {0x3000, 0x1000, "charmaperror:on"}, {0x3000, 0x2000, "charmaperror:off"}};
constexpr FlagWord parameter_words[] = {
    flag_word(param_flag::in, "[in]"), flag_word(param_flag::out, "[out]"), flag_word(param_flag::optional, "[opt]")};
constexpr FlagWord generic_words[] = {
    flag_word(generic_flag::covariant, "+"), flag_word(generic_flag::contravariant, "-"),
    flag_word(generic_flag::reference_type, "class"), flag_word(generic_flag::value_type, "valuetype"),
    flag_word(generic_flag::allow_byref_like, "byreflike"), flag_word(generic_flag::default_constructor, ".ctor")};
constexpr FlagWord property_words[] = {flag_word(0x200, "specialname"), flag_word(0x400, "rtspecialname")};
constexpr FlagWord accessor_words[] = {
    flag_word(1, ".set"), flag_word(2, ".get"), flag_word(4, ".other"), flag_word(8, ".addon"),
    flag_word(0x10, ".removeon"), flag_word(0x20, ".fire")};

constexpr std::string_view security_actions[] = {
    "", "request", "demand", "assert", "deny", "permitonly", "linkcheck", "inheritcheck", "reqmin", "reqopt",
    "reqrefuse", "prejitgrant", "prejitdeny", "noncasdemand", "noncaslinkdemand", "noncasinheritance"};
// By code (ECMA-335 II.23.4), those that take no arguments.
constexpr std::string_view native_types[] = {
    "", "", "bool", "int8", "unsigned int8", "int16", "unsigned int16", "int32", "unsigned int32", "int64",
    "unsigned int64", "float32", "float64", "", "", "currency", "", "", "", "bstr", "lpstr", "lpwstr", "lptstr", "", "",
    "iunknown", "idispatch", "struct", "interface", "safearray", "", "int", "unsigned int", "", "byvalstr", "ansi bstr",
    "tbstr", "variant bool", "method", "", "as any", "", "[]", "lpstruct", "", "error"};
// clang-format on

template <typename Row>
std::optional<Row> row_for(const Metadata& metadata, Token key) {
    const RowRange rows = metadata.rows_for(Row::table, key);
    return rows.empty() ? std::nullopt : std::optional(metadata.row<Row>(rows.front()));
}

void append_marshalling(const Page& page, Token parent, std::string_view before, std::string_view after) {
    const auto row = row_for<FieldMarshalRow>(page.metadata, parent);
    if (!row) return;
    const Bytes descriptor = page.metadata.blob(row->native_type);
    const size_t code = descriptor.size() == 1 ? descriptor.read<uint8_t>(0) : 0;
    std::string native_type(code < std::size(native_types) ? native_types[code] : "");
    if (native_type.empty()) {
        append_bytes(native_type, descriptor);
        native_type.front() = '{';
        native_type.back() = '}';
    }
    append(page.text, "{}marshal({}){}", before, native_type, after);
}

void append_default_value(const Page& page, Token parent) {
    const auto row = row_for<ConstantRow>(page.metadata, parent);
    if (!row) return;
    page.text += " = ";
    append_constant(page.text, static_cast<ElementType>(row->type & 0xFF), page.metadata.blob(row->value));
}

void append_generic_parameters(const Page& page, Token owner) {
    const RowRange parameters = page.metadata.rows_for(Table::GenericParam, owner);
    for (const uint32_t number : parameters) {
        page.text += number == parameters.front() ? "<" : ", ";
        const auto row = page.metadata.row<GenericParamRow>(number);
        append_flags(page.text, row.flags, generic_words);
        const RowRange constraints =
            page.metadata.rows_for(Table::GenericParamConstraint, Token(Table::GenericParam, number));
        for (const uint32_t constraint : constraints) {
            page.text += constraint == constraints.front() ? "(" : ", ";
            page.text += page.spelling.of(page.metadata.row<GenericParamConstraintRow>(constraint).constraint);
        }
        if (!constraints.empty()) page.text += ") ";
        append_identifier(page.text, page.metadata.string(row.name));
    }
    if (!parameters.empty()) page.text += '>';
}

bool has_attributes(const Page& page, Token parent) {
    return !page.metadata.rows_for(Table::CustomAttribute, parent).empty();
}

void write_generic_attributes(Page& page, Token owner) {
    for (const uint32_t number : page.metadata.rows_for(Table::GenericParam, owner)) {
        const Token parameter(Table::GenericParam, number);
        if (!has_attributes(page, parameter)) continue;
        append(page.start(), ".param type [{}]\n", page.metadata.row<GenericParamRow>(number).number + 1);
        write_attributes(page, parameter);
    }
}

void append_import(const Page& page, Token method) {
    const auto row = row_for<ImplMapRow>(page.metadata, method);
    if (!row) return;
    page.text += "pinvokeimpl(";
    append_quoted(page.text, page.metadata.string(page.metadata.row<ModuleRefRow>(row->import_scope).name), '"');
    page.text += " as ";
    append_quoted(page.text, page.metadata.string(row->import_name), '"');
    page.text += ' ';
    append_flags(page.text, row->flags, import_words);
    page.text.back() = ')';
    page.text += ' ';
}

// The result is position 0. A position without a Param row has no token.
std::vector<Token> parameters_by_position(const Metadata& metadata, Token method, size_t count) {
    std::vector<Token> tokens(count + 1);
    for (const uint32_t number : metadata.owned_rows(method, Table::Param)) {
        const uint32_t position = metadata.row<ParamRow>(number).sequence;
        if (position <= count) tokens[position] = Token(Table::Param, number);
    }
    return tokens;
}

// Returns its name.
std::string_view append_parameter(const Page& page, ByteReader& signature, Token parameter) {
    const ParamRow row = parameter ? page.metadata.row<ParamRow>(parameter.row()) : ParamRow{};
    append_flags(page.text, row.flags, parameter_words);
    page.spelling.append_type(page.text, signature);
    if (!parameter) return {};
    append_marshalling(page, parameter, " ", "");
    return page.metadata.string(row.name);
}

void write_parameter_details(Page& page, std::span<const Token> parameters) {
    constexpr uint32_t has_default = 0x1000;
    for (size_t position = 0; position < parameters.size(); ++position) {
        const Token parameter = parameters[position];
        if (!parameter) continue;
        if ((page.metadata.row<ParamRow>(parameter.row()).flags & has_default) == 0 &&
            !has_attributes(page, parameter)) {
            continue;
        }
        append(page.start(), ".param [{}]", position);
        append_default_value(page, parameter);
        page.text += '\n';
        write_attributes(page, parameter);
    }
}

void write_accessors(Page& page, Token owner) {
    page.text += '\n';
    page.open();
    write_attributes(page, owner);
    for (const uint32_t number : page.metadata.rows_for(Table::MethodSemantics, owner)) {
        const auto row = page.metadata.row<MethodSemanticsRow>(number);
        append_flags(page.start(), row.semantics, accessor_words);
        (page.text += page.spelling.of(Token(Table::MethodDef, row.method))) += '\n';
    }
    page.close();
}

void write_property(Page& page, uint32_t number) {
    const auto row = page.metadata.row<PropertyRow>(number);
    append_flags(page.start(".property "), row.flags, property_words);
    std::string name;
    append_identifier(name, page.metadata.string(row.name));
    ByteReader signature(page.metadata.blob(row.signature));
    page.spelling.append_method(page.text, signature, name);
    append_default_value(page, Token(Table::Property, number));
    write_accessors(page, Token(Table::Property, number));
}

void write_event(Page& page, uint32_t number) {
    const auto row = page.metadata.row<EventRow>(number);
    append_flags(page.start(".event "), row.flags, property_words);
    if (row.type) (page.text += page.spelling.of(row.type)) += ' ';
    append_identifier(page.text, page.metadata.string(row.name));
    write_accessors(page, Token(Table::Event, number));
}

}  // namespace

void write_attributes(Page& page, Token parent) {
    for (const uint32_t number : page.metadata.rows_for(Table::CustomAttribute, parent)) {
        const auto row = page.metadata.row<CustomAttributeRow>(number);
        (page.start(".custom ") += page.spelling.of(row.constructor)) += " = ";
        append_bytes(page.text, page.metadata.blob(row.value));
        page.text += '\n';
    }
    const Table table = parent.table();
    if (table != Table::TypeDef && table != Table::MethodDef && table != Table::Assembly) return;
    for (const uint32_t number : page.metadata.rows_for(Table::DeclSecurity, parent)) {
        const auto row = page.metadata.row<DeclSecurityRow>(number);
        if (row.action >= std::size(security_actions)) page.metadata.damaged("a security action is unknown");
        append(page.start(), ".permissionset {} = ", security_actions[row.action]);
        append_bytes(page.text, page.metadata.blob(row.permission_set));
        page.text += '\n';
    }
}

void open_type(Page& page, uint32_t row) {
    const Metadata& metadata = page.metadata;
    const Token token(Table::TypeDef, row);
    const auto type = metadata.row<TypeDefRow>(row);
    append_flags(page.start(".class "), type.flags, type_words);
    std::string name;
    append_type_name(name, metadata.string(type.name_space), metadata.string(type.name));
    page.style.paint(page.text, Style::Bold, name);
    append_generic_parameters(page, token);
    page.text += '\n';
    if (type.extends) (page.start("  extends ") += page.spelling.of(type.extends)) += '\n';
    const RowRange interfaces = metadata.rows_for(Table::InterfaceImpl, token);
    for (const uint32_t number : interfaces) {
        number == interfaces.front() ? page.start("  implements ") : page.text += ", ";
        page.text += page.spelling.of(metadata.row<InterfaceImplRow>(number).interface);
    }
    if (!interfaces.empty()) page.text += '\n';
    page.open();
    if (const auto layout = row_for<ClassLayoutRow>(metadata, token)) {
        append(page.start(), ".pack {}\n", layout->packing_size);
        append(page.start(), ".size {}\n", layout->class_size);
    }
    write_attributes(page, token);
    write_generic_attributes(page, token);
}

void write_fields(Page& page, uint32_t type_row) {
    for (const uint32_t number : page.metadata.owned_rows(Token(Table::TypeDef, type_row), Table::Field)) {
        const Token token(Table::Field, number);
        const auto field = page.metadata.row<FieldRow>(number);
        page.start(".field ");
        if (const auto layout = row_for<FieldLayoutRow>(page.metadata, token))
            append(page.text, "[{}] ", layout->offset);
        append_flags(page.text, field.flags, access_words);
        append_flags(page.text, field.flags, field_words);
        append_marshalling(page, token, "", " ");
        ByteReader signature(page.metadata.blob(field.signature), 1);
        page.spelling.append_type(page.text, signature);
        append_identifier(page.text += ' ', page.metadata.string(field.name));
        if ((field.flags & field_flag::has_rva) != 0) append(page.text, " at D_{}", number);
        append_default_value(page, token);
        page.text += '\n';
        write_attributes(page, token);
    }
}

void write_properties_and_events(Page& page, uint32_t type_row) {
    const Metadata& metadata = page.metadata;
    const Token type(Table::TypeDef, type_row);
    for (const uint32_t map : metadata.rows_for(Table::PropertyMap, type)) {
        page.text += '\n';
        for (const uint32_t row : metadata.owned_rows(Token(Table::PropertyMap, map), Table::Property)) {
            write_property(page, row);
        }
    }
    for (const uint32_t map : metadata.rows_for(Table::EventMap, type)) {
        page.text += '\n';
        for (const uint32_t row : metadata.owned_rows(Token(Table::EventMap, map), Table::Event))
            write_event(page, row);
    }
}

std::vector<std::string_view> open_method(Page& page, uint32_t row) {
    const Token token(Table::MethodDef, row);
    const auto method = page.metadata.row<MethodDefRow>(row);
    std::string& text = page.start(".method ");
    append_flags(text, method.flags, access_words);
    append_flags(text, method.flags, method_words);
    if ((method.flags & method_flag::pinvoke) != 0) append_import(page, token);

    ByteReader signature(page.metadata.blob(method.signature));
    const SignatureHead head = append_signature_head(text, signature);
    if (head.parameter_count > signature.remaining()) page.metadata.damaged("a signature is cut off");
    const std::vector<Token> parameters = parameters_by_position(page.metadata, token, head.parameter_count);
    append_parameter(page, signature, parameters[0]);
    std::string name;
    append_method_name(name, page.metadata.string(method.name));
    page.style.paint(text += ' ', Style::Bold, name);
    if (head.generic_count != 0) append_generic_parameters(page, token);

    std::vector<std::string_view> arguments;
    if ((method.flags & method_flag::is_static) == 0) arguments.emplace_back("this");
    text += '(';
    for (size_t position = 1; position < parameters.size(); ++position) {
        if (position != 1) text += ", ";
        arguments.push_back(append_parameter(page, signature, parameters[position]));
        if (!arguments.back().empty()) append_identifier(text += ' ', arguments.back());
    }
    text += ") ";
    append_flags(text, method.impl_flags, implementation_words);
    text.back() = '\n';

    page.open();
    write_attributes(page, token);
    if (head.generic_count != 0) write_generic_attributes(page, token);
    write_parameter_details(page, parameters);
    return arguments;
}

}  // namespace unheap::il
