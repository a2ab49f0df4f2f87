// Each definition is boiled down once to its allocations and calls. A callee's answer is then a breadth-first search
// over those, which depends on nothing but the callee, so cycles and the timing of threads cannot change it.
#include "analysis/callees/library_calls.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <climits>

#include "analysis/find_sites.h"
#include "analysis/jit/box_patterns.h"
#include "ir/import.h"
#include "metadata/il_body.h"
#include "semantics/call_targets.h"
#include "semantics/model_traits.h"
#include "support/concurrent_map.h"
#include "support/words.h"
#include "types/hierarchy.h"
#include "types/layout.h"

namespace unheap {
namespace {

using ir::Op;

// An allocation or a call that a definition can reach on a path that returns, in terms of its own type variables.
struct BodyEvent {
    const Method* callee = nullptr;
    const Type* type = nullptr;  // What is allocated; for a constrained call, the receiver.
    std::optional<uint64_t> bytes;
    bool always = false;
    bool is_box = false;
    bool is_virtual = false;
};

using BodyEvents = std::span<const BodyEvent>;

struct CalleeAllocation {
    Occasion occasion = Occasion::Never;
    const Type* type = nullptr;
    std::optional<uint64_t> bytes;
    const MethodDef* place = nullptr;
    // For an enumerator that some path avoids: what is left then.
    const CalleeAllocation* without_enumerator = nullptr;
};

// Generic code boxes a T to cast it under a test of typeof(T), where the JIT folds both away.
bool is_cast_at_once(const ir::Body& body, ir::Value box) {
    const ir::Value next = body[box].next;
    const Op op = body[next].op;
    return op == Op::CastClass || op == Op::IsInstance || op == Op::UnboxAny || op == Op::Null ||
           (body[next].is_call() && body[next].argument_count == 1);
}

bool is_default_equality(const Method& method) {
    constexpr std::string_view collections = "System.Collections.Generic";
    return (method.owner->is(collections, "EqualityComparer`1") ||
            method.owner->is(collections, "IEqualityComparer`1")) &&
           method.owner->arguments.size() == 1 && method.def->is_virtual();
}

// The core library's arithmetic and text kernels are long to read, and a search would find nothing in them.
bool only_computes(const MethodDef& method) {
    // System.Runtime.Numerics has a class Number of its own, whose parsers make arrays.
    return &method.assembly() == method.assembly().universe().core_library() &&
           facts_of(method).has(MemberTrait::OnlyComputes) && !signature_of(method.self).result->is_reference();
}

bool gets_enumerator(const Method& method) {
    return method.def->name == "GetEnumerator" && (method.owner->is("System.Collections.Generic", "IEnumerable`1") ||
                                                   method.owner->is("System.Collections", "IEnumerable"));
}

// Whether a callee that can enumerate its argument takes a shortcut instead. Some ask a collection for its size or its
// elements, and on CoreCLR LINQ reads arrays and lists as spans.
Answer avoids_enumerator(const ir::Body& body, ir::Value call) {
    constexpr std::string_view collections = "System.Collections.Generic";
    const Method& method = *body[call].method;
    const size_t count = body[call].argument_count;
    const bool is_query = method.owner->is("System.Linq", "Enumerable");
    const Type* source = count != 0 ? body[body.argument(call, is_query ? 0 : count - 1)].type : nullptr;
    if (source == nullptr || !source->is_reference()) return Answer::Maybe;
    const bool is_list = source->is_array() || source->is(collections, "List`1");
    if (is_query && is_list && has(body.universe().runtime(), trait::specializes_queries_on_lists)) return Answer::Yes;

    const MemberFacts& facts = facts_of(method);
    if (is_list && facts.has(MemberTrait::IndexesLists)) return Answer::Yes;
    if (!facts.has(MemberTrait::AsksCollections)) return Answer::No;
    const auto is_collection = [&](const Type* type) { return type->is(collections, "ICollection`1"); };
    return is_list || is_collection(source) || std::ranges::any_of(all_interfaces(source), is_collection)
               ? Answer::Yes
               : Answer::Maybe;
}

// Methods that nearly always make their result, though the search cannot tell: it lies in an override, in the runtime,
// or behind too many conditions. For text and arrays this goes by the naming conventions that all libraries follow.
bool usually_makes_result(const Method& method) {
    const Type* result = signature_of(method).result;
    if (!result->is_reference()) return false;
    const std::string_view name = method.def->name;
    if (result->primitive == ElementType::String) {
        return method.def->is_virtual() && lists_word("ToString GetString ReadLine ReadToEnd ReadString", name);
    }
    if (result->is_array() || result->is("System", "Array")) {
        return (name.starts_with("To") || name.starts_with("Get") || name.starts_with("Create")) && name != "GetBuffer";
    }
    return facts_of(method).has(MemberTrait::UsuallyMakesResult);
}

// What the runtime allocates for a method whose effect is declared.
CalleeAllocation runtime_allocation(const Method& method, RuntimeEffect effect) {
    const Type* result = effect >= RuntimeEffect::NewInstance ? signature_of(method).result : nullptr;
    switch (effect) {
        case RuntimeEffect::NewInstance:
            if (result->is_value_type() && has(result->universe->runtime(), trait::creates_structs_without_box))
                return {};
            return {result->is_variable() ? Occasion::Sometimes : Occasion::Always, result, heap_size(result),
                    method.def};
        case RuntimeEffect::Clone: return {Occasion::Always, nullptr, {}, method.def};
        case RuntimeEffect::NewString:
        case RuntimeEffect::NewArray: return {Occasion::Always, result, {}, method.def};
        case RuntimeEffect::Opaque:
            // Many return an object that they have cached, but text and arrays are nearly always new.
            if (result->primitive != ElementType::String && !result->is_array()) return {};
            return {Occasion::Sometimes, result, {}, method.def};
        default: return {};
    }
}

std::string_view detail_of(const CalleeAllocation& allocation) {
    switch (allocation.occasion) {
        case Occasion::Always: return "";
        case Occasion::Growth: return "only when the container grows";
        case Occasion::KeyBox: return "to compare a struct that lacks IEquatable<T>, unless a comparer is given";
        case Occasion::Enumerator: return "for most collections that are not empty";
        case Occasion::Rare:
            return allocation.type != nullptr ? "at most on rare paths"
                                              : "at most on rare paths, which were too many to search";
        default: return "on some calls";
    }
}

}  // namespace

class LibraryCalls::Search {
public:
    Search(const RuntimeModels& models, const ThrowHelpers& throw_helpers)
        : models_(models), throw_helpers_(throw_helpers) {}

