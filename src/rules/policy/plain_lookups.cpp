#include "rules/policy/plain_lookups.h"

#include <algorithm>

#include "rules/common/body_index.h"
#include "types/hierarchy.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr std::string_view generic_collections_namespace = "System.Collections.Generic";

bool is_made_without_comparer(const ir::Instruction& made, const Type* collection) {
    if (made.op == Op::Null) return true;
    return made.op == Op::NewObject && made.type->def == collection->def &&
           std::ranges::none_of(signature_of(*made.method).parameters, [](const Type* parameter) {
               return parameter->is(generic_collections_namespace, "IEqualityComparer`1");
           });
}

bool only_holds_default_comparers(const Field& field, const FieldStores& stores) {
    const FieldDef& def = *field.def;
    if (!def.is_readonly() && def.access() != Access::Private) return false;
    ir::Body body;
    for (const MethodDef* writer : stores.writers_of(def)) {
        if (!import_callee(writer->self, body)) return false;
        const BodyIndex index(body);
        for (const Value at : body.values()) {
            if (!may_write_field(body[at], def)) continue;
            if (body[at].op == Op::FieldAddress || body[at].op == Op::StaticAddress) return false;
            for (const Value source : index.sources(body.arguments(at).back())) {
                if (!is_made_without_comparer(body[source], field.type)) return false;
            }
        }
    }
    return !stores.writers_of(def).empty();
}

bool compares_for_free(const Type* key, CostModel& model) {
    const ElementType code = underlying_type(key)->primitive;
    if (code >= ElementType::Boolean && code <= ElementType::String) return true;
    if (key->open || key->incomplete || !key->is_value_type()) return false;
    const auto is_free = [&](const Method* declared) {
        const Method* target = declared != nullptr ? resolve_virtual(key, declared) : nullptr;
        return target != nullptr && target->owner == key && model.cost_of(*target).bytes.is_zero();
    };
    return is_free(find_method(key->universe->primitive(ElementType::Object), "GetHashCode")) &&
           std::ranges::any_of(all_interfaces(key), [&](const Type* interface) {
               return interface->is("System", "IEquatable`1") && interface->arguments[0] == key &&
                      is_free(find_method(interface, "Equals"));
           });
}

}  // namespace

bool is_plain_lookup(const MethodDef& method) {
    constexpr std::array<std::string_view, 5> lookups = {"TryGetValue", "ContainsKey", "Contains", "get_Item",
                                                         "Remove"};
    const Type* owner = method.owner->self;
    return (owner->is(generic_collections_namespace, "Dictionary`2") ||
            owner->is(generic_collections_namespace, "HashSet`1")) &&
           std::ranges::find(lookups, method.name) != lookups.end();
}

bool is_free_lookup(const CostStep& step, CostModel& model, const FieldStores& stores) {
    const Method* lookup = step.item->callee != nullptr ? step.item->callee->method : nullptr;
    if (lookup == nullptr || !is_plain_lookup(*lookup->def) || lookup->owner->arguments.empty()) return false;
    ir::Body body;
    if (!compares_for_free(lookup->owner->arguments[0], model) || !import_callee(*step.method, body)) return false;
    const BodyIndex index(body);
    for (const Value at : body.values()) {
        if (body[at].offset != step.item->offset || !body[at].is_call()) continue;
        if (body[at].method->def != lookup->def) return false;
        return std::ranges::all_of(index.sources(body.argument(at, 0)), [&](Value source) {
            const ir::Instruction& load = body[source];
            return (load.op == Op::LoadField || load.op == Op::LoadStatic) &&
                   only_holds_default_comparers(*load.field, stores);
        });
    }
    return false;
}

}  // namespace unheap
