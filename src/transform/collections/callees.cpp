#include "transform/collections/callees.h"

#include <algorithm>

#include "ir/import.h"
#include "ir/substitute_body.h"
#include "metadata/il_body.h"
#include "transform/collections/members.h"
#include "types/hierarchy.h"

namespace unheap::transform::collections {
namespace {

bool ships_with_inputs(const MethodDef& method) {
    if (method.missing || !method.has_body()) return false;
    const Assembly& home = method.assembly();
    return home.is_support_library() ||
           (home.is_input() && !home.is_reference_assembly() && !is_framework_code(*method.owner));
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
