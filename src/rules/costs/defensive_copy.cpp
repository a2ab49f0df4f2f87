// defensive-copy: a member that is not readonly is called on a struct in read-only storage, so the compiler copies it.
//
//     ldfld bounds; stloc temporary; ldloca temporary; call Extent::Area
//
// A copy that the programmer wrote has the same instructions, but its variable has a name in the PDB.
#include "analysis/find_sites.h"
#include "analysis/generated_code.h"
#include "rules/common/addresses.h"
#include "rules/common/annotations.h"
#include "rules/costs/checks.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/layout.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

std::optional<ReceiverCopy> receiver_copy_at(const MethodCheck& check, Value store) {
    const ir::Body& body = check.body();
    const Value address = body[store].next;
    // Arguments that branch put the address into a temporary first.
    const Values users = check.index.consumers(address);
    if (users.size() != 1 || !body[users[0]].is_call()) return std::nullopt;
    const Value call = users[0];
    if (body[call].method->def->is_static() || check.index.source(body.argument(call, 0)) != address)
        return std::nullopt;
    return ReceiverCopy{store, call, body.argument(store, 0), body[body[store].variable].type,
                        certain_target(body, call)};
}

// C# calls a method on the address itself wherever that is writable, so a load through one shows that it was not.
bool is_read_only_local(const ir::Body& body, Value address) {
    const ir::Instruction& instruction = body[address];
    if (instruction.op == Op::ElementAddress || instruction.op == Op::FieldAddress) return true;
    return instruction.op == Op::LoadVariable && instruction.type->kind == TypeKind::ByRef &&
           body[instruction.variable].kind == ir::VariableKind::Local;
}

struct CopiedStorage {
    std::string description;
    std::string_view how_to_unlock;
};

std::optional<CopiedStorage> read_only_original(const MethodCheck& check, const ReceiverCopy& copy) {
    const ir::Body& body = check.body();
    const Op op = body[copy.original].op;
    if (op != Op::Load && op != Op::LoadField && op != Op::LoadStatic) return std::nullopt;
    const auto storage = op == Op::Load ? read_only_target(check.index, body.argument(copy.original, 0))
                                        : read_only_field(check.index, copy.original);
    if (storage && !storage->cast) {
        constexpr std::array<std::string_view, 5> fixes = {
            "Pass it with 'ref'", "Remove 'readonly' from this member", "Remove 'readonly' from the field",
            "Remove 'readonly' from the field", "Use a writable reference"};
        return CopiedStorage{describe(body, *storage), fixes[static_cast<size_t>(storage->kind)]};
    }
    if (op == Op::Load && check.method.def.assembly().pdb() != nullptr &&
        is_read_only_local(body, body.argument(copy.original, 0))) {
        return CopiedStorage{"the target of a 'ref readonly' local", "Use a writable reference"};
    }
    return std::nullopt;
}

// Without a PDB, a variable that is read again is the only sign of a copy made on purpose.
bool is_compilers_copy(const MethodCheck& check, const ReceiverCopy& copy) {
    const ir::VariableId variable = check.body()[copy.store].variable;
    if (!variable_name(check.body(), variable, copy.store).empty()) return false;
    const auto reads = check.index.reads_after(copy.store, variable);
    return reads ? reads->size() == 1 : check.method.def.assembly().pdb() != nullptr;
}

// The framework's interfaces are mostly called on classes and on numbers, for which a copy costs nothing.
bool may_stand_for_struct(const Type* variable, const MethodDef& context, const MethodDef& callee) {
    const GenericParameter* parameter = parameter_behind(variable, context);
    if (parameter == nullptr || only_stands_for_classes(*parameter)) return false;
    const bool is_struct = (parameter->flags & generic_flag::value_type) != 0;
    return !callee.assembly().is_framework() || (is_struct && callee.owner->self->is_interface());
}

bool may_need_writable_receiver(const ir::Body& body, const ReceiverCopy& copy) {
    if (copy.type->is_variable())
        return may_stand_for_struct(copy.type, *body.method->def, *body[copy.call].method->def);
    if (copy.target == nullptr || copy.target->def->missing || !copy.target->owner->is_value_type()) return false;
    return nullable_argument(copy.type) == nullptr && !is_readonly_argument(*copy.target->def, 0);
}

}  // namespace

void check_receiver_copy(const MethodCheck& check, Value store) {
    const ir::Body& body = check.body();
    const auto copy = receiver_copy_at(check, store);
    if (!copy || !may_need_writable_receiver(body, *copy)) return;
    const auto storage = read_only_original(check, *copy);
    if (!storage) return check_mutated_temporary(check, *copy);
    if (!is_compilers_copy(check, *copy)) return;

    if (check_lost_mutation(check, *copy, storage->description, storage->how_to_unlock)) return;
    const std::optional<uint32_t> bytes = inline_size(copy->type);
    const MethodDef& callee = *(copy->target != nullptr ? copy->target : body[copy->call].method)->def;
    const std::string name = user_name(callee);
    const std::string fix = copy->target != nullptr && callee.assembly().is_input()
                                ? fmt::format("Mark {} readonly", name)
                                : std::string(storage->how_to_unlock);
    const std::string_view cause = copy->type->is_variable() ? "may change a struct" : "is not readonly";
    check.report(Rule::DefensiveCopy, copy->call,
                 fmt::format("{} {}, so each call copies the {}{} in {}. {}.", name, cause, check.type_name(copy->type),
                             bytes_aside(bytes), storage->description, fix),
                 name, bytes);
}

}  // namespace unheap
