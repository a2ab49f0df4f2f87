#include "transform/collections/callees.h"

#include <algorithm>

#include "ir/import.h"
#include "ir/substitute_body.h"
#include "metadata/il_body.h"
#include "transform/collections/members.h"
#include "types/access.h"
#include "types/hierarchy.h"

namespace unheap::transform::collections {
namespace {

constexpr size_t max_exact_types = 64;

bool ships_with_inputs(const MethodDef& method) {
    if (method.missing || !method.has_body()) return false;
    const Assembly& home = method.assembly();
    return home.is_support_library() ||
           (home.is_input() && !home.is_reference_assembly() && !is_framework_code(*method.owner));
}

// No other assembly can derive from it, or implement it.
bool is_closed_to_outsiders(const TypeDef& def) {
    bool is_internal = false;
    for (const TypeDef* at = &def; at != nullptr; at = at->enclosing) {
        if (at->visibility() == Visibility::NestedPrivate) return true;
        is_internal |= at->visibility() == Visibility::NotPublic || at->visibility() == Visibility::NestedAssembly;
    }
    return is_internal && !has_friends(*def.assembly);
}

}  // namespace

const IndexedBody* Callees::body_of(const Method& method) {
    const auto read = [&]() -> std::shared_ptr<const IndexedBody> {
        const ir::Body* added = method.def->token ? nullptr : shop_.added.body_of(*method.def);
        if (added == nullptr && !ships_with_inputs(*method.def)) return nullptr;
        ir::Body body = added != nullptr ? *added : ir::import_body(method);
        if (added != nullptr) ir::substitute_types(body, method.substitution());
        return std::make_shared<const IndexedBody>(std::move(body));
    };
    return bodies_.get(&method, read).get();
}

std::shared_ptr<const Callees::Subtypes> Callees::subtypes_in(const Assembly& assembly) {
    return subtypes_.get(&assembly, [&] {
        auto subtypes = std::make_shared<Subtypes>();
        for (const uint32_t row : assembly.metadata().rows(Table::TypeDef)) {
            const TypeDef& def = assembly.type_def(row);
            const auto add_under = [&](const Type* ancestor) {
                if (ancestor->def->assembly == &assembly) (*subtypes)[ancestor->def].push_back(&def);
            };
            if (def.category == Category::Interface) continue;
            for (const Type* base = def.self; base != nullptr; base = base_of(base)) add_under(base);
            std::ranges::for_each(all_interfaces(def.self), add_under);
        }
        return std::shared_ptr<const Subtypes>(subtypes);
    });
}

std::vector<const Type*> Callees::exact_types_of(const Type* type) {
    if (type->def == nullptr) return {};
    const TypeDef& def = *type->def;
    if (def.is_sealed()) return {type};
    if (def.missing || !def.token || !def.assembly->is_input() || !is_closed_to_outsiders(def)) return {};
    const std::shared_ptr<const Subtypes> subtypes = subtypes_in(*def.assembly);
    const auto known = subtypes->find(&def);
    if (known == subtypes->end()) return {};

    std::vector<const Type*> exact_types;
    for (const TypeDef* subtype : known->second) {
        if (!subtype->is_sealed() && !is_closed_to_outsiders(*subtype)) return {};
        if (subtype->is_abstract()) continue;
        if ((subtype != &def && subtype->generic_count != 0) || exact_types.size() == max_exact_types) return {};
        exact_types.push_back(subtype == &def ? type : subtype->self);
    }
    return exact_types;
}

std::vector<const Method*> Callees::targets_of(const Method& method) {
    if (is_final(method)) return {&method};
    std::vector<const Method*> targets;
    for (const Type* exact : exact_types_of(method.owner)) {
        const Method* target = resolve_virtual(exact, &method);
        if (target == nullptr) return {};
        if (std::ranges::count(targets, target) == 0) targets.push_back(target);
    }
    return targets;
}

bool Callees::may_supply_collection(const MethodDef& method, unsigned depth) {
    if (!ships_with_inputs(method) || method.assembly().is_support_library()) return false;
    return suppliers_.get({&method, depth}, [&] {
        try {
            const IlBody il = il_body_of(method);
            for (IlReader reader(il.code); !reader.at_end();) {
                const IlInstruction instruction = reader.next();
                if (info_of(instruction.opcode).operand != OperandKind::Method) continue;
                const Method& callee = *method.assembly().method(instruction.token());
                if (callee.def->is_constructor() ? family_of(callee.owner) != nullptr : callee.def->name == "ToList") {
                    return true;
                }
                if (depth > 0 && has_collection_output(callee) && may_supply_collection(*callee.def, depth - 1))
                    return true;
            }
        } catch (const InvalidIl&) {
            return false;
        }
        return false;
    });
}

bool Callees::inputs_format_into_spans() {
    std::call_once(formatters_sought_, [&] {
        for (const Assembly* input : shop_.universe.inputs()) {
            for (const uint32_t row : input->metadata().rows(Table::TypeRef)) {
                has_formatters_ |= name_of_type(input->metadata(), {Table::TypeRef, row}).name == "ISpanFormattable";
            }
        }
    });
    return has_formatters_;
}

bool has_collection_output(const Method& method) {
    const Signature& signature = signature_of(method);
    const Type* result = signature.result;
    const auto is_output = [](const Type* parameter) {
        return parameter->kind == TypeKind::ByRef && is_collection_or_interface(parameter->element);
    };
    return is_collection_or_interface(result) || std::ranges::any_of(signature.parameters, is_output) ||
           (result->is_value_type() && std::ranges::any_of(result->arguments, is_collection_or_interface));
}

}  // namespace unheap::transform::collections
