#include "analysis/cost/program_facts.h"

#include <algorithm>

#include "metadata/il_body.h"
#include "semantics/call_targets.h"
#include "semantics/model_traits.h"
#include "semantics/subtypes.h"
#include "types/access.h"
#include "types/hierarchy.h"

namespace unheap::cost {

const ProgramFacts::AssemblySurvey& ProgramFacts::survey_of(const Assembly& assembly) {
    const auto [entry, is_new] = surveys_.try_emplace(&assembly);
    AssemblySurvey& survey = entry->second;
    if (!is_new) return survey;
    for (uint32_t row = 1; row <= assembly.metadata().row_count(Table::MethodDef); ++row) {
        const MethodDef& method = assembly.method_def(row);
        if (!method.has_body()) continue;
        try {
            for (IlReader reader(il_body_of(method).code); !reader.at_end();) {
                const IlInstruction instruction = reader.next();
                if (instruction.opcode != Opcode::Stsfld && instruction.opcode != Opcode::Ldsflda) continue;
                const FieldDef* field = assembly.field(instruction.token())->def;
                if (!method.is_static_constructor() || field->owner != method.owner) survey.written.insert(field);
            }
        } catch (const InvalidIl&) {
            continue;  // The runtime refuses such a method, so it writes nothing.
        }
    }
    return survey;
}

bool ProgramFacts::never_changes(const FieldDef& field) {
    if (field.missing) return false;
    if (field.is_readonly()) return true;
    if (!field.owner->assembly->is_input()) return false;
    // Each thread has its own value of a ThreadStatic, and only one of them is initialised.
    if (find_attribute(field, {"System", "ThreadStaticAttribute"})) return false;
    const AssemblySurvey& survey = survey_of(*field.owner->assembly);
    const bool hidden = field.access() == Access::Private || !is_visible_outside(*field.owner) ||
                        (field.access() == Access::Assembly && !has_friends(*field.owner->assembly));
    return hidden && !survey.written.contains(&field);
}

const Fact* ProgramFacts::value_of_static(const Field& field) {
    if (field.owner->primitive == ElementType::String && field.def->name == "Empty") {
        return facts_.object(field.owner, Cell::None, 0);
    }
    // A number that is not readonly is typically a setting, which a debugger or a tool changes through reflection.
    if ((field.type->is_reference() || field.def->is_readonly()) && never_changes(*field.def)) {
        if (initialized_.insert(field.owner).second) read_static_constructor(field.owner);
        const auto known = initial_values_.find(&field);
        if (known != initial_values_.end() && known->second != nullptr) return known->second;
    }
    return facts_.existing();
}

const Fact* ProgramFacts::value_of_field(const Fact& owner, const Field& field) {
    if (owner.default_comparer && is_equality_comparer(field.type)) {
        // CoreCLR's tables keep null for the default comparer of a value type.
        const bool is_null = field.type->arguments[0]->is_value_type() &&
                             has(field.type->universe->runtime(), trait::keeps_null_for_default_comparer);
        return is_null
                   ? facts_.number(0)
                   : facts_.intern({.kind = FactKind::Object, .existing = true, .type = default_comparer(field.type)});
    }
    if (field.def->missing || !field.def->is_readonly() || !field.type->is_reference() ||
        !field.owner->is_reference() || !field.def->owner->assembly->is_input()) {
        return facts_.existing();
    }
    if (!initial_values_.contains(&field)) initial_values_.emplace(&field, read_constructors(field));
    const Fact* known = initial_values_.at(&field);
    return known != nullptr ? known : facts_.existing();
}

// The value that every constructor gives a readonly field before its first branch, if no other code changes it. An
// `init` accessor may.
const Fact* ProgramFacts::read_constructors(const Field& field) {
    const Fact* agreed = nullptr;
    for (const MethodDef& method : methods_of(*field.def->owner)) {
        if (!method.is_constructor() && !method.name.starts_with("set_")) continue;
        const ir::Body* body = method.has_body() ? bodies_.body_of(*instantiate(method, field.owner)) : nullptr;
        bool is_set = !method.is_constructor();
        for (const ir::Value value : body != nullptr ? body->values() : ir::Ids<ir::Value>(0)) {
            const ir::Instruction& instruction = (*body)[value];
            const bool chains = instruction.op == ir::Op::Call && instruction.method->def->is_constructor() &&
                                instruction.method->owner == field.owner;
            const bool writes = (instruction.op == ir::Op::StoreField || instruction.op == ir::Op::FieldAddress) &&
                                instruction.field->def == field.def;
            is_set = is_set || chains || (writes && instruction.block == ir::BlockId::Entry);
            if (!writes) continue;
            const Fact* stored =
                instruction.op == ir::Op::StoreField ? evident_value(*body, body->argument(value, 1)) : nullptr;
            if (stored == nullptr || (agreed != nullptr && stored != agreed)) return nullptr;
            agreed = stored;
        }
        if (!is_set) return nullptr;
    }
    return agreed;
}

void ProgramFacts::read_static_constructor(const Type* owner) {
    const Method* constructor = find_method(owner, ".cctor");
    const ir::Body* body = constructor != nullptr ? bodies_.body_of(*constructor) : nullptr;
    if (body == nullptr) return;
    ir::BlockId farthest_jump = ir::BlockId::Entry;
    for (const ir::BlockId block : body->block_ids()) {
        const bool always_runs = farthest_jump <= block && (*body)[block].region == ir::RegionId::Root;
        for (const ir::Value value : body->code(block)) {
            const ir::Instruction& instruction = (*body)[value];
            if (instruction.op != ir::Op::StoreStatic && instruction.op != ir::Op::StaticAddress) continue;
            if (instruction.field->owner != owner) continue;
            const bool certain = always_runs && instruction.op == ir::Op::StoreStatic;
            const auto [entry, is_first] = initial_values_.try_emplace(instruction.field, nullptr);
            entry->second = is_first && certain ? evident_value(*body, body->argument(value, 0)) : nullptr;
        }
        for (const ir::BlockId next : body->successors(block)) farthest_jump = std::max(farthest_jump, next);
    }
}

const Fact* ProgramFacts::evident_value(const ir::Body& body, ir::Value value) {
    const ir::Instruction& instruction = body[value];
    Fact object{.kind = FactKind::Object, .existing = true, .type = instruction.type};
    switch (instruction.op) {
        case ir::Op::Integer: return facts_.number(instruction.integer);
        case ir::Op::String: object.number = int64_t{instruction.extra} + 1; break;
        case ir::Op::NewArray:
            if (const ir::Instruction& length = body[body.argument(value, 0)]; length.op == ir::Op::Integer) {
                object.number = std::clamp<int64_t>(length.integer, -1, INT32_MAX) + 1;
            }
            break;
        case ir::Op::Box:
            if (!instruction.operand_type->is_value_type() || nullable_argument(instruction.operand_type) != nullptr) {
                return nullptr;
            }
            object.type = instruction.operand_type;
            break;
        case ir::Op::NewObject:
            if (!instruction.type->is_reference()) return nullptr;
            object.default_comparer = makes_table_without_comparer(*instruction.method);
            if (instruction.type->is_delegate() && instruction.argument_count == 2 &&
                body[body.argument(value, 1)].op == ir::Op::FunctionAddress &&
                body.constraint(body.argument(value, 1)) == nullptr) {
                object.method = body[body.argument(value, 1)].method;
                object.members.push_back({nullptr, facts_.existing()});
            }
            break;
        default: return nullptr;
    }
    return facts_.intern(std::move(object));
}

const std::vector<const Method*>& ProgramFacts::possible_targets(const Type* receiver, const Method& method) {
    const std::pair key(receiver, &method);
    if (!targets_.contains(key)) targets_.emplace(key, unheap::possible_targets({&method, true, nullptr, receiver}));
    return targets_.at(key);
}

}  // namespace unheap::cost
