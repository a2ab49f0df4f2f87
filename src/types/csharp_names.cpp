#include "types/csharp_names.h"

#include <algorithm>

#include "types/assembly.h"

namespace unheap {
namespace {

// clang-format off
constexpr std::pair<std::string_view, std::string_view> csharp_operators[] = {
    {"op_Addition", "+"}, {"op_Subtraction", "-"}, {"op_Multiply", "*"}, {"op_Division", "/"}, {"op_Modulus", "%"},
    {"op_UnaryPlus", "+"}, {"op_UnaryNegation", "-"}, {"op_Increment", "++"}, {"op_Decrement", "--"},
    {"op_Equality", "=="}, {"op_Inequality", "!="}, {"op_LessThan", "<"}, {"op_GreaterThan", ">"},
    {"op_LessThanOrEqual", "<="}, {"op_GreaterThanOrEqual", ">="}, {"op_BitwiseAnd", "&"}, {"op_BitwiseOr", "|"},
    {"op_ExclusiveOr", "^"}, {"op_OnesComplement", "~"}, {"op_LogicalNot", "!"}, {"op_LeftShift", "<<"},
    {"op_RightShift", ">>"}, {"op_UnsignedRightShift", ">>>"}, {"op_True", "true"}, {"op_False", "false"},
};
// clang-format on

// A ValueTuple keeps its eighth and later items in another tuple.
constexpr size_t tuple_rest_position = 7;
// Generic arguments can double a name with each level. Those that start past this length are left out.
constexpr size_t max_csharp_name_length = 4096;

bool is_value_tuple(const Type* type) {
    return type->kind == TypeKind::Instance && type->def->name_space == "System" &&
           type->def->name.starts_with("ValueTuple`");
}

std::string_view without_arity(std::string_view name) {
    const size_t mark = name.rfind('`');
    const bool is_arity = mark != std::string_view::npos && mark + 1 < name.size() &&
                          name.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
    return is_arity ? name.substr(0, mark) : name;
}

class CSharpNameWriter {
public:
    explicit CSharpNameWriter(const NameStyle& style) : style_(style) {
        if (style_.type == nullptr && style_.method != nullptr) style_.type = style_.method->owner;
    }

    std::string text;

    void type(const Type* type) {
        switch (type->kind) {
            case TypeKind::Named:
            case TypeKind::Instance: named(type); break;
            case TypeKind::Vector:
            case TypeKind::Array: array(type); break;
            case TypeKind::ByRef:
                text += "ref ";
                this->type(type->element);
                break;
            case TypeKind::Pointer:
                this->type(type->element);
                text += '*';
                break;
            case TypeKind::FunctionPointer: function_pointer(type); break;
            case TypeKind::TypeVariable:
            case TypeKind::MethodVariable: variable(type); break;
        }
    }

    // Without `arguments`, a generic type reads as typeof(Dictionary<,>) does.
    void definition(const TypeDef& def, TypeList arguments) {
        std::vector<const TypeDef*> nesting;
        for (const TypeDef* level = &def; level != nullptr; level = level->enclosing) nesting.push_back(level);
        if (style_.namespaces && !nesting.back()->name_space.empty()) text.append(nesting.back()->name_space) += '.';
        size_t used = 0;
        for (auto level = nesting.rbegin(); level != nesting.rend(); ++level) {
            if (level != nesting.rbegin()) text += '.';
            text += without_arity((*level)->name);
            size_t count = *level == &def && !arguments.empty() ? arguments.size() : (*level)->generic_count;
            if (!arguments.empty()) count = std::min(count, arguments.size());
            if (count <= used) continue;
            if (arguments.empty()) {
                text.append("<").append(count - used - 1, ',') += '>';
            } else {
                list('<', arguments.subspan(used, count - used), '>');
            }
            used = count;
        }
    }

    void method(const Method& method) {
        if (method.def->is_constructor()) text += "new ";
        if (method.def->is_static_constructor()) text += "static ";
        if (method.owner->def != nullptr && csharp_keyword(method.owner).empty()) {
            definition(*method.owner->def, method.owner->arguments);
        } else {
            type(method.owner);
        }
        if (method.def->is_constructor() || method.def->is_static_constructor()) return;
        text += '.';
        member_name(method);
        if (!method.arguments.empty()) list('<', method.arguments, '>');
    }

private:
    void list(char open, TypeList types, char close) {
        text += open;
        for (size_t index = 0; index < types.size(); ++index) {
            if (index != 0) text += ", ";
            if (text.size() > max_csharp_name_length) {
                text += "...";
                break;
            }
            type(types[index]);
        }
        text += close;
    }

    void named(const Type* named) {
        if (const std::string_view keyword = csharp_keyword(named); !keyword.empty()) {
            text += keyword;
        } else if (const Type* argument = nullable_argument(named)) {
            type(argument);
            text += '?';
        } else if (!tuple(named)) {
            definition(*named->def, named->arguments);
        }
    }

    bool tuple(const Type* tuple) {
        if (!is_value_tuple(tuple) || tuple->arguments.size() < 2) return false;
        std::vector<const Type*> items;
        for (; tuple->arguments.size() > tuple_rest_position; tuple = tuple->arguments.back()) {
            if (!is_value_tuple(tuple->arguments.back())) return false;
            items.insert(items.end(), tuple->arguments.begin(), tuple->arguments.end() - 1);
        }
        items.insert(items.end(), tuple->arguments.begin(), tuple->arguments.end());
        list('(', items, ')');
        return true;
    }

