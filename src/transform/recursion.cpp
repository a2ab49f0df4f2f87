#include "transform/recursion.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

#include "metadata/il_body.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap::transform {
namespace {

// What the framework calls on the objects that it is given.
bool is_framework_callback(std::string_view name) {
    constexpr std::string_view callbacks[] = {"Compare",     "CompareTo", "Equals",   "GetEnumerator",
                                              "GetHashCode", "MoveNext",  "ToString", "TryFormat"};
    return std::ranges::count(callbacks, name) != 0;
}

bool may_hand_over_objects(const Method& method) {
    return std::ranges::any_of(signature_of(method).parameters, [](const Type* type) {
        while (type->element != nullptr) type = type->element;
        return !type->is_enum() && (type->primitive == ElementType::End || type->primitive == ElementType::Object);
    });
}

// An explicit implementation has its interface's name in front.
std::string_view plain_name(const MethodDef& method) { return method.name.substr(method.name.rfind('.') + 1); }

// The first nodes are the assembly's methods, by row. Each other one stands for the targets of a kind of indirect call,
// which keeps the graph as small as the code.
class CallGraph {
public:
    explicit CallGraph(const Assembly& assembly)
        : assembly_(assembly), other_libraries_(assembly.metadata().row_count(Table::MethodDef) + 1) {
        for (const uint32_t row : assembly.metadata().rows(Table::MethodDef)) {
            const MethodDef& method = assembly.method_def(row);
            if (!method.has_body()) continue;
            if (method.is_virtual()) calls_.emplace_back(overrides_of(method), row);
            if (method.is_virtual() && extends_other_library(*method.owner)) calls_.emplace_back(other_libraries_, row);
            if (method.is_virtual() && is_framework_callback(plain_name(method))) calls_.emplace_back(framework_, row);
            try {
                add_calls(method);
            } catch (const InvalidIl&) {
                continue;
            }
        }
    }

    std::vector<bool> nodes_in_cycles() const {
        const boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, uint32_t, uint32_t>
            graph(boost::edges_are_unsorted_multi_pass, calls_.begin(), calls_.end(), node_count_);
        std::vector<uint32_t> components(node_count_);
        boost::strong_components(
            graph, boost::make_iterator_property_map(components.begin(), get(boost::vertex_index, graph)));
        std::vector<bool> in_cycle(node_count_);
        for (const auto& [caller, callee] : calls_) {
            if (components[caller] == components[callee]) in_cycle[caller] = true;
        }
        return in_cycle;
    }

private:
    bool is_of_other_library(const TypeDef& def) const {
        return def.missing || (def.assembly != &assembly_ && !is_framework_code(def));
    }

    bool extends_other_library(const TypeDef& def) const {
        const auto is_foreign = [&](const Type* type) { return is_of_other_library(*type->def); };
        for (const Type* base = base_of(def.self); base != nullptr; base = base_of(base)) {
            if (is_foreign(base)) return true;
        }
        return std::ranges::any_of(all_interfaces(def.self), is_foreign);
    }

    uint32_t node_for(std::string_view name, size_t parameter_count) {
        const auto [entry, is_new] = indirect_calls_.try_emplace({name, parameter_count}, node_count_);
        node_count_ += is_new ? 1 : 0;
        return entry->second;
    }

    uint32_t overrides_of(const MethodDef& method) {
        return node_for(plain_name(method), signature_of(method.self).parameters.size());
    }

    uint32_t delegates_taking(size_t parameter_count) { return node_for("", parameter_count); }

    void add_calls(const MethodDef& caller) {
        const uint32_t from = caller.token.row();
        Opcode previous = Opcode::Nop;
        for (IlReader reader(il_body_of(caller).code); !reader.at_end();) {
            const IlInstruction it = reader.next();
            const bool is_constrained = std::exchange(previous, it.opcode) == Opcode::Constrained;
            if (it.opcode == Opcode::Calli)
                calls_.emplace_back(from, delegates_taking(assembly_.call_signature(it.token()).parameters.size()));
            if (info_of(it.opcode).operand != OperandKind::Method) continue;

            const Method& callee = *assembly_.method(it.token());
            const bool dispatches = is_constrained || it.opcode == Opcode::Callvirt || it.opcode == Opcode::Ldvirtftn;
            const std::optional<uint32_t> to = node_of(callee, dispatches);
            if (!to) continue;
            // The method that makes a delegate may well hand it to code that calls it back.
            calls_.emplace_back(from, *to);
            if (it.opcode == Opcode::Ldftn || it.opcode == Opcode::Ldvirtftn)
                calls_.emplace_back(delegates_taking(signature_of(callee).parameters.size()), *to);
        }
    }

    std::optional<uint32_t> node_of(const Method& callee, bool dispatches) {
        const MethodDef& def = *callee.def;
        if (callee.owner->is_array()) return std::nullopt;
        if (callee.owner->is_delegate() && def.name == "Invoke")
            return delegates_taking(signature_of(callee).parameters.size());
        if (def.missing || is_of_other_library(*def.owner)) return other_libraries_;
        if (dispatches && !is_final(callee)) return overrides_of(def);
        if (&def.assembly() == &assembly_) return def.token.row();
        return may_hand_over_objects(callee) ? std::optional(framework_) : std::nullopt;
    }

    const Assembly& assembly_;
    const uint32_t other_libraries_;
    const uint32_t framework_ = other_libraries_ + 1;
    uint32_t node_count_ = framework_ + 1;
    boost::unordered_flat_map<std::pair<std::string_view, size_t>, uint32_t> indirect_calls_;
    std::vector<std::pair<uint32_t, uint32_t>> calls_;
};

}  // namespace

bool Recursion::may_recurse(const MethodDef& method) {
    if (is_generated(*method.owner)) return false;
    if (assumes_the_worst_) return true;
    const auto in_cycle = in_cycle_.get(&method.assembly(), [&] {
        return std::make_shared<const std::vector<bool>>(CallGraph(method.assembly()).nodes_in_cycles());
    });
    return (*in_cycle)[method.token.row()];
}

bool outgrows_frame(Workshop& shop, const ir::Body& body, size_t first) {
    size_t bytes = 0;
    for (const ir::Variable& added : std::span(body.variables).subspan(first))
        bytes += inline_size(added.type).value_or(sizeof(int64_t));
    return bytes > max_recursive_frame_bytes && shop.state<Recursion>().may_recurse(*body.method->def);
}

}  // namespace unheap::transform
