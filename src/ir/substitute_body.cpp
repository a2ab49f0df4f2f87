#include "ir/substitute_body.h"

#include "ir/operands.h"
#include "support/arena.h"
#include "types/universe.h"

namespace unheap::ir {

const CallSite* substitute(const CallSite& site, const Substitution& substitution) {
    Arena& arena = site.assembly->universe().arena();
    return arena.make<CallSite>(substitute(*site.signature, substitution), site.assembly, site.token);
}

void substitute_types(Body& body, const Substitution& substitution) {
    const auto update = [&](auto*& item) {
        if (item != nullptr) item = unheap::substitute(item, substitution);
    };
    for (Variable& variable : body.variables) update(variable.type);
    for (Region& region : body.regions) update(region.catch_type);
    for (const Type*& constraint : body.constraints) update(constraint);
    for (Instruction& instruction : body.instructions) {
        if (instruction.block == BlockId::None) continue;
        update(instruction.type);
        switch (operand_of(instruction.op)) {
            case Operand::Type: update(instruction.operand_type); break;
            case Operand::Field: update(instruction.field); break;
            case Operand::Method: update(instruction.method); break;
            case Operand::CallSite: instruction.call_site = substitute(*instruction.call_site, substitution); break;
            default: break;
        }
    }
}

}  // namespace unheap::ir
