#include "types/method_uses.h"

#include "metadata/il_body.h"
#include "types/assembly.h"

namespace unheap {

bool uses_method(const MethodDef& method, const std::function<bool(Opcode, const Method&)>& wanted) {
    try {
        const IlBody il = il_body_of(method);
        for (IlReader reader(il.code); !reader.at_end();) {
            const IlInstruction instruction = reader.next();
            if (info_of(instruction.opcode).operand == OperandKind::Method &&
                wanted(instruction.opcode, *method.assembly().method(instruction.token()))) {
                return true;
            }
        }
    } catch (const InvalidIl&) {
        return false;
    }
    return false;
}

}  // namespace unheap
