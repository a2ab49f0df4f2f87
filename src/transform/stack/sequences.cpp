#include "transform/stack/sequences.h"

#include <algorithm>
#include <array>
#include <optional>

#include "analysis/generated_code.h"
#include "transform/stack/list_safety.h"
#include "transform/stack/residents.h"
#include "types/hierarchy.h"
#include "types/inputs/framework_target.h"

namespace unheap::transform::stack {
namespace {

using namespace ir;

// As the support library's enum Traits has them.
constexpr uint32_t unknown_source = 1, indexed = 2, indexed_list = 4, projected = 8, unguarded = 16, bare = 32,
                   may_run_on_framework = 64, shows_capacity = 128, limited = 256, subclassed = 512, sliced = 1024,
                   projected_slice = 2048;
// The framework uses vector instructions, whose overflow differs from a loop's, only on longer arrays.
constexpr int32_t shortest_vectorized_array = 16;

bool is_support_type(const Type* type, std::string_view name) { return type->is(generated_namespace, name); }

const Type* cursor_of(const Type* model) {
    const auto parameters = generic_parameters(*model->def);
    const auto found = std::ranges::find(parameters, "TCursor", &GenericParameter::name);
    return found != parameters.end() ? model->arguments[static_cast<size_t>(found - parameters.begin())] : nullptr;
}

// Here `unguarded` only says that there may be a list.
uint32_t traits_on_heap(const Type* cursor) {
    if (is_support_type(cursor, "ArrayCursor`1")) return bare | indexed;
    if (is_support_type(cursor, "ListCursor`1")) return bare | indexed_list | unguarded;
    return is_support_type(cursor, "AnyCursor`1") ? bare | unknown_source | unguarded : bare | subclassed;
}

// By object. A query that is built up in one variable is among its own sources, and then nothing is known of it.
using KnownTraits = std::array<std::optional<uint32_t>, object_limit>;

uint32_t traits_of_chain(const Plan& plan, Mask source, const Type* cursor, KnownTraits& known);

uint32_t traits_of_object(const Plan& plan, const Object& object, KnownTraits& known) {
    const Shape& shape = *object.shape;
    if (shape.kind == ShapeKind::Array)
        return indexed | (object.length >= 0 && object.length < shortest_vectorized_array ? 0 : bare);
    if (!is_model_shape(shape)) return is_state_machine(*shape.type->def) ? 0 : unknown_source | bare;
    const Type* kind = base_of(shape.type);
    if (is_support_type(kind, "Streaming`1")) return 0;
    if (is_support_type(kind, "Counting`1")) return indexed;
    const bool filters = is_support_type(kind, "Filtering`1"), projects = is_support_type(kind, "Projecting`1");
    const bool limits = is_support_type(kind, "Limiting`1");
    if (!filters && !projects && !limits && !is_support_type(kind, "Skipping`1")) return unknown_source;
    const uint32_t inner = traits_of_chain(plan, object.slots[0], cursor_of(shape.type), known) & ~bare;
    if (filters) return inner & unguarded;
    if (projects) return inner | projected | ((inner & sliced) != 0 ? projected_slice : 0);
    return inner | sliced | (limits ? limited : 0);
}

uint32_t traits_of_chain(const Plan& plan, Mask source, const Type* cursor, KnownTraits& known) {
    source = plan.resolved(source);
    uint32_t traits = (source & heap_bit) != 0 ? traits_on_heap(cursor) : 0;
    for_each_object(source, [&](unsigned object) {
        if (!known[object]) {
            known[object] = unknown_source | unguarded;
            known[object] = traits_of_object(plan, plan.objects[object], known);
        }
        traits |= known[object].value_or(unknown_source);
    });
    return traits;
}

// Whether a callback of the chain, or `callback`, may change a list.
bool callbacks_may_change_lists(const Plan& plan, Mask source, Mask callback) {
    bool may_change = false;
    for_each_object(plan.reachable_from(source), [&](unsigned number) {
        const Object& object = plan.objects[number];
        for (size_t slot = 0; is_model_shape(*object.shape) && slot < object.slots.size(); ++slot) {
            if (object.shape->fields[slot]->type->is_delegate()) callback |= plan.resolved(object.slots[slot]);
        }
    });
    for_each_object(callback, [&](unsigned object) {
        const Binding& binding = plan.objects[object].shape->binding;
        may_change |= binding.function == nullptr || (binding.is_virtual && !is_final(*binding.function)) ||
                      may_change_a_list(plan.rewrite.shop, *binding.function->def);
    });
    return may_change || (callback & heap_bit) != 0;
}

// Whether any input asks a list for its capacity.
struct CapacityReads {
    explicit CapacityReads(Workshop& shop) {
        for (const Assembly* input : shop.universe.inputs()) {
            const Metadata& metadata = input->metadata();
            for (const uint32_t row : metadata.rows(Table::MemberRef)) {
                const auto member = metadata.row<MemberRefRow>(row);
                const std::string_view name = metadata.string(member.name);
                exist |= (name == "get_Capacity" || name == "EnsureCapacity") &&
                         name_of_type(metadata, member.parent).name == "List`1";
            }
        }
    }

