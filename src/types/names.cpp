#include "types/names.h"

#include "support/error.h"
#include "types/universe.h"

namespace unheap {
namespace {

constexpr size_t max_full_name_length = size_t{1} << 20;

void append_definition_name(std::string& text, const TypeDef& def) {
    if (def.enclosing != nullptr) {
        append_definition_name(text, *def.enclosing);
        text += '+';
    }
    if (!def.name_space.empty()) text.append(def.name_space).push_back('.');
    text += def.name;
}

void append_variable_name(std::string& text, const Type* variable, const MethodDef* context) {
    const bool of_type = variable->kind == TypeKind::TypeVariable;
    std::span<const GenericParameter> parameters;
    if (context != nullptr) parameters = of_type ? generic_parameters(*context->owner) : generic_parameters(*context);
    if (variable->index < parameters.size() && !parameters[variable->index].name.empty()) {
        text += parameters[variable->index].name;
    } else {
        text.append(of_type ? "!" : "!!").append(std::to_string(variable->index));
    }
}

void append_name_list(std::string& text, TypeList types, const MethodDef* context) {
    const size_t start = text.size();
    for (size_t position = 0; position < types.size(); ++position) {
        if (position != 0) text += ',';
        append_full_name(text, types[position], context);
        if (text.size() - start > max_full_name_length) {
            const Assembly& blamed = context != nullptr ? context->assembly() : *types[0]->universe->inputs().front();
            fail("{}: a type's name is longer than the limit of 1 MiB", blamed.path());
        }
    }
}

}  // namespace

void append_full_name(std::string& text, const Type* type, const MethodDef* context) {
    if (type->def != nullptr) append_definition_name(text, *type->def);
    if (type->element != nullptr) append_full_name(text, type->element, context);
    switch (type->kind) {
        case TypeKind::Named: break;
        case TypeKind::Instance:
            text += '<';
            append_name_list(text, type->arguments, context);
            text += '>';
            break;
        case TypeKind::Vector: text += "[]"; break;
        case TypeKind::Array: text.append(type->index == 1 ? "[*" : "[").append(type->index - 1U, ',') += ']'; break;
        case TypeKind::ByRef: text += '&'; break;
        case TypeKind::Pointer: text += '*'; break;
        case TypeKind::FunctionPointer:
            text += "*(";
            append_name_list(text, type->arguments, context);
            text += ')';
            break;
        case TypeKind::TypeVariable:
        case TypeKind::MethodVariable: append_variable_name(text, type, context); break;
    }
}

std::string full_name(const TypeDef& def) { return full_name(&def.bare); }

std::string full_name(const Type* type, const MethodDef* context) {
    std::string text;
    append_full_name(text, type, context);
    return text;
}

std::string full_name(const MethodDef& def) { return full_name(*def.owner).append("::").append(def.name); }

std::string full_name(const FieldDef& def) { return full_name(*def.owner).append("::").append(def.name); }

}  // namespace unheap
