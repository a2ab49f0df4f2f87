#include "semantics/burst.h"

#include "metadata/attributes.h"
#include "metadata/il_body.h"

namespace unheap {

BurstCode::BurstCode(const CallGraph& graph) : graph_(graph), is_reached_(graph.node_count()) {
    constexpr TypeName marker{"Unity.Burst", "BurstCompileAttribute"};
    for (const Assembly* assembly : graph.assemblies()) {
        const Metadata& metadata = assembly->metadata();
        for (const uint32_t row : metadata.rows(Table::CustomAttribute)) {
            const auto attribute = metadata.row<CustomAttributeRow>(row);
            const Table table = attribute.parent.table();
            if ((table != Table::MethodDef && table != Table::TypeDef) || attribute_name(metadata, attribute) != marker)
                continue;
            if (table == Table::MethodDef) {
                reach(assembly->method_def(attribute.parent.row()));
            } else {
                for (const MethodDef& method : methods_of(assembly->type_def(attribute.parent.row()))) reach(method);
            }
        }
    }
    for (size_t next = 0; next < pending_.size(); ++next) follow(*pending_[next]);
}

void BurstCode::reach(const MethodDef& method) {
    const std::optional<CallGraph::Node> node = graph_.node_of(method);
    if (!node || is_reached_[*node]) return;
    is_reached_[*node] = true;
    if (method.has_body()) pending_.push_back(&method);
}

// Burst runs it while compiling, to learn the values of read-only statics.
void BurstCode::reach_static_constructor(const TypeDef& type) {
    for (const MethodDef& method : methods_of(type)) {
        if (method.is_static_constructor()) reach(method);
    }
}

void BurstCode::follow(const MethodDef& method) {
    const Assembly& assembly = method.assembly();
    try {
        for (IlReader reader(il_body_of(method).code); !reader.at_end();) {
            const IlInstruction it = reader.next();
            if (it.opcode == Opcode::Ldsfld || it.opcode == Opcode::Ldsflda)
                reach_static_constructor(*assembly.field(it.token())->def->owner);
            if (info_of(it.opcode).operand != OperandKind::Method) continue;
            const MethodDef& callee = *assembly.method(it.token())->def;
            reach(callee);
            // Burst has no objects, so a virtual call is a constrained one on a struct.
            const std::optional<CallGraph::Node> hub = graph_.overrides_of(callee);
            for (const CallGraph::Node node : hub ? graph_.callees(*hub) : std::span<const CallGraph::Node>()) {
                const MethodDef* target = graph_.method_at(node);
                if (target != nullptr && target->owner->category != Category::Class) reach(*target);
            }
        }
    } catch (const InvalidIl&) {
        return;
    }
}

bool BurstCode::contains(const MethodDef& method) const {
    const std::optional<CallGraph::Node> node = graph_.node_of(method);
    return node && is_reached_[*node];
}

}  // namespace unheap
