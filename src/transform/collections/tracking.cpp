#include "transform/collections/tracking.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>

#include "types/hierarchy.h"

namespace unheap::transform::collections {
namespace {

using namespace ir;

constexpr size_t max_tracked_frames = 96, max_tracked_facts = 4000, max_path_depth = 12;

constexpr std::string_view outlives_call = "it can outlive the call";
constexpr std::string_view unknown_use = "it is used in a way that is not recognised";
constexpr std::string_view unseen_code = "it reaches code that cannot be seen";
constexpr std::string_view unlisted_member = "it reaches a framework member that could keep it or show its capacity";
constexpr std::string_view too_far = "it travels too far to be followed";

// The way from a value to the collection. Paths are interned.
struct Path {
    enum class Step : uint8_t { None, Address, Field, Element };

    Step step = Step::None;
    Role role = Role::Itself;  // At the end of the path.
    uint8_t depth = 0;
    const Path* rest = nullptr;
    const FieldDef* field = nullptr;
    const Type* exact = nullptr;  // Of the object that has the field; null for a struct.

    bool operator==(const Path&) const = default;
};

struct TrackedFrame;

// A call, or the making of a delegate, that leads to a frame.
struct Entrance {
    TrackedFrame* caller;
    Value at;
    bool operator==(const Entrance&) const = default;
};

// What a frame hands to its callers: its result, or what one of its arguments leads to.
struct Output {
    static constexpr uint32_t result = UINT32_MAX;
    uint32_t position;
    const Path* path;
    bool operator==(const Output&) const = default;
};

struct TrackedFrame {
    const Body& body;
    const Uses& uses;
    std::vector<Entrance> entrances;
    std::vector<Output> outputs;
};

// `Origin` goes against the flow: the collection was stored in what the value points to, so that must be found.
enum class FactKind : uint8_t { Value, Variable, Origin };

struct Fact {
    TrackedFrame* frame;
    FactKind kind;
    uint32_t id;
    const Path* path;
    Value culprit;
};

// As the references to objects on the stack are.
bool makes_pointer(const Instruction& instruction) {
    return instruction.op == Op::Unary && (instruction.opcode == Opcode::ConvU || instruction.opcode == Opcode::ConvI);
}

// Such a method can turn a reference into a pointer.
bool is_unchecked(const Method& method) {
    return method.def->missing || method.owner->is(compiler_services, "Unsafe") ||
           (method.def->flags & method_flag::pinvoke) != 0;
}

// Twins are never copied, so such a field gets its value only from a StoreField.
bool links_twins(const Field& field) {
    return !field.def->owner->token && !field.def->missing && field.type->stack == StackKind::NativeInt;
}

class Tracker {
public:
    Tracker(Callees& callees, std::span<const OriginStep> origin, const TrackingRules& rules)
        : callees_(callees), rules_(rules), origin_(origin) {}

    Usage run() {
        for (size_t step = 0; step < origin_.size(); ++step) {
            TrackedFrame* caller = step == 0 ? nullptr : &frames_.back();
            frames_.push_back({*origin_[step].body, *origin_[step].uses});
            if (caller != nullptr) frames_.back().entrances.push_back({caller, origin_[step - 1].at});
        }
        const Instruction& site = frames_.back().body[origin_.back().at];
        collection_ = collection_made_by(site);
        add(frames_.back(), origin_.back().at, end_in(site.type == collection_ ? Role::Itself : Role::Writer));
        // The method's own uses come first, for they refuse most collections without a callee being read.
        while (usage_.refusal.empty() && !(near_.empty() && far_.empty())) {
            std::vector<Fact>& pending = near_.empty() ? far_ : near_;
            const Fact fact = pending.back();
            pending.pop_back();
            follow(fact);
        }
        return std::move(usage_);
    }

private:
    using Step = Path::Step;

    bool is_root(const TrackedFrame& frame) const { return &frame == &frames_.front(); }

    void refuse(std::string_view reason) {
        if (!usage_.refusal.empty()) return;
        usage_.refusal = reason;
        usage_.culprit = culprit_;
    }

