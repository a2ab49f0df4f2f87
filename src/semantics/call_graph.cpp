#include "semantics/call_graph.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstring>
#include <numeric>

#include "metadata/il_body.h"
#include "semantics/framework_effects.h"
#include "semantics/member_facts.h"
#include "semantics/object_traits.h"
#include "semantics/origin.h"
#include "semantics/program.h"
#include "semantics/subtypes.h"
#include "support/parallel.h"
#include "support/words.h"
#include "types/hierarchy.h"

namespace unheap {
namespace {

// The hubs after the methods: for the framework, for missing libraries, for constructors that Activator runs, for
// reflection, and for delegates by the shape of their signature.
constexpr uint32_t framework_hub = 0, missing_hub = 1, activator_hub = 2, reflection_hub = 3, first_delegate_hub = 4;
constexpr uint32_t max_delegate_parameters = 17, fixed_hub_count = first_delegate_hub + 2 * max_delegate_parameters;
constexpr uint32_t methods_per_batch = 1024;
// How many calls deep the JIT is taken to inline.
constexpr unsigned inlining_depth = 4;

bool is_invoke(const Method& method) { return method.owner->is_delegate() && method.def->name == "Invoke"; }

// An explicit implementation has its interface's name in front.
std::string_view plain_name(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// Whether it is `Equals`, `GetHashCode` or `ToString`, which any code can call on any object.
bool overrides_object_method(const MethodDef& method) {
    return lists_word("Equals GetHashCode ToString", plain_name(method.name));
}

bool may_hold_code(const Type* type) {
    while (type->element != nullptr) type = type->element;
    if (type->primitive != ElementType::End) return type->primitive == ElementType::Object;
    if (type->def == nullptr || type->def->missing) return true;
    if (!type->is_value_type())
        return !type->is("System.Text", "StringBuilder") && !type->is("System", "IFormatProvider");
    const bool is_stock = is_framework_code(*type->def) || type->def->assembly->is_support_library();
    return !type->is_enum() && (!is_stock || std::ranges::any_of(type->arguments, may_hold_code));
}

// Whether it is known to handle the objects that it is given without calling any of their methods.
bool treats_objects_as_data(const Method& method) {
    const FrameworkEffects known = framework_effects_of(method);
    if (!known.own.any_of(Effect::CallsUnknownCode)) return std::ranges::none_of(known.keys, may_hold_code);
    const TypeDef& owner = *method.def->owner;
    if (method.owner->is_delegate()) return method.def->is_constructor();
    if (owner.assembly->is_support_library())
        return owner.name.starts_with("ArrayLease") || owner.name.starts_with("Spare");
    return has_trait(*method.def, ObjectTrait::CallsNoObject);
}

// Whether the framework could call the program back through an argument, or through what the receiver holds.
bool may_hand_over_objects(const Method& method) {
    if (treats_objects_as_data(method)) return false;
    const std::string_view name_space = method.def->owner->name_space;
    const TypeList held = method.owner->arguments;
    const bool holds_code = std::ranges::any_of(held, may_hold_code);
    const bool calls_contents = has_trait(*method.def, ObjectTrait::CallsHeldObjects)
                                    ? holds_code || held.empty()
                                    : holds_code && overrides_object_method(*method.def);
    return name_space.starts_with("System.Threading") || name_space == "System.Reflection" ||
           std::ranges::any_of(signature_of(method).parameters, may_hold_code) || calls_contents;
}

std::string text_of(Bytes literal) {
    std::u16string units(literal.size() / 2, u'\0');
    std::memcpy(units.data(), literal.data(), literal.size());
    return boost::locale::conv::utf_to_utf<char>(units);
}

// Whether it gives a delegate that its method has not made, unlike the compiler's cache of a lambda.
bool loads_foreign_delegate(const Assembly& assembly, const IlInstruction& it) {
    switch (info_of(it.opcode).operand) {
        case OperandKind::Field: {
            const Field& field = *assembly.field(it.token());
            const bool is_cache = field.def->name.starts_with("<>9__") || field.def->owner->name == "<>O";
            return field.type->is_delegate() && !is_cache;
        }
        case OperandKind::Method: return signature_of(*assembly.method(it.token())).result->is_delegate();
        case OperandKind::Type: return assembly.type(it.token())->is_delegate();
        default: return false;
    }
}

// Virtual methods by their type and name. Those of interfaces have no type here, as any class may inherit them.
using OverrideIndex =
    boost::unordered_flat_map<std::pair<const TypeDef*, std::string_view>, std::vector<const MethodDef*>>;

// Lists each virtual method under its own name, and under the name of any method that it overrides explicitly.
OverrideIndex index_overrides(std::span<const Assembly* const> assemblies) {
    OverrideIndex index;
    const auto add = [&](std::string_view name, const MethodDef& method) {
        index[{method.owner->category == Category::Interface ? nullptr : method.owner, name}].push_back(&method);
    };
    for (const Assembly* assembly : assemblies) {
        const Metadata& metadata = assembly->metadata();
        for (const uint32_t row : metadata.rows(Table::MethodDef)) {
            const MethodDef& method = assembly->method_def(row);
            if (method.is_virtual() && method.has_body()) add(method.name, method);
        }
        for (const uint32_t row : metadata.rows(Table::MethodImpl)) {
            const auto [type, body, declaration] = metadata.row<MethodImplRow>(row);
            add(assembly->method(declaration)->def->name, *assembly->method(body)->def);
        }
    }
    return index;
}

// The types that may declare what a virtual call of a member of `owner` runs: its subtypes, and for an interface also
// their base classes, from which they can inherit an implementation. Null stands for all interfaces.
std::vector<const TypeDef*> possible_owners(const TypeDef& owner, std::span<const Assembly* const> assemblies) {
    std::vector<const TypeDef*> owners{nullptr, &owner};
    boost::unordered_flat_set<const TypeDef*> seen{&owner};
    for (const Assembly* assembly : assemblies) {
        for (const TypeDef* subtype : subtypes_in(*assembly, owner)) {
            for (const Type* at = subtype->self; at != nullptr && seen.insert(at->def).second;) {
                owners.push_back(at->def);
                at = owner.category == Category::Interface ? base_of(at) : nullptr;
            }
        }
    }
    return owners;
}

}  // namespace

struct CallGraph::Calls {
    std::vector<Edge> edges;
    // The hubs of these get their numbers later, in a fixed order.
    std::vector<std::pair<Node, const MethodDef*>> virtual_calls;
    std::vector<std::pair<Node, std::string>> named_methods;
};

CallGraph::CallGraph(Universe& universe) : assemblies_(universe.inputs().begin(), universe.inputs().end()) {
    std::ranges::copy_if(program_assemblies(universe), std::back_inserter(assemblies_),
                         [](const Assembly* assembly) { return !assembly->is_input(); });
    for (const Assembly* assembly : assemblies_) {
        first_nodes_.push_back(first_node_of_[assembly] = method_count_);
        method_count_ += assembly->metadata().row_count(Table::MethodDef);
    }
    first_override_hub_ = method_count_ + fixed_hub_count;

    std::vector<Calls> batches((method_count_ + methods_per_batch - 1) / methods_per_batch);
    parallel_for(batches.size(), [&](size_t batch) {
        const auto first = static_cast<Node>(batch * methods_per_batch);
        for (Node node = first; node < std::min(first + methods_per_batch, method_count_); ++node)
            read_calls(*method_at(node), batches[batch]);
    });
    batches.push_back(calls_by_name(batches));
    std::vector<Edge> edges;
    std::vector<const MethodDef*> called;
    for (const Calls& batch : batches) {
        edges.insert(edges.end(), batch.edges.begin(), batch.edges.end());
        for (const auto& [from, callee] : batch.virtual_calls) {
            const auto [hub, is_new] = override_hubs_.try_emplace(callee, first_override_hub_ + called.size());
            if (is_new) called.push_back(callee);
            edges.emplace_back(from, hub->second);
        }
    }
    connect_overrides(called, edges);
    components_.resize(first_override_hub_ + called.size());
    callees_.build(node_count(), edges, false);
    callers_.build(node_count(), edges, true);
    find_cycles(edges);
}

std::optional<CallGraph::Node> CallGraph::node_of(const MethodDef& method) const {
    const auto first = method.missing || !method.token ? first_node_of_.end() : first_node_of_.find(&method.assembly());
    return first != first_node_of_.end() ? std::optional(first->second + method.token.row() - 1) : std::nullopt;
}

const MethodDef* CallGraph::method_at(Node node) const {
    if (node >= method_count_) return nullptr;
    const auto first = std::ranges::upper_bound(first_nodes_, node) - 1;
    return &assemblies_[static_cast<size_t>(first - first_nodes_.begin())]->method_def(node - *first + 1);
}

std::optional<CallGraph::Node> CallGraph::overrides_of(const MethodDef& method) const {
    const auto hub = override_hubs_.find(&method);
    return hub != override_hubs_.end() ? std::optional(hub->second) : std::nullopt;
}

CallGraph::Node CallGraph::delegate_hub(const Signature& signature, size_t parameter_count) const {
    const auto count = static_cast<uint32_t>(std::min<size_t>(parameter_count, max_delegate_parameters - 1));
    return method_count_ + first_delegate_hub + 2 * count + (signature.result->is_void() ? 1 : 0);
}

std::optional<CallGraph::Node> CallGraph::direct_node(const Method& callee) const {
    if (callee.owner->is_array()) return std::nullopt;
    if (is_invoke(callee)) return delegate_hub(signature_of(callee), signature_of(callee).parameters.size());
    if (callee.def->missing) return method_count_ + missing_hub;
    if (const std::optional<Node> node = node_of(*callee.def)) return node;
    if (has_trait(*callee.def, ObjectTrait::RunsAnyMethod)) return method_count_ + reflection_hub;
    if (has_trait(*callee.def, ObjectTrait::RunsStoredFactory)) return delegate_hub(signature_of(callee), 0);
    if (has_trait(*callee.def, ObjectTrait::RunsAnyConstructor)) return method_count_ + activator_hub;
    return may_hand_over_objects(callee) ? std::optional(method_count_ + framework_hub) : std::nullopt;
}

void CallGraph::add_hubs_of_parameters(const Method& callee, std::vector<Node>& hubs) const {
    for (const Type* parameter : signature_of(callee).parameters) {
        const Method* invoke = parameter->is_delegate() ? find_method(parameter, "Invoke") : nullptr;
        if (invoke != nullptr) hubs.push_back(*direct_node(*invoke));
    }
}

void CallGraph::connect(Node from, const Method& callee, bool dispatches, Calls& calls) const {
    if (dispatches) {
        calls.virtual_calls.emplace_back(from, callee.def);
    } else if (const std::optional<Node> to = direct_node(callee)) {
        calls.edges.emplace_back(from, *to);
    }
}

// The method that makes a delegate may well hand it to code that calls it back.
void CallGraph::connect_as_delegate(Node maker, const Method& target, bool dispatches, Calls& calls) const {
    const Signature& signature = signature_of(target);
    connect(maker, target, dispatches, calls);
    connect(delegate_hub(signature, signature.parameters.size()), target, dispatches, calls);
    // A static method may be closed over its first argument.
    if (!signature.has_this() && !signature.parameters.empty())
        connect(delegate_hub(signature, signature.parameters.size() - 1), target, dispatches, calls);
}

void CallGraph::read_calls(const MethodDef& caller, Calls& calls) const {
    if (!caller.has_body()) return;
    const Node from = *node_of(caller);
    if (caller.is_virtual() && has_missing_ancestor(caller.self.owner))
        calls.edges.emplace_back(method_count_ + missing_hub, from);
    const TypeList parameters = signature_of(caller.self).parameters;
    if (caller.is_constructor() && parameters.empty()) calls.edges.emplace_back(method_count_ + activator_hub, from);
    const Assembly& assembly = caller.assembly();
    bool has_foreign_delegates = std::ranges::any_of(parameters, &Type::is_delegate), uses_names = false;
    std::vector<Node> handed_over;  // The hubs of the delegates that it gives to the framework.
    std::vector<uint32_t> literals;
    try {
        Opcode previous = Opcode::Nop;
        for (IlReader reader(il_body_of(caller).code); !reader.at_end();) {
            const IlInstruction it = reader.next();
            const bool is_constrained = std::exchange(previous, it.opcode) == Opcode::Constrained;
            has_foreign_delegates = has_foreign_delegates || loads_foreign_delegate(assembly, it);
            if (it.opcode == Opcode::Ldstr) literals.push_back(it.token().row());
            if (it.opcode == Opcode::Calli) {
                const Signature& signature = assembly.call_signature(it.token());
                calls.edges.emplace_back(from, delegate_hub(signature, signature.parameters.size()));
            }
            // An expression tree names its methods so.
            if (it.opcode == Opcode::Ldtoken && it.token().table() == Table::MethodDef)
                connect_as_delegate(from, *assembly.method(it.token()), false, calls);
            if (info_of(it.opcode).operand != OperandKind::Method) continue;
            const Method& callee = *assembly.method(it.token());
            const bool dispatches =
                (is_constrained || it.opcode == Opcode::Callvirt || it.opcode == Opcode::Ldvirtftn) &&
                !callee.def->missing && !is_final(callee);
            if (it.opcode == Opcode::Ldftn || it.opcode == Opcode::Ldvirtftn) {
                connect_as_delegate(from, callee, dispatches, calls);
                continue;
            }
            connect(from, callee, dispatches, calls);
            if (node_of(*callee.def)) continue;
            uses_names = uses_names || has_trait(*callee.def, ObjectTrait::FindsMethodByName);
            add_hubs_of_parameters(callee, handed_over);
        }
    } catch (const InvalidIl&) {
        return;  // The runtime refuses such a method, so it calls nothing.
    }
    for (const Node hub : has_foreign_delegates ? handed_over : std::vector<Node>())
        calls.edges.emplace_back(from, hub);
    for (const uint32_t literal : uses_names ? literals : std::vector<uint32_t>())
        calls.named_methods.emplace_back(from, text_of(assembly.metadata().user_string(literal)));
}

CallGraph::Calls CallGraph::calls_by_name(std::span<const Calls> batches) const {
    boost::unordered_flat_map<std::string_view, std::vector<Node>> users;
    for (const Calls& batch : batches) {
        for (const auto& [user, name] : batch.named_methods) users[name].push_back(user);
    }
    Calls calls;
    for (Node node = 0; node < method_count_ && !users.empty(); ++node) {
        const MethodDef& method = *method_at(node);
        const auto found = users.find(method.name);
        if (found == users.end()) continue;
        for (const Node user : found->second) connect_as_delegate(user, method.self, method.is_abstract(), calls);
        calls.edges.emplace_back(method_count_ + reflection_hub, node);
    }
    return calls;
}

// Somebody else must implement it, and that code can call what is visible of its own type and of what it is given.
void CallGraph::connect_outside_implementer(const MethodDef& method, Node hub, std::vector<Edge>& edges) const {
    std::vector<const Type*> types{method.self.owner};
    std::ranges::copy(signature_of(method.self).parameters, std::back_inserter(types));
    for (const Type* type : types) {
        if (type->def == nullptr || type->def->missing || !is_visible_outside(*type->def)) continue;
        for (const MethodDef& member : methods_of(*type->def)) {
            if (member.access() >= Access::Family && !member.is_constructor() && node_of(member))
                edges.emplace_back(
                    hub, member.is_virtual() ? overrides_of(member).value_or(*node_of(member)) : *node_of(member));
        }
    }
}

void CallGraph::connect_overrides(std::span<const MethodDef* const> called, std::vector<Edge>& edges) const {
    const OverrideIndex overrides = index_overrides(assemblies_);
    boost::unordered_flat_map<const TypeDef*, std::vector<const TypeDef*>> owners;
    for (const MethodDef* method : called) {
        const Node hub = override_hubs_.at(method);
        // The object may be the framework's own, which may call the program back.
        if (!node_of(*method)) edges.emplace_back(hub, method_count_ + framework_hub);
        const size_t edges_before = edges.size();
        if (!owners.contains(method->owner))
            owners.emplace(method->owner, possible_owners(*method->owner, assemblies_));
        const size_t parameter_count = signature_of(method->self).parameters.size();
        for (const TypeDef* owner : owners.at(method->owner)) {
            const auto named = overrides.find({owner, method->name});
            if (named == overrides.end()) continue;
            for (const MethodDef* candidate : named->second) {
                const std::optional<Node> node = node_of(*candidate);
                if (node && signature_of(candidate->self).parameters.size() == parameter_count)
                    edges.emplace_back(hub, *node);
            }
        }
        if (edges.size() == edges_before && node_of(*method)) connect_outside_implementer(*method, hub, edges);
    }
    // The framework can call only what overrides a member of its own.
    for (Node node = 0; node < method_count_; ++node) {
        const MethodDef& method = *method_at(node);
        if (!method.is_virtual() || !method.has_body()) continue;
        const auto is_outside = [&](const Method* base) { return !node_of(*base->def); };
        if (overrides_object_method(method) || std::ranges::any_of(overridden_methods(method), is_outside))
            edges.emplace_back(method_count_ + framework_hub, node);
    }
}

void CallGraph::Adjacency::build(size_t node_count, std::span<const Edge> edges, bool is_reversed) {
    starts.assign(node_count + 2, 0);
    for (const auto& [from, to] : edges) ++starts[(is_reversed ? to : from) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    nodes.resize(edges.size());
    for (const auto& [from, to] : edges) nodes[starts[(is_reversed ? to : from) + 1]++] = is_reversed ? from : to;
}

void CallGraph::find_cycles(std::span<const Edge> edges) {
    const boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                             boost::no_property, Node, uint32_t>
        graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), static_cast<Node>(node_count()));
    boost::strong_components(graph,
                             boost::make_iterator_property_map(components_.begin(), get(boost::vertex_index, graph)));
    in_cycle_.resize(node_count());
    for (const auto& [caller, callee] : edges) {
        if (components_[caller] == components_[callee]) in_cycle_[caller] = true;
    }
}

bool CallGraph::may_recurse(const MethodDef& method) const {
    const std::optional<Node> node = node_of(method);
    return node && in_cycle_[*node];
}

bool CallGraph::may_lead_back(const MethodDef& method, const CallShape& call) const {
    if (!may_recurse(method)) return false;
    const Method* certain = call.method->def->missing ? call.method : certain_target(call);
    const std::optional<Node> node = certain != nullptr ? direct_node(*certain) : overrides_of(*call.method->def);
    // Without a hub, the program itself never makes this call, so the graph cannot tell.
    if (!node) return certain == nullptr;
    std::vector<Node> entries{*node};
    if (!node_of(*call.method->def)) add_hubs_of_parameters(*call.method, entries);
    // Added code may also go through a hub that the original went around, as a fused query does for its delegates.
    const auto is_in_its_cycle = [&](Node each) { return components_[each] == components_[*node_of(method)]; };
    return std::ranges::any_of(entries, [&](Node entry) {
        return is_in_its_cycle(entry) ||
               (entry >= method_count_ && std::ranges::any_of(callees(entry), is_in_its_cycle));
    });
}

bool CallGraph::is_called_directly_in_cycle(const MethodDef& method) const {
    const std::optional<Node> node = node_of(method);
    return node && std::ranges::any_of(callers(*node), [&](Node caller) {
               return caller < method_count_ && components_[caller] == components_[*node];
           });
}

bool CallGraph::is_called_by_recursion(const MethodDef& method) const {
    const std::optional<Node> start = node_of(method);
    if (!start) return false;
    std::vector<Node> level{*start};
    boost::unordered_flat_set<Node> seen{*start};
    for (unsigned depth = 0; depth < inlining_depth; ++depth) {
        for (const Node node : std::exchange(level, {})) {
            for (const Node caller : callers(node)) {
                if (in_cycle_[caller] && !is_callback_hub(caller)) return true;
                if (seen.insert(caller).second) level.push_back(caller);
            }
        }
    }
    return false;
}

}  // namespace unheap