    CalleeAllocation allocation_of_call(const ir::Body& body, ir::Value value) const {
        const ir::Instruction& call = body[value];
        const MethodDef& def = *call.method->def;
        if (def.missing) return {};
        if (def.is_abstract() && body.constraint(value) == nullptr && gets_enumerator(*call.method)) {
            return {Occasion::Enumerator, call.type, {}, &def};
        }
        if (const RuntimeEffect effect = models_.effect_of(def); effect != RuntimeEffect::None) {
            CalleeAllocation made = runtime_allocation(*call.method, effect);
            if (effect == RuntimeEffect::Clone && call.argument_count == 1) {
                made.type = body[body.argument(value, 0)].type;
                if (is_exact(made.type)) made.bytes = heap_size(made.type);
            }
            return made;
        }
        if (def.assembly().is_input() || facts_of(def).has(MemberTrait::AwaitsWithoutAllocating)) return {};
        const BodyEvent event{call.method, body.constraint(value), {}, true, false, call.op == Op::CallVirtual};
        if (const CalleeAllocation box = key_box(event.callee, def); box.occasion != Occasion::Never) return box;
        const Method* target = target_of(event, {});
        if (target == nullptr) {
            return event.type == nullptr ? allocation_of_virtual_call(body, value) : CalleeAllocation{};
        }
        CalleeAllocation found = answer_for(*target);
        if (found.without_enumerator == nullptr) return found;
        const Answer avoids = avoids_enumerator(body, value);
        if (avoids == Answer::Maybe) found.occasion = Occasion::Sometimes;
        return avoids == Answer::Yes ? *found.without_enumerator : found;
    }

private:
    enum class Goal : uint8_t {
        Certain,  // An allocation on every call.
        KeyBox,
        Any,
        AnyButEnumerator,
        Rare,  // Any, however deep it lies.
    };