    const Path* intern(const Path& path) {
        const auto known = std::ranges::find(paths_, path);
        return known != paths_.end() ? &*known : &paths_.emplace_back(path);
    }
    const Path* end_in(Role role) { return intern({.role = role}); }
    const Path* through(Step step, const Path* rest, const FieldDef* field = nullptr, const Type* exact = nullptr) {
        if (rest->depth == max_path_depth) refuse(too_far);
        return intern({step, rest->role, static_cast<uint8_t>(rest->depth + 1), rest, field, exact});
    }
    const Path* address_of(const Path* rest) { return through(Step::Address, rest); }

    void add(TrackedFrame& frame, FactKind kind, uint32_t id, const Path* path) {
        if (!known_.insert({&frame, uint64_t{id} << 2 | static_cast<uint8_t>(kind), path}).second) return;
        if (known_.size() > max_tracked_facts) refuse(too_far);
        (is_root(frame) ? near_ : far_).push_back({&frame, kind, id, path, culprit_});
    }
    void add(TrackedFrame& frame, Value value, const Path* path) { add(frame, FactKind::Value, index_of(value), path); }
    void add(TrackedFrame& frame, VariableId variable, const Path* path) {
        add(frame, FactKind::Variable, index_of(variable), path);
    }
    void store_into(TrackedFrame& frame, Value destination, const Path* path) {
        if (rules_.is_keepable && is_root(frame) && path->role == Role::Itself) return refuse(outlives_call);
        add(frame, FactKind::Origin, index_of(destination), path);
    }

    void follow(const Fact& fact) {
        TrackedFrame& frame = *fact.frame;
        const bool is_plain = fact.path == end_in(Role::Itself);
        culprit_ = fact.culprit;
        if (fact.kind == FactKind::Origin) return find_origin(frame, static_cast<Value>(fact.id), fact.path);
        if (fact.kind == FactKind::Variable) {
            const auto variable = static_cast<VariableId>(fact.id);
            if (frame.body[variable].pinned) return refuse(unknown_use);
            if (is_root(frame)) usage_.variables.push_back({variable, is_plain && !frame.body[variable].address_taken});
            for (const Value user : frame.uses.of(variable)) {
                if (frame.body[user].op == Op::LoadVariable) add(frame, user, fact.path);
                if (frame.body[user].op == Op::VariableAddress) add(frame, user, address_of(fact.path));
            }
            return;
        }
        const auto value = static_cast<Value>(fact.id);
        if (is_root(frame)) usage_.values.push_back({value, is_plain});
        for (const Value user : frame.uses.of(value)) {
            if (is_root(frame) && std::ranges::count(rules_.ignored_users, user) != 0) continue;
            if (is_root(frame)) culprit_ = user;
            for (uint32_t position = 0; position < frame.body[user].argument_count; ++position) {
                if (frame.body.argument(user, position) == value) follow_use(frame, user, position, fact.path);
            }
        }
    }

    void follow_use(TrackedFrame& frame, Value user, uint32_t position, const Path* path) {
        const Instruction& instruction = frame.body[user];
        if (path->role == Role::Borrowed && is_root(frame)) usage_.storage_uses.push_back(user);
        if (path->role == Role::Borrowed && follow_borrowed(frame, user, position, path)) return;
        switch (instruction.op) {
            case Op::ArrayLength:
            case Op::LoadElement: return;
            case Op::ElementAddress: return add(frame, user, end_in(Role::Borrowed));
            case Op::StoreElement: return position == 0 ? void() : refuse(outlives_call);
            case Op::StoreVariable: return add(frame, instruction.variable, path);
            case Op::Return: return emit(frame, {Output::result, path});
            case Op::Branch:
            case Op::Compare:
            case Op::InitObject: return;
            case Op::Box:
            case Op::UnboxAny:
            case Op::CastClass:
            case Op::IsInstance: return follow_cast(frame, user, path);
            case Op::Unary:
                return makes_pointer(instruction) && path->step == Step::Address ? add(frame, user, path)
                                                                                 : refuse(unknown_use);
            case Op::Load: return path->step == Step::Address ? add(frame, user, path->rest) : refuse(unknown_use);
            case Op::Store:
                if (position == 1) store_into(frame, frame.body.argument(user, 0), address_of(path));
                return;
            case Op::StoreField:
                return position == 1 ? store_into_field(frame, user, path) : follow_link(frame, user, path);
            case Op::LoadField:
            case Op::FieldAddress: return follow_field_read(frame, user, path);
            case Op::NewObject: return follow_construction(frame, user, position, path);
            case Op::Call:
            case Op::CallVirtual: return follow_call(frame, user, position, path);
            case Op::VirtualFunctionAddress: return;
            case Op::StoreStatic:
            case Op::Throw: return refuse(outlives_call);
            default: return refuse(unknown_use);
        }
    }