    // C# writes the outermost array's brackets first.
    void array(const Type* array) {
        std::string brackets;
        for (; array->is_array(); array = array->element) {
            brackets += '[';
            if (array->kind == TypeKind::Array)
                brackets += array->index > 1 ? std::string(array->index - 1U, ',') : "*";
            brackets += ']';
        }
        type(array);
        text += brackets;
    }

    void function_pointer(const Type* pointer) {
        text += (pointer->index & signature_flag::kind_mask) == 0 ? "delegate*" : "delegate* unmanaged";
        std::vector<const Type*> types(pointer->arguments.begin(), pointer->arguments.end());
        types.push_back(pointer->element);
        list('<', types, '>');
    }

    void variable(const Type* variable) {
        const bool of_method = variable->kind == TypeKind::MethodVariable;
        std::span<const GenericParameter> parameters;
        if (of_method && style_.method != nullptr) parameters = generic_parameters(*style_.method);
        if (!of_method && style_.type != nullptr) parameters = generic_parameters(*style_.type);
        if (variable->index < parameters.size() && !parameters[variable->index].name.empty()) {
            text += parameters[variable->index].name;
        } else {
            text += (of_method ? 'M' : 'T') + std::to_string(variable->index);
        }
    }

    void member_name(const Method& method) {
        std::string_view name = method.def->name;
        if ((method.def->flags & method_flag::special_name) == 0) {
            text += name;
            return;
        }
        // An explicit implementation starts with its interface's name.
        const size_t start = name.rfind('.') + 1;
        text += name.substr(0, start);
        name.remove_prefix(start);
        const std::string_view prefix = name.substr(0, name.find('_'));
        const auto* symbol = std::ranges::find(csharp_operators, name, [](const auto& entry) { return entry.first; });
        if (prefix != name && (prefix == "get" || prefix == "set" || prefix == "add" || prefix == "remove")) {
            text.append(name.substr(prefix.size() + 1)).append(".").append(prefix);
        } else if (symbol != std::end(csharp_operators)) {
            text.append("operator ").append(symbol->second);
        } else if (name == "op_Implicit" || name == "op_Explicit") {
            text += name == "op_Implicit" ? "implicit operator " : "explicit operator ";
            type(signature_of(method).result);
        } else {
            text += name;
        }
    }

    NameStyle style_;
};

std::string_view byref_parameter_keyword(const MethodDef& def, uint32_t position) {
    const Token token = def.token ? parameter_token(def, position) : Token();
    const uint32_t flags = token ? def.assembly().metadata().row<ParamRow>(token.row()).flags : 0;
    switch (flags & (param_flag::in | param_flag::out)) {
        case param_flag::in: return "in ";
        case param_flag::out: return "out ";
        default: return "ref ";
    }
}

}  // namespace

std::string_view csharp_keyword(const Type* type) {
    switch (type->primitive) {
        case ElementType::Void: return "void";
        case ElementType::Boolean: return "bool";
        case ElementType::Char: return "char";
        case ElementType::I1: return "sbyte";
        case ElementType::U1: return "byte";
        case ElementType::I2: return "short";
        case ElementType::U2: return "ushort";
        case ElementType::I4: return "int";
        case ElementType::U4: return "uint";
        case ElementType::I8: return "long";
        case ElementType::U8: return "ulong";
        case ElementType::R4: return "float";
        case ElementType::R8: return "double";
        case ElementType::I: return "nint";
        case ElementType::U: return "nuint";
        case ElementType::String: return "string";
        case ElementType::Object: return "object";
        default: return type->is("System", "Decimal") ? "decimal" : "";
    }
}

std::string csharp_name(const Type* type, const NameStyle& style) {
    CSharpNameWriter writer(style);
    writer.type(type);
    return std::move(writer.text);
}

std::string csharp_name(const TypeDef& def, bool namespaces) {
    CSharpNameWriter writer({.type = &def, .namespaces = namespaces});
    writer.definition(def, def.self != nullptr ? def.self->arguments : TypeList());
    return std::move(writer.text);
}

std::string csharp_name(const Method& method, const NameStyle& style) {
    CSharpNameWriter writer(style);
    writer.method(method);
    return std::move(writer.text);
}

std::string csharp_name(const MethodDef& def, bool namespaces) {
    return csharp_name(def.self, {.method = &def, .namespaces = namespaces});
}

std::string csharp_signature(const MethodDef& def, bool namespaces) {
    std::string text = csharp_name(def, namespaces) + '(';
    uint32_t position = 0;
    for (const Type* parameter : signature_of(def.self).parameters) {
        if (position++ != 0) text += ", ";
        const bool by_reference = parameter->kind == TypeKind::ByRef;
        if (by_reference) text += byref_parameter_keyword(def, position);
        text += csharp_name(by_reference ? parameter->element : parameter, {.method = &def});
    }
    return text + ')';
}

std::string_view csharp_field_name(const FieldDef& def) {
    if (!def.name.starts_with('<')) return def.name;
    for (const std::string_view suffix : {">k__BackingField", ">i__Field", ">P"}) {
        if (def.name.ends_with(suffix)) return def.name.substr(1, def.name.size() - suffix.size() - 1);
    }
    return def.name;
}

std::string csharp_name(const FieldDef& def, bool namespaces) {
    return csharp_name(*def.owner, namespaces).append(".").append(csharp_field_name(def));
}

}  // namespace unheap