    CalleeAllocation answer_for(const Method& target) const {
        if (target.def->assembly().is_input()) return {};
        return *answers_.get(&target,
                             [&] { return target.owner->universe->arena().make<CalleeAllocation>(search(target)); });
    }

    // The code of the receiver's declared type stands for that of any override.
    CalleeAllocation allocation_of_virtual_call(const ir::Body& body, ir::Value call) const {
        const Method& method = *body[call].method;
        if (body[call].argument_count == 0 || method.owner->is_delegate()) return {};
        const Type* receiver = body[body.argument(call, 0)].type;
        const bool is_class = receiver != nullptr && receiver->is_reference() && !receiver->is_interface();
        const Method* target = is_class ? resolve_virtual(receiver, &method) : nullptr;
        if (target != nullptr && target->def->assembly().is_input()) return {};
        if (target != nullptr && is_exact(receiver)) return answer_for(*target);
        if (usually_makes_result(method)) return {Occasion::Sometimes, body[call].type, {}, method.def};
        if (target == nullptr || !is_overridable_code(*target)) return {};
        CalleeAllocation found = answer_for(*target);
        if (found.occasion == Occasion::Always) found.occasion = Occasion::Sometimes;
        return found;
    }

    // What the methods of Object and Encoding do says nothing about their overrides.
    static bool is_overridable_code(const Method& method) {
        return method.def->has_body() && method.owner->primitive != ElementType::Object &&
               !method.owner->is_interface() && !method.owner->is("System.Text", "Encoding");
    }

    struct Reached {
        const Method* method;
        unsigned conditions;  // The calls on the way that are not made on every path.
        bool grows;
    };

    static CalleeAllocation key_box(const Method* callee, const MethodDef& place) {
        if (!is_default_equality(*callee) || !lacks_equatable(callee->owner->arguments[0])) return {};
        const Type* key = callee->owner->arguments[0];
        return {Occasion::KeyBox, key, heap_size(key), &place};
    }

    static const Method* target_of(const BodyEvent& call, const Substitution& substitution) {
        const Type* constraint = call.type != nullptr ? substitute(call.type, substitution) : nullptr;
        return certain_target({substitute(call.callee, substitution), call.is_virtual, constraint});
    }

    // An allocation on every call says most, and then the box of a key, which is one on nearly every call.
    CalleeAllocation search(const Method& start) const {
        const bool may_box_keys = std::ranges::any_of(start.owner->arguments, lacks_equatable) ||
                                  std::ranges::any_of(start.arguments, lacks_equatable);
        try {
            CalleeAllocation found = nearest(start, Goal::Certain);
            if (found.occasion == Occasion::Never && may_box_keys) found = nearest(start, Goal::KeyBox);
            if (found.occasion != Occasion::Never) return found;
            found = nearest(start, Goal::Any);
            if (found.occasion == Occasion::Enumerator) {
                found.without_enumerator =
                    start.owner->universe->arena().make<CalleeAllocation>(nearest(start, Goal::AnyButEnumerator));
            }
            if (found.occasion != Occasion::Never) return found;
            // A ToString in which no allocation is found returns a constant, as that of bool does.
            const Type* result = signature_of(start).result;
            if (start.def->assembly().is_framework() && result->primitive != ElementType::String &&
                usually_makes_result(start)) {
                return {Occasion::Sometimes, result, {}, start.def};
            }
            found = nearest(start, Goal::Rare);
            if (found.occasion != Occasion::Never) found.occasion = Occasion::Rare;
            return found;
        } catch (const Error&) {
            // Generic recursion has made a type too large to spell.
            return {Occasion::Rare, nullptr, {}, start.def};
        }
    }