    // Whatever code gets a reference or a span, the rules of safety let it out only through the result, or through a
    // ref struct that it may change. False for the uses that are like those of any other alias.
    bool follow_borrowed(TrackedFrame& frame, Value user, uint32_t position, const Path* path) {
        const Instruction& instruction = frame.body[user];
        const Path* borrowed = end_in(Role::Borrowed);
        if (path != borrowed && (path->step != Step::Address || path->rest != borrowed)) return false;
        const bool calls = instruction.is_call() || instruction.op == Op::NewObject;
        const bool reads =
            instruction.op == Op::LoadField || instruction.op == Op::FieldAddress || instruction.op == Op::Load;
        if (!calls && !reads) return false;
        if (calls && is_unchecked(*instruction.method)) refuse(unknown_use);
        if (instruction.type != nullptr && borrows(instruction.type)) add(frame, user, borrowed);
        for (uint32_t other = 0; calls && other < instruction.argument_count; ++other) {
            const Value argument = frame.body.argument(user, other);
            const Type* type = frame.body[argument].type;
            if (other == position || type->kind != TypeKind::ByRef || !is_byref_like(type->element)) continue;
            const bool is_span = type->element->is("System", "Span`1") || type->element->is("System", "ReadOnlySpan`1");
            const bool is_only_read = is_span && other == 0 && instruction.method->owner == type->element &&
                                      !instruction.method->def->is_constructor();
            if (!is_only_read) store_into(frame, argument, address_of(borrowed));
        }
        return true;
    }

    void follow_cast(TrackedFrame& frame, Value cast, const Path* path) {
        const Instruction& instruction = frame.body[cast];
        if (path->step == Step::Element) return refuse(unknown_use);
        const bool tests_type = instruction.op != Op::Box && path == end_in(Role::Itself);
        if (tests_type && is_instance_of(collection_, instruction.operand_type) == Answer::No) return;
        const bool keeps_reference = instruction.operand_type->is_reference();
        // A view can be the collection itself, as `Cast` gives it back.
        const bool may_reveal = path->role == Role::View && path->step == Step::None && instruction.op != Op::Box &&
                                family_of(instruction.operand_type) != nullptr;
        if (may_reveal) return add(frame, cast, end_in(Role::Itself));
        if (!keeps_reference && path->step != Step::None) return refuse(unknown_use);
        add(frame, cast, path);
    }

    // `access` names the field, and has its owner as the first argument.
    void store_into_field(TrackedFrame& frame, Value access, const Path* content) {
        const Field& field = *frame.body[access].field;
        if ((field.def->owner->flags & type_flag::explicit_layout) != 0) return refuse(unknown_use);
        const Path* holder = through(Step::Field, content, field.def);
        store_into(frame, frame.body.argument(access, 0), field.owner->is_value_type() ? address_of(holder) : holder);
    }

    // What is stored through one twin's pointer to another may land in any twin that the pointer is ever set to.
    void follow_link(TrackedFrame& frame, Value store, const Path* owner) {
        const Path* link = owner->step == Step::Address ? owner->rest : owner;
        const Field& field = *frame.body[store].field;
        if (link->field == field.def && links_twins(field))
            store_into(frame, frame.body.argument(store, 1), link->rest);
    }

