#include "rules/common/comparers.h"

#include <algorithm>

#include "types/hierarchy.h"

namespace unheap {
namespace {

bool is_made_without_comparer(CodePoint collection) {
    return collection->op == ir::Op::NewObject && calls_framework(*collection) &&
           !passes_comparer(collection.body(), collection.value);
}

}  // namespace

bool passes_comparer(const ir::Body& body, ir::Value call) {
    const TypeList parameters = signature_of(*body[call].method).parameters;
    const size_t first = body[call].argument_count - parameters.size();
    for (size_t position = 0; position < parameters.size(); ++position) {
        const Type* type = parameters[position];
        if (type->is("System.Collections.Generic", "IEqualityComparer`1") ||
            type->is("System.Collections.Generic", "IComparer`1"))
            return body[body.argument(call, first + position)].op != ir::Op::Null;
    }
    return false;
}

bool has_default_comparer(ProgramCode& code, CodePoint call) {
    if (call->argument_count == 0 || call->op == ir::Op::NewObject) return false;
    const CodePoint collection = call.argument(0).source();
    if (collection->op != ir::Op::LoadField && collection->op != ir::Op::LoadStatic)
        return is_made_without_comparer(collection);
    const FieldDef& field = *collection->field->def;
    if (field.missing || !field.owner->assembly->is_input()) return false;
    const std::vector<CodePoint> writes = code.writes_of(*collection->field);
    return !writes.empty() && std::ranges::all_of(writes, [](CodePoint write) {
        return stores_field(write->op) && is_made_without_comparer(write.last_argument().source());
    });
}

}  // namespace unheap