    static bool meets(Goal goal, Occasion occasion) {
        if (goal == Goal::KeyBox) return occasion == Occasion::KeyBox;
        return occasion != Occasion::Never && (goal != Goal::AnyButEnumerator || occasion != Occasion::Enumerator);
    }

    // Behind more conditions than this, what is found is mostly for rare arguments or for the first call.
    static unsigned max_conditions(Goal goal, bool grows) {
        if (goal == Goal::Certain) return 0;
        if (goal == Goal::Rare) return UINT_MAX;
        return goal == Goal::KeyBox || grows ? 4 : 2;
    }

    CalleeAllocation nearest(const Method& start, Goal goal) const {
        constexpr size_t max_methods_for_rare = 48;
        const unsigned max_depth = goal == Goal::Rare ? UINT_MAX : 12;
        boost::unordered_flat_set<const Method*> seen = {&start};
        std::vector<Reached> level = {{&start, 0, grows_container(*start.def)}}, next;
        for (unsigned depth = 0; depth < max_depth && !level.empty(); ++depth) {
            // What is too large to search is not proved free.
            if (goal == Goal::Rare && seen.size() > max_methods_for_rare)
                return {Occasion::Rare, nullptr, {}, start.def};
            for (const Reached& reached : level) {
                for (const BodyEvent& event : events_of(*reached.method->def)) {
                    const unsigned conditions = reached.conditions + (event.always ? 0 : 1);
                    if (conditions > max_conditions(goal, reached.grows)) continue;
                    const Method* callee = nullptr;
                    CalleeAllocation found = follow(event, *reached.method, callee);
                    if (meets(goal, found.occasion)) {
                        if (conditions != 0 && found.occasion <= Occasion::Sometimes) {
                            found.occasion = reached.grows ? Occasion::Growth : Occasion::Sometimes;
                        }
                        return found;
                    }
                    if (callee != nullptr && seen.insert(callee).second) {
                        next.push_back({callee, conditions, reached.grows || grows_container(*callee->def)});
                    }
                }
            }
            level = std::exchange(next, {});
        }
        return {};
    }

    // Gives the event's allocation, or else sets the callee to look into.
    CalleeAllocation follow(const BodyEvent& event, const Method& owner, const Method*& callee) const {
        const Substitution substitution = owner.substitution();
        if (event.callee == nullptr) {
            const Type* type = substitute(event.type, substitution);
            if (event.is_box && !type->is_value_type()) return {};
            return {Occasion::Always, type, event.bytes || type->is_array() ? event.bytes : heap_size(type), owner.def};
        }
        if (event.is_virtual && is_default_equality(*event.callee)) {
            return key_box(substitute(event.callee, substitution), *owner.def);
        }
        const Method* target = target_of(event, substitution);
        if (target == nullptr) {
            if (event.type != nullptr) return {};
            const bool enumerates = gets_enumerator(*event.callee);
            if (!enumerates && !usually_makes_result(*event.callee)) return {};
            const Type* result = signature_of(*substitute(event.callee, substitution)).result;
            return {enumerates ? Occasion::Enumerator : Occasion::Sometimes, result, {}, owner.def};
        }
        if (const RuntimeEffect effect = models_.effect_of(*target->def); effect != RuntimeEffect::None) {
            CalleeAllocation made = runtime_allocation(*target, effect);
            made.place = owner.def;
            return made;
        }
        callee = target;
        return {};
    }

    BodyEvents events_of(const MethodDef& def) const {
        if (def.missing || !def.has_body() || def.assembly().is_reference_assembly()) return {};
        return *events_[def].get([&] {
            Arena& arena = def.assembly().universe().arena();
            try {
                return arena.make<BodyEvents>(arena.copy(read_events(def)));
            } catch (const InvalidIl&) {
                return arena.make<BodyEvents>();
            }
        });
    }

    static bool has_no_events(const MethodDef& def) {
        using enum Opcode;
        for (IlReader reader(il_body_of(def).code); !reader.at_end();) {
            const Opcode opcode = reader.next().opcode;
            if (opcode == Call || opcode == Callvirt || opcode == Newobj || opcode == Newarr || opcode == Box)
                return false;
        }
        return true;
    }