    bool exist = false;
};

// From .NET 9 on, ToList leaves no spare room after a Where or a Select, and its model never does.
bool list_has_exact_capacity(const Plan& plan, Mask source, const FrameworkTarget& target) {
    bool is_exact = target.family == FrameworkFamily::Core && target.major >= 9;
    for_each_object(source, [&](unsigned object) {
        const Shape& shape = *plan.objects[object].shape;
        const Type* kind = is_model_shape(shape) ? base_of(shape.type) : shape.type;
        is_exact &= is_support_type(kind, "Filtering`1") || is_support_type(kind, "Projecting`1");
    });
    return is_exact;
}

// The next instruction that does something, across jumps.
Value next_effect(const Body& body, Value from) {
    for (int steps = 0; steps < 16; ++steps) {
        const Instruction& it = body[from];
        if (it.op != Op::Jump && it.op != Op::LoadVariable && it.op != Op::StoreVariable) return from;
        from = it.op == Op::Jump ? body[body.successors(it.block)[0]].first : it.next;
    }
    return Value::None;
}

// A catch inside the enumerator's life could ask for another step after an exception.
bool catches_between(const Body& body, RegionId inner, RegionId outer) {
    return std::ranges::any_of(body.regions, [&](const Region& handler) {
        const bool catches = handler.kind == RegionKind::Catch || handler.kind == RegionKind::FilteredCatch;
        return catches && body.is_within(inner, handler.guarded) && !body.is_within(outer, handler.guarded);
    });
}

// Whether `step` can run again, without `request` running first, after it has said that nothing is left.
bool steps_past_the_end(const Body& body, Value request, Value step, BlockId exit) {
    std::vector<bool> seen(body.blocks.size());
    for (std::vector<BlockId> pending{exit}; !pending.empty();) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (block == body[request].block || seen[index_of(block)]) continue;
        if (block == body[step].block) return true;
        seen[index_of(block)] = true;
        std::ranges::copy(body.successors(block), std::back_inserter(pending));
    }
    return false;
}

// There the enumerator is in a field that only the compiler's code for the loop can name.
bool is_foreach_in_iterator(const Body& body, Value store) {
    const Field* enumerator = body[store].field;
    Value at = body[store].next;
    while (body[at].op != Op::StoreField) at = body[at].next;
    at = next_effect(body, body[at].next);
    if (at == Value::None || body[at].op != Op::LoadField || body[at].field != enumerator) return false;
    const Instruction& step = body[body[at].next];
    return enumerator->def->name.starts_with("<>") && step.op == Op::CallVirtual &&
           step.method->def->name == "MoveNext";
}

bool is_loop_from(const Body& body, Value request, Value step) {
    if (step == Value::None || body[step].op != Op::CallVirtual || body[step].method->def->name != "MoveNext")
        return false;
    const Instruction& test = body[body[step].next];
    if (test.op != Op::Branch || test.argument_count != 1 || body.argument(body[step].next, 0) != step) return false;
    const auto targets = body.successors(test.block);
    const bool loops_if_taken = test.opcode == Opcode::Brtrue;
    const Value read = next_effect(body, body[targets[loops_if_taken ? 0 : 1]].first);
    return read != Value::None && body[read].op == Op::CallVirtual && body[read].method->def->name == "get_Current" &&
           !catches_between(body, body[test.block].region, body[body[request].block].region) &&
           !steps_past_the_end(body, request, step, targets[loops_if_taken ? 1 : 0]);
}

}  // namespace

bool is_intrinsic_named(const Method& method, std::string_view name) {
    return method.is(generated_namespace, "Intrinsics", name);
}

bool dispatches_on_first_argument(const Body& body, Value call) {
    const Instruction& it = body[call];
    if (it.op == Op::NewObject || it.argument_count == 0 || !body[body.argument(call, 0)].type->is_reference())
        return false;
    return signature_of(*it.method).has_this() || is_intrinsic_named(*it.method, "Read");
}

