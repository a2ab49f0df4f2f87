#include "analysis/escape/readonly_statics.h"

#include <algorithm>

#include "analysis/escape/models.h"
#include "ir/import.h"
#include "metadata/il_body.h"

namespace unheap::points_to {
namespace {

Token token_of_static(const StaticObject& object) { return object.field->token; }

// Its type is null where nothing is known.
StaticObject object_stored_by(const ir::Body& body, ir::Value access) {
    const StaticObject unknown = {body[access].field->def, nullptr, nullptr};
    if (body[access].op != ir::Op::StoreStatic || body[access].field->owner != body.method->owner) return unknown;
    const ir::Value made = body.argument(access, 0);
    if (body[made].op != ir::Op::NewObject || !body[made].type->is_reference()) return unknown;
    if (!body[made].type->is_delegate()) return {unknown.field, body[made].type, nullptr};
    const ir::Value function = body[made].argument_count == 2 ? body.argument(made, 1) : made;
    if (body[function].op != ir::Op::FunctionAddress || body.constraint(function) != nullptr) return unknown;
    return {unknown.field, body[made].type, body[function].method};
}

std::vector<StaticObject> read_static_objects(const MethodDef& constructor) {
    std::vector<StaticObject> objects;
    try {
        const ir::Body body = ir::import_body(constructor.self);
        for (const ir::Value value : body.values()) {
            const bool writes = body[value].op == ir::Op::StoreStatic || body[value].op == ir::Op::StaticAddress;
            if (writes && body[value].field->def->owner == constructor.owner) {
                objects.push_back(object_stored_by(body, value));
            }
        }
    } catch (const InvalidIl&) {
        return {};
    }
    std::ranges::sort(objects, {}, token_of_static);
    return objects;
}

}  // namespace

const StaticObject* ReadonlyStatics::find(const FieldDef& field) const {
    if (field.missing || !field.is_readonly() || is_framework(*field.owner)) return nullptr;
    const auto methods = methods_of(*field.owner);
    if (methods.empty()) return nullptr;
    // The slot of the type's first method stands for the type.
    const Objects objects = *by_type_[methods.front()].get([&] {
        Arena& arena = field.owner->assembly->universe().arena();
        const auto constructor = std::ranges::find_if(methods, &MethodDef::is_static_constructor);
        if (constructor == methods.end() || !constructor->has_body()) return arena.make<Objects>();
        return arena.make<Objects>(arena.copy(read_static_objects(*constructor)));
    });
    const auto stores = std::ranges::equal_range(objects, field.token, {}, token_of_static);
    return stores.size() == 1 && stores.front().type != nullptr ? &stores.front() : nullptr;
}

}  // namespace unheap::points_to