    std::vector<BodyEvent> read_events(const MethodDef& def) const {
        std::vector<BodyEvent> events;
        if (only_computes(def) || has_no_events(def)) return events;
        thread_local ir::Body body;
        ir::import_body(def.self, body);
        const std::vector<Frequency> frequencies = block_frequencies(body, throw_helpers_);
        for (const ir::BlockId block : body.block_ids()) {
            const Frequency frequency = frequencies[ir::index_of(block)];
            if (frequency == Frequency::Once || frequency == Frequency::Throw) continue;
            for (const ir::Value value : body.code(block)) {
                if (std::optional<BodyEvent> event = event_of(body, value)) {
                    event->always = frequency == Frequency::Always;
                    events.push_back(*event);
                }
            }
        }
        return events;
    }

    std::optional<BodyEvent> event_of(const ir::Body& body, ir::Value value) const {
        const ir::Instruction& instruction = body[value];
        const bool calls = instruction.is_call() || instruction.op == Op::NewObject;
        if (!calls && instruction.op != Op::Box && instruction.op != Op::NewArray) return std::nullopt;
        if (const std::optional<Site> site = site_of(body, value); site && site->type != nullptr) {
            const bool is_box = site->kind == SiteKind::Box;
            if (is_box && (!box_pattern(body, value).empty() || (!calls && is_cast_at_once(body, value)))) {
                return std::nullopt;
            }
            return BodyEvent{.type = site->type, .bytes = site->bytes, .is_box = is_box};
        }
        if (!calls || instruction.method->def->missing) return std::nullopt;
        const RuntimeEffect effect = models_.effect_of(*instruction.method->def);
        if (effect != RuntimeEffect::None && effect < RuntimeEffect::NewInstance) return std::nullopt;
        return BodyEvent{.callee = instruction.method,
                         .type = instruction.op == Op::NewObject ? nullptr : body.constraint(value),
                         .is_virtual = instruction.op == Op::CallVirtual};
    }

    const RuntimeModels& models_;
    const ThrowHelpers& throw_helpers_;
    PerMethod<Lazy<BodyEvents>> events_;
    mutable ConcurrentMap<const Method*, const CalleeAllocation*> answers_;
};

LibraryCalls::LibraryCalls(const RuntimeModels& models, const ThrowHelpers& throw_helpers)
    : search_(std::make_unique<Search>(models, throw_helpers)) {}

LibraryCalls::~LibraryCalls() = default;

void LibraryCalls::find_sites(const ir::Body& body, Tier tier, std::vector<Site>& sites) const {
    // Both the sites and the instructions come in the order of the IL.
    const size_t earlier_sites = sites.size();
    size_t next_site = 0;
    for (const ir::Value value : body.values()) {
        const ir::Instruction& call = body[value];
        if ((!call.is_call() && call.op != Op::NewObject) || call.block == ir::BlockId::None) continue;
        while (next_site < earlier_sites && sites[next_site].value < value) ++next_site;
        if (next_site < earlier_sites && sites[next_site].value == value) continue;
        const CalleeAllocation allocation = search_->allocation_of_call(body, value);
        if (allocation.occasion == Occasion::Never) continue;
        const bool profile_helps = allocation.occasion == Occasion::Enumerator && gets_enumerator(*call.method) &&
                                   !call.method->owner->arguments.empty() && tier == Tier::Optimized &&
                                   has(body.universe().runtime(), trait::clones_loops_for_enumerators);
        sites.push_back(
            {.method = body.method->def,
             .value = value,
             .offset = call.offset,
             .kind = SiteKind::Call,
             .occasion = allocation.occasion,
             .type = allocation.type,
             .bytes = allocation.bytes,
             .fate_reason = profile_helps ? "only PGO would remove it, where one type of collection prevails" : "",
             .detail = detail_of(allocation),
             .allocated_in = allocation.place});
    }
}

}  // namespace unheap