    void follow_field_read(TrackedFrame& frame, Value read, const Path* path) {
        const Instruction& instruction = frame.body[read];
        if (path->step == Step::Address) path = path->rest;
        if (path->step != Step::Field) return refuse(unknown_use);
        if (path->field != instruction.field->def) {
            const TypeDef& owner = *instruction.field->def->owner;
            const bool is_reinterpreted =
                path->exact == nullptr && &owner != path->field->owner && !is_generated(owner);
            return is_reinterpreted ? refuse(unknown_use) : void();
        }
        add(frame, read, instruction.op == Op::LoadField ? path->rest : address_of(path->rest));
    }

    void find_origin(TrackedFrame& frame, Value value, const Path* path) {
        const Instruction& instruction = frame.body[value];
        const bool is_address = path->step == Step::Address;
        if (instruction.op == Op::Null || (instruction.op == Op::Integer && instruction.integer == 0)) return;
        if (makes_pointer(instruction)) return store_into(frame, frame.body.argument(value, 0), path);
        if (instruction.op == Op::VariableAddress && is_address) return add(frame, instruction.variable, path->rest);
        if (instruction.op == Op::FieldAddress && is_address) return store_into_field(frame, value, path->rest);
        if (instruction.op == Op::LoadField && links_twins(*instruction.field))
            return store_into_field(frame, value, path);
        if (instruction.op == Op::Call) return find_origin_of_result(frame, value, path);
        if (instruction.op == Op::NewObject) return hold_in_new_object(frame, value, path);
        if (instruction.op != Op::LoadVariable || frame.body[instruction.variable].address_taken) {
            return refuse(outlives_call);
        }
        if (index_of(instruction.variable) < frame.body.argument_count)
            emit(frame, {index_of(instruction.variable), path});
        for (const Value user : frame.uses.of(instruction.variable)) {
            if (frame.body[user].op == Op::StoreVariable) store_into(frame, frame.body.argument(user, 0), path);
        }
    }

    // Its constructor has seen it too.
    void hold_in_new_object(TrackedFrame& frame, Value object, const Path* path) {
        const Instruction& instruction = frame.body[object];
        if (path->step == Step::Element && family_of(instruction.type) != nullptr) return add(frame, object, path);
        if (path->step == Step::Address && instruction.type->is_value_type()) {
            add(frame, object, path->rest);
        } else if (path->step == Step::Field && !may_have_finalizer(instruction.type)) {
            path = through(Step::Field, path->rest, path->field, instruction.type);
            add(frame, object, path);
        } else {
            return refuse(outlives_call);
        }
        enter(*instruction.method, {&frame, object}, 0, path);
    }

    void emit(TrackedFrame& frame, Output output) {
        if (is_root(frame)) return refuse(outlives_call);
        if (std::ranges::count(frame.outputs, output) != 0) return;
        frame.outputs.push_back(output);
        for (const Entrance entrance : frame.entrances) deliver(entrance, output);
    }

    void deliver(Entrance entrance, Output output) {
        TrackedFrame& caller = *entrance.caller;
        const Instruction& call = caller.body[entrance.at];
        if (is_root(caller)) culprit_ = entrance.at;
        if (call.op == Op::NewObject && call.type->is_delegate()) {
            const bool is_target = output.position == 0 && output.path->step == Step::Field;
            return is_target ? store_into(caller, caller.body.argument(entrance.at, 0), output.path)
                             : refuse(outlives_call);
        }
        if (output.position == Output::result) return add(caller, entrance.at, output.path);
        if (call.op == Op::NewObject && output.position == 0) return store_into(caller, entrance.at, output.path);
        const Type* constraint = caller.body.constraint(entrance.at);
        if (output.position == 0 && constraint != nullptr && !constraint->is_value_type()) return refuse(outlives_call);
        store_into(caller, caller.body.argument(entrance.at, output.position - (call.op == Op::NewObject ? 1 : 0)),
                   output.path);
    }

