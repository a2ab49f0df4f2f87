#include "rules/common/field_stores.h"

#include "metadata/il_body.h"
#include "rules/common/annotations.h"
#include "types/assembly.h"

namespace unheap {
namespace {

template <typename Writers>
void add_field_writers(const MethodDef& method, Writers& writers) {
    try {
        const IlBody il = il_body_of(method);
        for (IlReader reader(il.code); !reader.at_end();) {
            const IlInstruction instruction = reader.next();
            const Opcode opcode = instruction.opcode;
            if (opcode != Opcode::Stfld && opcode != Opcode::Stsfld && opcode != Opcode::Ldflda &&
                opcode != Opcode::Ldsflda) {
                continue;
            }
            auto& methods = writers[method.assembly().field(instruction.token())->def];
            if (methods.empty() || methods.back() != &method) methods.push_back(&method);
        }
    } catch (const InvalidIl&) {
        // Such a method cannot run.
        return;
    }
}

}  // namespace

std::span<const MethodDef* const> FieldStores::writers_of(const FieldDef& field) const {
    if (field.missing) return {};
    const std::pair key{field.owner, field.is_readonly()};
    std::unique_lock guard(lock_);
    if (!types_.contains(key)) {
        guard.unlock();
        Writers writers;
        std::vector<const TypeDef*> types{field.owner};
        for (size_t next = 0; next < types.size(); ++next) {
            const TypeDef& type = *types[next];
            for (const MethodDef& method : methods_of(type)) {
                if (method.has_body() && (!field.is_readonly() || is_initializer(method))) {
                    add_field_writers(method, writers);
                }
            }
            if (field.is_readonly()) break;
            for (const uint32_t row : type.assembly->nested_rows(type)) types.push_back(&type.assembly->type_def(row));
        }
        guard.lock();
        types_.try_emplace(key, std::move(writers));
    }
    const Writers& writers = types_.at(key);
    const auto found = writers.find(&field);
    return found != writers.end() ? std::span(found->second) : std::span<const MethodDef* const>();
}

}  // namespace unheap
