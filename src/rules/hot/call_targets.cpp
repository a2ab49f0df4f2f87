#include "rules/hot/call_targets.h"

#include <algorithm>

#include "analysis/generated_code.h"
#include "metadata/il_body.h"
#include "rules/common/addresses.h"
#include "rules/common/annotations.h"
#include "types/hierarchy.h"
#include "types/method_uses.h"
#include "types/universe.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

constexpr size_t max_delegate_carriers = 8;

// The field behind an event or an automatic property, from one of its accessors.
const FieldDef* field_behind(const MethodDef& accessor) {
    const size_t separator = accessor.name.find('_');
    if (accessor.missing || separator == std::string_view::npos) return nullptr;
    if ((accessor.flags & method_flag::special_name) == 0) return nullptr;
    const std::string name(accessor.name.substr(separator + 1));
    const Field* field = find_field(accessor.owner->self, name);
    if (field == nullptr) field = find_field(accessor.owner->self, "<" + name + ">k__BackingField");
    return field != nullptr ? field->def : nullptr;
}

// Subscribing keeps a delegate for later; any other callee is taken to call it.
bool only_keeps_delegate(const MethodDef& callee) {
    for (const std::string_view start : {"add_", "remove_", "set_", "Add", "Remove", "Enqueue", "Push", "Register",
                                         "Unregister", "Subscribe", "Unsubscribe"}) {
        if (callee.name.starts_with(start) && callee.name != "RemoveAll" && callee.name != "AddOrUpdate") return true;
    }
    return false;
}

struct DelegateUse {
    bool called = false;
    std::vector<const FieldDef*> fields;
};

DelegateUse use_of_delegate(const BodyIndex& index, Value function) {
    const ir::Body& body = index.body;
    DelegateUse use;
    Values carriers{function};
    for (size_t next = 0; next < carriers.size() && next < max_delegate_carriers; ++next) {
        for (const Value user : index.consumers(carriers[next])) {
            const ir::Instruction& instruction = body[user];
            const bool combines = instruction.is_call() && instruction.method->owner->is("System", "Delegate");
            if (combines || instruction.op == Op::CastClass || (instruction.op == Op::NewObject && next == 0)) {
                if (!combines || instruction.method->def->name == "Combine") carriers.push_back(user);
            } else if (instruction.op == Op::StoreField || instruction.op == Op::StoreStatic) {
                if (!is_delegate_cache(*instruction.field->def)) use.fields.push_back(instruction.field->def);
            } else if (instruction.is_call() && only_keeps_delegate(*instruction.method->def)) {
                const MethodDef& callee = *instruction.method->def;
                const FieldDef* field = callee.name.starts_with("remove_") ? nullptr : field_behind(callee);
                if (field != nullptr) use.fields.push_back(field);
            } else {
                use.called |= instruction.is_call() || instruction.op == Op::CallIndirect;
            }
        }
    }
    return use;
}

bool takes_function_address(const ir::Instruction& instruction) {
    return instruction.op == Op::FunctionAddress || instruction.op == Op::VirtualFunctionAddress;
}

}  // namespace

void for_each_method_using(const Universe& universe, const std::function<bool(Opcode, const Method&)>& wanted,
                           const std::function<void(const BodyIndex&)>& visit) {
    ir::Body body;
    for (const Assembly* assembly : universe.inputs()) {
        if (assembly->is_framework()) continue;
        for (const uint32_t row : assembly->metadata().rows(Table::MethodDef)) {
            const MethodDef& method = assembly->method_def(row);
            if (method.has_body() && uses_method(method, wanted) && import_callee(method.self, body)) {
                visit(BodyIndex(body));
            }
        }
    }
}

const std::vector<Implementation>& CallTargets::implementations_of(const MethodDef& method) {
    const auto [entry, added] = implementations_.try_emplace(&method);
    if (!added) return entry->second;
    for (const Assembly* assembly : universe_.inputs())
        std::ranges::copy(implementations_in(*assembly, method), std::back_inserter(entry->second));
    return entry->second;
}

void CallTargets::add_virtual_targets(const BodyIndex& index, Value call, std::vector<const Method*>& targets) {
    const ir::Body& body = index.body;
    const Method& method = *body[call].method;
    const ir::Instruction* receiver =
        body[call].argument_count > 0 ? &body[index.source(body.argument(call, 0))] : nullptr;
    if (receiver != nullptr && body.constraint(call) == nullptr &&
        (receiver->op == Op::NewObject || receiver->op == Op::Box)) {
        const Type* exact = receiver->op == Op::Box ? receiver->operand_type : receiver->type;
        const Method* target = exact->def != nullptr ? resolve_virtual(exact, &method) : nullptr;
        if (target != nullptr) return targets.push_back(target);
    }
    // The receiver's declared type narrows the choice. Where only the framework's types are named, as for ToString or
    // MoveNext, nearly every class would be a candidate, and few of them are ever the one.
    const TypeDef* declared = receiver != nullptr && receiver->type->is_reference() ? receiver->type->def : nullptr;
    const bool narrows = declared != nullptr && !declared->missing && declared->category == Category::Class &&
                         !declared->assembly->is_framework();
    if (method.def->missing || (method.def->assembly().is_framework() && !narrows)) return;
    for (const Implementation& implementation : implementations_of(*method.def)) {
        if (!narrows || derives_from(*implementation.type, *declared)) targets.push_back(&implementation.method->self);
    }
}

void CallTargets::index_stored_delegates() {
    stored_delegates_.emplace();
    const auto makes_delegate = [](Opcode opcode, const Method&) {
        return opcode == Opcode::Ldftn || opcode == Opcode::Ldvirtftn;
    };
    for_each_method_using(universe_, makes_delegate, [&](const BodyIndex& index) {
        for (const Value at : index.body.values()) {
            if (!takes_function_address(index.body[at])) continue;
            for (const FieldDef* field : use_of_delegate(index, at).fields) {
                (*stored_delegates_)[field].push_back(&index.body[at].method->def->self);
            }
        }
    });
}

void CallTargets::add_delegate_targets(const BodyIndex& index, Value invocation, std::vector<const Method*>& targets) {
    for (const Value argument : index.body.arguments(invocation)) {
        if (!index.body[argument].type->is_delegate()) continue;
        for (const Value source : index.sources(argument)) {
            const ir::Instruction& loaded = index.body[source];
            const FieldDef* field = loaded.is_call() ? field_behind(*loaded.method->def) : nullptr;
            if (loaded.op == Op::LoadField || loaded.op == Op::LoadStatic) field = loaded.field->def;
            if (field == nullptr || is_delegate_cache(*field)) continue;
            if (!stored_delegates_) index_stored_delegates();
            const std::vector<const Method*>& stored = (*stored_delegates_)[field];
            targets.insert(targets.end(), stored.begin(), stored.end());
        }
    }
}

void CallTargets::add_targets(const BodyIndex& index, Value instruction, std::vector<const Method*>& targets) {
    const ir::Body& body = index.body;
    const Method& method = *body[instruction].method;
    if (takes_function_address(body[instruction])) {
        if (!use_of_delegate(index, instruction).called) return;
        if (body[instruction].op == Op::FunctionAddress) return targets.push_back(&method);
        return add_virtual_targets(index, instruction, targets);
    }
    if (body[instruction].is_call() && !only_keeps_delegate(*method.def) && !method.owner->is("System", "Delegate")) {
        add_delegate_targets(index, instruction, targets);
    }
    if (const Method* target = certain_target(body, instruction)) return targets.push_back(target);
    add_virtual_targets(index, instruction, targets);
}

}  // namespace unheap