    // Null after a refusal.
    TrackedFrame* frame_for(const Method& method, Entrance entrance) {
        const IndexedBody* callee = callees_.body_of(method);
        const auto is_jump = [](const Instruction& each) { return each.op == Op::TailJump; };
        // The frames of the origin belong to the calls that made the collection.
        const auto known =
            std::find_if(frames_.begin() + std::ssize(origin_), frames_.end(),
                         [&](const TrackedFrame& each) { return callee != nullptr && &each.body == &callee->body; });
        const bool is_new = known == frames_.end();
        if (callee == nullptr || (is_new && std::ranges::any_of(callee->body.instructions, is_jump)))
            refuse(unseen_code);
        if (is_new && frames_.size() == max_tracked_frames) refuse(too_far);
        if (!usage_.refusal.empty()) return nullptr;

        TrackedFrame& frame = is_new ? frames_.emplace_back(TrackedFrame{callee->body, callee->uses}) : *known;
        if (std::ranges::count(frame.entrances, entrance) == 0) {
            frame.entrances.push_back(entrance);
            for (const Output output : frame.outputs) deliver(entrance, output);
        }
        return &frame;
    }

    void enter(const Method& method, Entrance entrance, uint32_t position, const Path* path) {
        if (method.owner->primitive == ElementType::Object && path->step == Step::Field) {
            if (method.def->is_constructor() || method.def->name == "GetType") return;
        }
        TrackedFrame* frame = frame_for(method, entrance);
        if (frame == nullptr) return;
        position < frame->body.argument_count ? add(*frame, static_cast<VariableId>(position), path)
                                              : refuse(unseen_code);
    }

    void find_origin_of_result(TrackedFrame& caller, Value call, const Path* path) {
        const Method& method = *caller.body[call].method;
        if (caller.body.constraint(call) != nullptr || callees_.body_of(method) == nullptr)
            return refuse(outlives_call);
        TrackedFrame* callee = frame_for(method, {&caller, call});
        if (callee == nullptr) return;
        for (const BlockId block : callee->body.block_ids()) {
            const Value last = callee->body[block].last;
            if (last != Value::None && callee->body[last].op == Op::Return)
                store_into(*callee, callee->body.argument(last, 0), path);
        }
    }

    // Gives the path of the member's result, or null.
    const Path* apply(const std::optional<MemberUse>& use, const TrackedFrame& frame, Value user) {
        if (!use || (rules_.is_keepable && (use->effects & (effect::removes | effect::inserts_many)) != 0)) {
            refuse(unlisted_member);
            return nullptr;
        }
        usage_.effects |= use->effects;
        if ((use->effects & effect::removes) != 0) {
            const bool is_in_sight = is_root(frame) && frame.body[user].is_call();
            if (is_in_sight) usage_.removals.push_back(user);
            usage_.removes_out_of_sight |= !is_in_sight;
        }
        if ((use->effects & effect::looks_up) != 0) {
            const bool is_in_sight = is_root(frame) && looks_up_one_key(frame.body[user]);
            if (is_in_sight) usage_.look_ups.push_back(user);
            usage_.looks_up_out_of_sight |= !is_in_sight;
        }
        return use->result != Role::None ? end_in(use->result) : nullptr;
    }

    static bool is_library_method(const Method& method) {
        const TypeDef& owner = *method.def->owner;
        return !method.def->missing && (is_framework_code(owner) || (owner.category == Category::Delegate));
    }

    void follow_construction(TrackedFrame& frame, Value object, uint32_t position, const Path* path) {
        const Method& constructor = *frame.body[object].method;
        if (constructor.owner->is_delegate()) return follow_delegate(frame, object, path);
        if (!is_library_method(constructor)) return enter(constructor, {&frame, object}, position + 1, path);
        if (constructor.owner->def->name.starts_with("ValueTuple`")) {
            const Field* item = find_field(constructor.owner, "Item" + std::to_string(position + 1));
            return item != nullptr ? add(frame, object, through(Step::Field, path, item->def)) : refuse(unknown_use);
        }
        if (path->step != Step::None) return refuse(unlisted_member);
        const Path* result = apply(use_as_argument(constructor, position, path->role, collection_), frame, object);
        if (result != nullptr) add(frame, object, result);
    }

