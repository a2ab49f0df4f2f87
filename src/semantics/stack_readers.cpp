#include "semantics/stack_readers.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>

#include "metadata/attributes.h"
#include "metadata/il_body.h"
#include "semantics/framework_effects.h"
#include "support/parallel.h"

namespace unheap {
namespace {

// Code that goes through the frames of a whole stack trace, such as a logger, looks for the first that is not its own.
// Frames beyond this many are left to the JIT's rules: it may inline any method that is not marked NoInlining.
constexpr int8_t searched_trace_reach = 6;
// In the text of a trace, a copy reads like its original. Such text is mostly made for a report of a failure.
constexpr int8_t printed_trace_reach = 1;

bool names_member(const Assembly& assembly, std::string_view type, std::string_view name_start) {
    const Metadata& metadata = assembly.metadata();
    for (const uint32_t row : metadata.rows(Table::MemberRef)) {
        const auto member = metadata.row<MemberRefRow>(row);
        if (metadata.string(member.name).starts_with(name_start) && name_of_type(metadata, member.parent).name == type)
            return true;
    }
    return false;
}

using AssemblySet = boost::unordered_flat_set<const Assembly*>;

// The assemblies whose traces may be searched for a frame's method. A copy has its original's lines, so only that would
// give it away. The inputs count as one, since any of them may search a trace that another made.
AssemblySet find_trace_searchers(std::span<const Assembly* const> assemblies) {
    const auto takes_frames = [](const Assembly* each) { return names_member(*each, "StackTrace", "GetFrame"); };
    const auto names_methods = [](const Assembly* each) {
        return names_member(*each, "StackFrame", "GetMethod") || names_member(*each, "DiagnosticMethodInfo", "Create");
    };
    const auto any_input = [&](const auto& test) {
        return std::ranges::any_of(assemblies, [&](const Assembly* each) { return each->is_input() && test(each); });
    };
    const bool inputs_search = any_input(takes_frames) && any_input(names_methods);
    AssemblySet searchers;
    for (const Assembly* each : assemblies) {
        if (each->is_input() ? inputs_search : takes_frames(each) && names_methods(each)) searchers.insert(each);
    }
    return searchers;
}

std::optional<int64_t> constant_of(const IlInstruction& it) {
    if (it.opcode >= Opcode::LdcI4M1 && it.opcode <= Opcode::LdcI48)
        return static_cast<int>(it.opcode) - static_cast<int>(Opcode::LdcI40);
    return it.opcode == Opcode::LdcI4S || it.opcode == Opcode::LdcI4 ? std::optional(it.operand) : std::nullopt;
}

// `earlier` are the two instructions before the call, the nearer one first.
int8_t reach_of_call(const Method& callee, const std::array<IlInstruction, 2>& earlier, bool searches_traces) {
    // Nobody can tell what a method of a missing library does.
    if (callee.def->missing && !callee.owner->is_array()) return 0;
    switch (stack_use_of(callee)) {
        case StackUse::None:
        case StackUse::ThrowersFrame: return -1;
        case StackUse::OwnFrame: return 0;
        case StackUse::CallersFrame: return 1;
        case StackUse::WholeTrace: return searches_traces ? searched_trace_reach : printed_trace_reach;
        case StackUse::NumberedFrame: break;
    }
    const size_t count = signature_of(callee).parameters.size();
    const auto skipped =
        count <= earlier.size() && constant_of(earlier[0]) ? constant_of(earlier[count - 1]) : std::nullopt;
    return skipped ? static_cast<int8_t>(std::clamp<int64_t>(*skipped, 0, INT8_MAX)) : searched_trace_reach;
}

// A library that does so, such as a test runner, only reports what it finds.
bool asks_who_threw(const Assembly* assembly, bool searches_traces) {
    if (!assembly->is_input()) return false;
    const Metadata& metadata = assembly->metadata();
    for (const uint32_t row : metadata.rows(Table::MemberRef)) {
        const auto member = metadata.row<MemberRefRow>(row);
        const std::string_view name = metadata.string(member.name);
        const bool may_ask =
            name == "get_TargetSite" || (name == ".ctor" && member.parent.table() == Table::TypeRef &&
                                         name_of_type(metadata, member.parent).name == "StackTrace" && searches_traces);
        if (may_ask && stack_use_of(*assembly->method({Table::MemberRef, row})) == StackUse::ThrowersFrame) return true;
    }
    return false;
}

struct OwnReach {
    int8_t direct = -1;
    int8_t delegated = -1;  // Of the readers that it makes a delegate of, counted from whoever invokes that.
};

OwnReach own_reach(const MethodDef& method, bool are_throwers_read, bool searches_traces) {
    OwnReach reach;
    if (!method.has_body()) return reach;
    try {
        std::array<IlInstruction, 2> earlier{};
        std::vector<int64_t> joins;
        for (IlReader reader(il_body_of(method).code); !reader.at_end();) {
            const IlInstruction it = reader.next();
            // Where paths meet, the last constant is only one of the values.
            if (std::erase(joins, it.offset) != 0) earlier = {};
            if (it.opcode == Opcode::Br || it.opcode == Opcode::BrS) joins.push_back(it.operand);
            if (it.opcode == Opcode::Throw && are_throwers_read) reach.direct = std::max<int8_t>(reach.direct, 0);
            if (info_of(it.opcode).operand == OperandKind::Method) {
                const Method& callee = *method.assembly().method(it.token());
                const int8_t of_call = reach_of_call(callee, earlier, searches_traces);
                reach.direct = std::max(reach.direct, of_call);
                if (it.opcode == Opcode::Ldftn && !callee.def->missing)
                    reach.delegated = std::max(reach.delegated, of_call);
            }
            earlier = {it, earlier[0]};
        }
    } catch (const InvalidIl&) {
        return {};
    }
    return reach;
}

// A hub has no frame. One for callbacks has so many callers that a guessed reach passes through it only where the
// callback is the reader itself: in full to the reader's own assembly, as from a logger's sink to that logger, and
// otherwise to the nearest frame. One library that logs would else make most of the program count.
void spread_to_callers(const CallGraph& graph, std::vector<int8_t>& reaches, bool is_exact) {
    std::vector<CallGraph::Node> pending;
    for (CallGraph::Node node = 0; node < reaches.size(); ++node) {
        if (reaches[node] > 0) pending.push_back(node);
    }
    const auto raise = [&](CallGraph::Node node, int reach) {
        if (reach <= reaches[node]) return;
        reaches[node] = static_cast<int8_t>(reach);
        if (reach > 0) pending.push_back(node);
    };
    for (size_t next = 0; next < pending.size(); ++next) {  // NOLINT(modernize-loop-convert): the list grows.
        const CallGraph::Node callee = pending[next];
        const int8_t reach = reaches[callee];
        for (const CallGraph::Node caller : graph.callers(callee)) {
            if (is_exact || !graph.is_callback_hub(caller)) {
                raise(caller, graph.method_at(caller) != nullptr ? reach - 1 : reach);
            } else if (reach == searched_trace_reach) {
                raise(caller, 1);
                const MethodDef* reader = graph.method_at(callee);
                for (const CallGraph::Node invoker : graph.callers(caller)) {
                    const MethodDef* method = graph.method_at(invoker);
                    if (reader != nullptr && method != nullptr && &method->assembly() == &reader->assembly())
                        raise(invoker, reach - 1);
                }
            }
        }
    }
}

}  // namespace

StackReaders::StackReaders(const CallGraph& graph) : graph_(graph), reach_(graph.node_count(), -1) {
    constexpr size_t nodes_per_batch = 1024;
    const AssemblySet searchers = find_trace_searchers(graph.assemblies());
    const bool are_throwers_read = std::ranges::any_of(
        graph.assemblies(), [&](const Assembly* each) { return asks_who_threw(each, searchers.contains(each)); });
    std::vector<int8_t> delegated((reach_.size() + nodes_per_batch - 1) / nodes_per_batch, -1);
    parallel_for(delegated.size(), [&](size_t batch) {
        for (size_t node = batch * nodes_per_batch; node < std::min((batch + 1) * nodes_per_batch, reach_.size());
             ++node) {
            const MethodDef* method = graph.method_at(static_cast<CallGraph::Node>(node));
            if (method == nullptr) continue;
            const OwnReach reach = own_reach(*method, are_throwers_read, searchers.contains(&method->assembly()));
            reach_[node] = reach.direct;
            delegated[batch] = std::max(delegated[batch], reach.delegated);
        }
    });
    // A delegate of Assembly.GetExecutingAssembly, say, reads the frame of whichever method invokes it.
    if (const int8_t reach = std::ranges::max(delegated); reach >= 0) {
        for (CallGraph::Node node = 0; node < reach_.size(); ++node) {
            if (graph.is_callback_hub(node)) reach_[node] = static_cast<int8_t>(reach + 1);
        }
    }
    std::vector<int8_t> searched = reach_;
    for (size_t node = 0; node < reach_.size(); ++node)
        (reach_[node] == searched_trace_reach ? reach_ : searched)[node] = -1;
    spread_to_callers(graph, reach_, true);
    spread_to_callers(graph, searched, false);
    std::ranges::transform(reach_, searched, reach_.begin(),
                           [](int8_t exact, int8_t guess) { return std::max(exact, guess); });
}

bool StackReaders::is_observed(const MethodDef& method) const {
    const std::optional<CallGraph::Node> node = graph_.node_of(method);
    return node && reach_[*node] >= 0;
}

bool StackReaders::reads_callers(const MethodDef& method, bool dispatches) const {
    const auto reads = [&](std::optional<CallGraph::Node> node) { return node && reach_[*node] > 0; };
    return reads(graph_.node_of(method)) || (dispatches && reads(graph_.overrides_of(method)));
}

bool is_hidden_from_traces(const MethodDef& method) {
    constexpr TypeName markers[] = {{"System.Diagnostics", "StackTraceHiddenAttribute"},
                                    {"UnityEngine", "HideInCallstackAttribute"}};
    return std::ranges::any_of(markers, [&](TypeName marker) {
        return find_attribute(method, marker).has_value() || find_attribute(*method.owner, marker).has_value();
    });
}

}  // namespace unheap
