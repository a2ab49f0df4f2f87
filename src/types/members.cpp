#include "types/members.h"

#include <boost/container/small_vector.hpp>

#include "support/error.h"
#include "types/definitions.h"
#include "types/signature_reader.h"
#include "types/universe_tables.h"

namespace unheap {

const Field* instantiate(const FieldDef& def, const Type* owner) {
    const Field* declared = field_of(def);
    if (owner == declared->owner) return declared;
    Universe& universe = *owner->universe;
    return universe.tables().fields.get({&def, owner}, [&] {
        return universe.arena().make<Field>(&def, owner, substitute(declared->type, {owner->arguments}));
    });
}

const Method* instantiate(const MethodDef& def, const Type* owner, TypeList arguments) {
    if (arguments.empty()) arguments = def.self.arguments;
    if (owner == def.self.owner && std::ranges::equal(arguments, def.self.arguments)) return &def.self;
    Universe& universe = *owner->universe;
    if (const auto known = universe.tables().methods.find({&def, owner, arguments})) return *known;
    arguments = universe.arena().copy(arguments);
    return universe.tables().methods.offer({&def, owner, arguments},
                                           universe.arena().make<Method>(&def, owner, arguments));
}

const Field* substitute(const Field* field, const Substitution& substitution) {
    return field->owner->open ? instantiate(*field->def, substitute(field->owner, substitution)) : field;
}

const Method* substitute(const Method* method, const Substitution& substitution) {
    if (!method->owner->open && std::ranges::none_of(method->arguments, &Type::open)) return method;
    const Type* owner = substitute(method->owner, substitution);
    if (owner->is_array()) return array_method(owner, method->def->name, signature_of(*method).parameters.size());
    boost::container::small_vector<const Type*, 8> arguments;
    for (const Type* argument : method->arguments) arguments.push_back(substitute(argument, substitution));
    return instantiate(*method->def, owner, {arguments.data(), arguments.size()});
}

const Signature* compute_signature(const Method& method) {
    const MethodDef& def = *method.def;
    Arena& arena = method.owner->universe->arena();
    if (&method == &def.self) {
        const Metadata& metadata = def.assembly().metadata();
        SignatureReader reader(def.assembly(), metadata.row<MethodDefRow>(def.token.row()).signature);
        return arena.make<Signature>(reader.method_signature());
    }
    return substitute(signature_of(def.self), method.substitution());
}

const Signature* substitute(const Signature& declared, const Substitution& substitution) {
    if (!declared.result->open && std::ranges::none_of(declared.parameters, &Type::open)) return &declared;
    Arena& arena = declared.result->universe->arena();
    auto* signature = arena.make<Signature>(declared);
    const auto parameters = arena.copy(declared.parameters);
    for (const Type*& parameter : parameters) parameter = substitute(parameter, substitution);
    signature->parameters = parameters;
    signature->result = substitute(declared.result, substitution);
    return signature;
}

const Method* array_method(const Type* array, std::string_view name, size_t parameter_count) {
    static constexpr std::array<std::string_view, 4> names = {".ctor", "Get", "Set", "Address"};
    Universe& universe = *array->universe;
    const auto* known = std::ranges::find(names, name);
    if (known == names.end() || parameter_count == 0) {
        fail("{}: damaged file: an array has no such method", universe.inputs().front()->path());
    }
    return universe.tables().methods.get({known, array, {}, static_cast<uint32_t>(parameter_count)}, [&] {
        const auto parameters = universe.arena().make_array<const Type*>(parameter_count);
        std::ranges::fill(parameters, universe.primitive(ElementType::I4));
        Signature signature{.convention = signature_flag::has_this,
                            .result = universe.primitive(ElementType::Void),
                            .parameters = parameters};
        if (name == "Get") signature.result = array->element;
        if (name == "Address") signature.result = byref_to(array->element);
        if (name == "Set") parameters.back() = array->element;
        auto& def = const_cast<MethodDef&>(missing_method(*universe.system_type("Array")->def, *known, signature));
        def.self.owner = array;
        return &def.self;
    });
}

const Type* this_type(const Method& method) {
    return method.owner->is_value_type() ? byref_to(method.owner) : method.owner;
}

const Field* find_field(const Type* owner, std::string_view name) {
    if (owner->def == nullptr) return nullptr;
    const FieldDef* found = first_named(fields_of(*owner->def), name, [](const FieldDef&) { return true; });
    return found != nullptr ? instantiate(*found, owner) : nullptr;
}

const Method* find_method(const Type* owner, std::string_view name, std::optional<TypeList> parameters) {
    if (owner->def == nullptr) return nullptr;
    const MethodDef* found = first_named(methods_of(*owner->def), name, [&](const MethodDef& method) {
        return !parameters || std::ranges::equal(signature_of(method.self).parameters, *parameters);
    });
    return found != nullptr ? instantiate(*found, owner) : nullptr;
}

}  // namespace unheap