    void follow_delegate(TrackedFrame& frame, Value delegate, const Path* target) {
        const Instruction& function = frame.body[frame.body.argument(delegate, 1)];
        if (function.op != Op::FunctionAddress && function.op != Op::VirtualFunctionAddress) return refuse(unknown_use);
        add(frame, delegate, end_in(Role::Callback));
        const Method* method = function.method;
        if (target->step == Step::None && is_library_method(*method)) {
            if (method->def->is_static()) return refuse(unlisted_member);
            if (apply(use_as_receiver(*method, target->role), frame, delegate) != nullptr) refuse(outlives_call);
            return;
        }
        if (target->step == Step::Element) return refuse(unlisted_member);
        if (function.op == Op::VirtualFunctionAddress) method = dispatch(*method, target);
        if (method == nullptr) return refuse(unseen_code);
        enter(*method, {&frame, delegate}, 0, target);
    }

    static const Method* dispatch(const Method& method, const Path* receiver) {
        if (is_final(method)) return &method;
        return receiver->exact != nullptr ? resolve_virtual(receiver->exact, &method) : nullptr;
    }

    void follow_call(TrackedFrame& frame, Value call, uint32_t position, const Path* path) {
        const Method& method = *frame.body[call].method;
        const bool has_receiver = signature_of(method).has_this();
        if (has_receiver && position == 0) return follow_receiver(frame, call, path);
        // These look at a builder's capacity only to choose how to append the same text.
        if (method.is(generated_namespace, "Composing", "IsUnbounded")) return;
        if (method.is(generated_namespace, "Composing", "BeginAppend") ||
            method.is(generated_namespace, "Composing", "EndAppend")) {
            return add(frame, call, path);
        }
        if (!is_library_method(method)) return enter_targets(frame, call, position, path);

        if (path == end_in(Role::Itself) && follow_special_argument(frame, call, position)) return;
        // Such a member only writes through an address.
        if (path->step == Step::Address && family_of(method.owner) != nullptr && only_moves_elements(method)) return;
        const bool is_handler = path->step == Step::Address && path->rest == end_in(Role::View);
        if (path->step != Step::None && !is_handler) return refuse(unlisted_member);
        const bool is_known = is_final(method) || gives_stock_encoding(frame.body[frame.body.argument(call, 0)]);
        if (method.owner->is_delegate() || !is_known) return refuse(unseen_code);
        const uint32_t parameter = position - (has_receiver ? 1 : 0);
        const Path* result = apply(use_as_argument(method, parameter, path->role, collection_), frame, call);
        if (result == nullptr) return;
        if (!method.def->is_constructor()) return add(frame, call, result);
        if (!method.owner->is_value_type()) return refuse(outlives_call);
        store_into(frame, frame.body.argument(call, 0), address_of(result));
    }

    bool follow_special_argument(TrackedFrame& frame, Value call, uint32_t position) {
        const Method& method = *frame.body[call].method;
        if (rules_.is_keepable) return false;
        if (position != 0 && stores_as_element(method, position - 1, collection_)) {
            usage_.is_nested = true;
            store_into(frame, frame.body.argument(call, 0), through(Step::Element, end_in(Role::Itself)));
            return true;
        }
        const bool makes_span = method.def->name == "AsSpan";
        if (!is_root(frame) || !method.owner->is("System.Runtime.InteropServices", "CollectionsMarshal") ||
            (!makes_span && method.def->name != "SetCount")) {
            return false;
        }
        usage_.storage_uses.push_back(call);
        if (makes_span) add(frame, call, end_in(Role::Borrowed));
        return true;
    }

    // What comes out of a collection of collections is the inner one, or leads to it, if its type says so.
    const Path* path_for_element(const Type* type) {
        if (type == collection_) return end_in(Role::Itself);
        const bool mentions =
            std::ranges::any_of(type->arguments, [&](const Type* part) { return path_for_element(part) != nullptr; });
        return mentions ? through(Step::Element, end_in(Role::Itself)) : nullptr;
    }