bool is_model_shape(const Shape& shape) { return is_model_class(shape.type); }

const Method* reader_maker(const Rewrite& rewrite, const Method& read, const Shape* shape) {
    const Type* readers = rewrite.shop.support.type("Readers");
    const TypeList element = read.arguments.first(1);
    if (shape == nullptr) return SupportLibrary::method(readers, "OfHeap", read.arguments);
    if (shape->type == vector_of(element[0])) return SupportLibrary::method(readers, "OfArray", element);
    if (shape->kind != ShapeKind::Object) return nullptr;
    if (!is_model_shape(*shape))
        return is_state_machine(*shape->type->def) ? SupportLibrary::method(readers, "OfIterator", element) : nullptr;
    const Method* maker = SupportLibrary::method(readers, "OfSequence", element);
    return is_instance_of(shape->type, signature_of(*maker).parameters[0]) == Answer::Yes ? maker : nullptr;
}

uint32_t traits_of(const Plan& plan, Mask source, Mask callback, const Type* cursor) {
    KnownTraits known;
    uint32_t traits = traits_of_chain(plan, source, cursor, known);
    if ((traits & unguarded) != 0 && !callbacks_may_change_lists(plan, source, callback)) traits &= ~unguarded;
    const FrameworkTarget target = framework_target_of(plan.rewrite.target.module());
    if (target.family != FrameworkFamily::Core) traits |= may_run_on_framework;
    if (plan.rewrite.shop.state<CapacityReads>().exist && !list_has_exact_capacity(plan, source, target))
        traits |= shows_capacity;
    return traits;
}

bool is_enumerator_request(const Method& method) {
    return method.is("System.Collections.Generic", "IEnumerable`1", "GetEnumerator");
}

bool is_plain_foreach(const Body& body, const Uses& uses, Value call) {
    const auto stores = uses.of(call);
    if (stores.size() == 1 && stores_resource(body, stores[0])) return is_foreach_in_iterator(body, stores[0]);
    if (stores.size() != 1 || body[stores[0]].op != Op::StoreVariable || body[body[stores[0]].variable].address_taken)
        return false;
    // The compiler gives loops that follow each other one variable, so each store must start a loop.
    const VariableId enumerator = body[stores[0]].variable;
    size_t loops = 0, steps = 0, reads = 0;
    const auto is_enumerator = [&](Value value) {
        return body[value].op == Op::LoadVariable && body[value].variable == enumerator;
    };
    for (const Value access : uses.of(enumerator)) {
        if (body[access].op == Op::StoreVariable) {
            const Value step = next_effect(body, access);
            if (!is_loop_from(body, access, step) || !is_enumerator(body.argument(step, 0))) return false;
            ++loops;
            continue;
        }
        for (const Value user : uses.of(access)) {
            const std::string_view name = body[user].op == Op::CallVirtual ? body[user].method->def->name : "";
            const bool is_in_finally = body[body[body[user].block].region].kind == RegionKind::Finally;
            steps += name == "MoveNext" ? 1 : 0;
            reads += name == "get_Current" ? 1 : 0;
            if (name != "MoveNext" && name != "get_Current" &&
                !(is_in_finally && (name == "Dispose" || body[user].op == Op::Branch))) {
                return false;
            }
        }
    }
    const auto disposes = [&](const Region& region) {
        return region.kind == RegionKind::Finally && is_enumerator(body[region.entry].first);
    };
    return steps == loops && reads == loops &&
           static_cast<size_t>(std::ranges::count_if(body.regions, disposes)) == loops;
}

bool enumerates_on_heap(const Workshop& shop, const Body& body, Value call) {
    const Method& method = *body[call].method;
    if (body[call].argument_count < 2 || !method.owner->is("System.Linq", "Enumerable") ||
        shop.support.models_of(*method.def).empty()) {
        return false;
    }
    const Type* result = signature_of(method.def->self).result;
    if (result->is_interface()) return false;
    // From .NET 9 on, the searches go through arrays and lists as spans.
    const Type* source = body[body.argument(call, 0)].type;
    const std::string_view name = method.def->name;
    const bool has_span_path = !name.starts_with("M") && name != "Sum" && shop.universe.runtime() <= Runtime::Net9;
    return !has_span_path || !(source->is_array() || source->is("System.Collections.Generic", "List`1"));
}

}  // namespace unheap::transform::stack