    void follow_outer_collection(TrackedFrame& frame, Value call) {
        const Method& method = *frame.body[call].method;
        const bool is_typed = method.owner->arguments.empty() || path_for_element(method.owner) != nullptr;
        if (!is_library_method(method) || !is_typed || !only_moves_elements(method)) return refuse(unlisted_member);
        const Signature& signature = signature_of(method);
        if (const Path* result = path_for_element(signature.result)) add(frame, call, result);
        for (size_t parameter = 0; parameter < signature.parameters.size(); ++parameter) {
            const Type* type = signature.parameters[parameter];
            const Path* written = type->kind == TypeKind::ByRef ? path_for_element(type->element) : nullptr;
            if (written != nullptr) store_into(frame, frame.body.argument(call, parameter + 1), address_of(written));
        }
    }

    // Null unless the call itself shows it.
    static const Type* exact_receiver(const TrackedFrame& frame, Value call) {
        if (is_final(*frame.body[call].method)) return nullptr;
        const Instruction* receiver = &frame.body[frame.body.argument(call, 0)];
        if (receiver->op == Op::LoadVariable) {
            const Value only = frame.uses.only_value_of(frame.body, receiver->variable);
            if (only != Value::None && frame.body[only].op == Op::NewObject) receiver = &frame.body[only];
        }
        const Type* type = receiver->type;
        const bool is_class = type->def != nullptr && type->def->category == Category::Class;
        return is_class && (receiver->op == Op::NewObject || type->def->is_sealed()) ? type : nullptr;
    }

    void enter_targets(TrackedFrame& frame, Value call, uint32_t position, const Path* path) {
        const Instruction& instruction = frame.body[call];
        const Type* constraint = frame.body.constraint(call);
        std::vector<const Method*> targets{instruction.method};
        if (constraint != nullptr && constraint->is_value_type()) {
            targets = {resolve_virtual(constraint, instruction.method)};
        } else if (const Type* exact = instruction.op == Op::CallVirtual ? exact_receiver(frame, call) : nullptr) {
            targets = {resolve_virtual(exact, instruction.method)};
        } else if (constraint != nullptr || instruction.op == Op::CallVirtual) {
            targets = callees_.hierarchies().targets_of(*instruction.method);
        }
        if (targets.empty() || targets[0] == nullptr) return refuse(unseen_code);
        for (const Method* target : targets) enter(*target, {&frame, call}, position, path);
    }

    void follow_receiver(TrackedFrame& frame, Value call, const Path* path) {
        const Instruction& instruction = frame.body[call];
        const Method* method = instruction.method;
        const Type* constraint = frame.body.constraint(call);
        const bool is_struct = (constraint != nullptr ? constraint : method->owner)->is_value_type();
        const Path* object = path->step == Step::Address && (is_struct || constraint != nullptr) ? path->rest : path;
        if (object->step == Step::Element) return follow_outer_collection(frame, call);
        if (object->step == Step::None) {
            const auto use = is_library_method(*method) ? use_as_receiver(*method, object->role) : std::nullopt;
            if (const Path* result = apply(use, frame, call)) add(frame, call, result);
            return;
        }
        if (instruction.op == Op::CallVirtual) {
            method =
                is_struct && constraint != nullptr ? resolve_virtual(constraint, method) : dispatch(*method, object);
        }
        if (method == nullptr || method->owner->is_value_type() != is_struct) return refuse(unseen_code);
        enter(*method, {&frame, call}, 0, is_struct ? path : object);
    }

    Callees& callees_;
    const TrackingRules& rules_;
    std::span<const OriginStep> origin_;
    const Type* collection_ = nullptr;

    std::deque<Path> paths_;
    std::deque<TrackedFrame> frames_;  // Those of the origin come first.
    boost::unordered_flat_set<std::tuple<const TrackedFrame*, uint64_t, const Path*>> known_;
    std::vector<Fact> near_, far_;
    Value culprit_ = Value::None;
    Usage usage_;
};

}  // namespace

Usage track_collection(Callees& callees, std::span<const OriginStep> origin, const TrackingRules& rules) {
    return Tracker(callees, origin, rules).run();
}

}  // namespace unheap::transform::collections
