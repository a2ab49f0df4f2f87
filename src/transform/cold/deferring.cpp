// Writes the code for one deferred object: its maker, and the changes to each body that it is followed through.
#include <algorithm>
#include <map>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/operands.h"
#include "transform/cold/additions.h"

namespace unheap::transform::cold {
namespace {

using namespace ir;

bool has_slot(Slots slots, size_t slot) { return (slots >> slot & 1) != 0; }

// Where one body keeps a part of the object's state: in a variable, or in its caller's variable.
struct Cell {
    VariableId variable = VariableId::None;
    const Type* type = nullptr;
    bool is_borrowed = false;

    Value read(Builder& code) const { return is_borrowed ? code.load(type, code.load(variable)) : code.load(variable); }
    Value address(Builder& code) const { return is_borrowed ? code.load(variable) : code.address(variable); }
    void write(Builder& code, Value value) const {
        is_borrowed ? code.store(type, code.load(variable), value) : code.store(variable, value);
    }
};

// The methods that all bodies call for one object. Each is written when it is first asked for.
class Helpers {
public:
    Helpers(Rewrite& subject, Additions& added, const Body& origin, const Deferral& planned)
        : rewrite(subject), additions(added), deferral(planned), recipe(planned.recipe), origin_(origin) {}

    Rewrite& rewrite;
    Additions& additions;
    const Deferral& deferral;
    const Recipe& recipe;

    const Type* reference_type() const { return origin_[recipe.site].type; }

    // Takes the inputs, then the slots that are written anywhere.
    const Method* maker() {
        if (maker_ != nullptr) return maker_;
        std::vector<const Type*> parameters;
        for (const Input& input : recipe.inputs) parameters.push_back(input.type);
        for (size_t slot = 0; slot < deferral.slots.size(); ++slot) {
            if (has_slot(deferral.trace.written, slot)) parameters.push_back(deferral.slots[slot].type);
        }
        const Method& original = recipe.kind == Kind::Object ? *origin_[recipe.site].method : *origin_.method;
        Body body = additions.start(original, reference_type(), parameters);
        if (recipe.kind == Kind::Object) body.frames.push_back({find_method(recipe.type, ".ctor")->def});
        for (const Frame& frame : origin_.frames) body.frames.push_back({frame.method});
        Builder code(body, BlockId::Entry, 0);
        const Value made = repeat_steps(code);
        auto parameter = static_cast<uint32_t>(recipe.inputs.size());
        for (size_t slot = 0; slot < deferral.slots.size(); ++slot) {
            if (has_slot(deferral.trace.written, slot)) fill_slot(code, made, slot, code.load(VariableId(parameter++)));
        }
        code.return_value(made);
        return maker_ = additions.finish(std::move(body), original, false);
    }

    // Takes the delegate's target, if any, and the arguments of `invoke`.
    const Method* invoker(const Method& invoke) {
        if (invoker_ != nullptr) return invoker_;
        std::vector<const Type*> parameters;
        for (const Input& input : recipe.inputs) parameters.push_back(input.type);
        std::ranges::copy(signature_of(invoke).parameters, std::back_inserter(parameters));
        Body body = additions.start(*recipe.function, signature_of(invoke).result, parameters);
        Builder code(body, BlockId::Entry, 0);
        std::vector<Value> arguments;
        for (const VariableId parameter : body.variable_ids()) arguments.push_back(code.load(parameter));
        const Value result = code.call(recipe.function, arguments);
        code.return_value(signature_of(invoke).result->is_void() ? Value::None : result);
        return invoker_ = additions.finish(std::move(body), *recipe.function, true);
    }

    // Casts to the class that declares `method`, which its caller may have no right to name.
    const Method* caster(const Method& method) {
        Body body =
            additions.start(method, method.owner, std::array{rewrite.shop.universe.primitive(ElementType::Object)});
        Builder code(body, BlockId::Entry, 0);
        code.return_value(code.convert(Op::CastClass, method.owner, code.load(VariableId(0))));
        return additions.finish(std::move(body), method, false);
    }

private:
    Value repeat_steps(Builder& code) const {
        std::map<Value, Value> made;
        std::map<VariableId, VariableId> scratch;
        const auto copy = [&](Value original, Values arguments) {
            Instruction it = origin_[original];
            if (operand_of(it.op) == Operand::Variable) {
                if (!scratch.contains(it.variable))
                    scratch[it.variable] = add_variable(code.body(), origin_[it.variable].type);
                it.variable = scratch[it.variable];
            }
            const Value added = code.add(it, arguments);
            if (const Type* constraint = origin_.constraint(original)) set_constraint(code.body(), added, constraint);
            return added;
        };
        // One value may be several inputs, of different types: each is taken once, in order.
        std::vector<bool> is_taken(recipe.inputs.size());
        const auto value_for = [&](Value original) {
            if (made.contains(original)) return made[original];
            for (size_t position = 0; position < recipe.inputs.size(); ++position) {
                const Input& input = recipe.inputs[position];
                if (input.value != original || is_taken[position]) continue;
                is_taken[position] = true;
                return input.read_at != Value::None ? code.address(VariableId(position))
                                                    : code.load(VariableId(position));
            }
            return copy(original, {});
        };
        for (const Value step : recipe.steps) {
            std::vector<Value> arguments;
            for (const Value argument : origin_.arguments(step)) arguments.push_back(value_for(argument));
            made[step] = copy(step, arguments);
        }
        return made[recipe.site];
    }

    void fill_slot(Builder& code, Value made, size_t position, Value value) {
        const Slot& slot = deferral.slots[position];
        if (slot.field == nullptr) {
            Instruction store{.op = Op::StoreElement};
            store.operand_type = slot.type->is_reference() ? code.primitive(ElementType::Object) : slot.type;
            code.add(store, {made, code.integer(static_cast<int64_t>(position)), value});
        } else if (slot.field->owner == recipe.type) {
            code.store(slot.field, made, value);
        } else {
            code.call(setter(*slot.field), {made, value});
        }
    }

    // A base class's field may be private to it.
    const Method* setter(const Field& field) {
        const Method& neighbour = *find_method(field.owner, ".ctor");
        Body body = additions.start(neighbour, rewrite.shop.universe.primitive(ElementType::Void),
                                    std::array{field.owner, field.type});
        Builder code(body, BlockId::Entry, 0);
        const Value owner = code.load(VariableId(0));
        code.store(&field, owner, code.load(VariableId(1)));
        code.return_value();
        return additions.finish(std::move(body), neighbour, false);
    }

    const Body origin_;
    const Method* maker_ = nullptr;
    const Method* invoker_ = nullptr;
};

class Deferrer {
public:
    Deferrer(Helpers& helpers, Body& body, const Trace& trace)
        : helpers_(helpers),
          recipe_(helpers.recipe),
          body_(body),
          trace_(trace),
          slots_(helpers.deferral.slots.size()) {
        const bool is_callee = trace.source != nullptr;
        real_ = add_cell(helpers.reference_type(), is_callee && trace.needs);
        for (const Input& input : recipe_.inputs) inputs_.push_back(add_cell(input.type, false));
        const Slots kept = trace.touched | (trace.needs ? helpers.deferral.trace.written : 0);
        for (size_t slot = 0; slot < slots_.size(); ++slot) {
            if (has_slot(kept, slot))
                slots_[slot] = add_cell(helpers.deferral.slots[slot].type, is_callee && has_slot(trace.written, slot));
        }
    }

    void rewrite_origin() {
        initialize();
        rewrite_uses();
        for (const Value step : recipe_.steps) {
            if (step != recipe_.site) remove(body_, step);
        }
    }

private:
    Cell add_cell(const Type* type, bool is_borrowed) {
        return {add_variable(body_, is_borrowed ? byref_to(type) : type), type, is_borrowed};
    }

    void initialize() {
        Builder code(body_, recipe_.site);
        real_.write(code, code.null());
        for (size_t position = 0; position < inputs_.size(); ++position) {
            const Input& input = recipe_.inputs[position];
            const bool is_address = input.read_at != Value::None;
            inputs_[position].write(
                code, is_address ? Builder(body_, input.read_at).load(input.type, input.value) : input.value);
        }
        for (const Cell& slot : slots_) {
            if (slot.type != nullptr) slot.write(code, slot.type->is_reference() ? code.null() : code.zero(slot.type));
        }
        construct(code);
        // For a null target, the constructor throws now, as it did.
        if (recipe_.checks_target) make_unless(code, Opcode::Brtrue, {inputs_[0].read(code)});
        if (recipe_.checks_signs) make_unless(code, Opcode::Bge, {signs(code), code.integer(0, ElementType::I8)});
    }

    // Negative where an input is.
    Value signs(Builder& code) const {
        Value all = code.integer(0, ElementType::I8);
        for (const Cell& input : inputs_) {
            using enum ElementType;
            const ElementType type = underlying_type(input.type)->primitive;
            if (type != I1 && type != I2 && type != I4 && type != I8) continue;
            all = code.binary(Opcode::Or, all, code.unary(Opcode::ConvI8, input.read(code)));
        }
        return all;
    }

    void make(Builder& code) const {
        std::vector<Value> arguments;
        for (const Cell& input : inputs_) arguments.push_back(input.read(code));
        for (size_t slot = 0; slot < slots_.size(); ++slot) {
            if (has_slot(helpers_.deferral.trace.written, slot)) arguments.push_back(slots_[slot].read(code));
        }
        real_.write(code, code.call(helpers_.maker(), arguments));
    }

    void make_unless(Builder& code, Opcode condition, Values operands) const {
        const BlockId rest = code.split();
        const BlockId making = code.new_block();
        code.branch(condition, operands, rest, making);
        code.enter(making);
        make(code);
        code.jump(rest);
        code.resume();
    }

    const Method* check(std::string_view name) const {
        return SupportLibrary::method(helpers_.rewrite.shop.support.type("Checks"), name);
    }

    void construct(Builder& code) {
        std::vector<Value> terms;
        for (const Term& term : recipe_.construction) {
            std::vector<Value> operands;
            for (const size_t operand : term.operands) operands.push_back(terms[operand]);
            if (term.stored_in == nullptr) {
                terms.push_back(term.input ? inputs_[*term.input].read(code) : code.add(term.instruction, operands));
                continue;
            }
            terms.push_back(Value::None);
            for (size_t slot = 0; slot < slots_.size(); ++slot) {
                if (slots_[slot].type != nullptr && helpers_.deferral.slots[slot].field == term.stored_in)
                    slots_[slot].write(code, operands[0]);
            }
        }
    }

    void rewrite_uses() {
        for (const Use& use : trace_.uses) {
            Builder code(body_, use.at);
            switch (use.kind) {
                case UseKind::Copy:
                    if (!trace_.is_carrier(use.at)) remove(body_, use.at);
                    break;
                case UseKind::NullTest: replace_carriers(use.at, code.string(u"")); break;
                case UseKind::Length:
                    replace(use.at, code.unary(Opcode::ConvU, code.integer(static_cast<int64_t>(recipe_.length))));
                    break;
                case UseKind::Invoke: invoke(code, use.at); break;
                case UseKind::Follow: call_clone(code, use); break;
                case UseKind::Need: need(use); break;
                default: access(code, use);
            }
        }
        for (const Value carrier : trace_.carriers) remove(body_, carrier);
    }

    void replace_carriers(Value user, Value replacement) {
        for (Value& argument : body_.arguments(user)) {
            if (trace_.is_carrier(argument)) argument = replacement;
        }
    }

    void replace(Value old_value, Value new_value) {
        if (new_value != Value::None) replace_uses(body_, old_value, new_value);
        remove(body_, old_value);
    }

    void need(const Use& use) {
        // A function's address stays next to the delegate that is made of it.
        const Value previous = body_[use.at].previous;
        const bool takes_function = previous != Value::None && body_[previous].op == Op::FunctionAddress;
        Builder code(body_, takes_function ? previous : use.at);
        use.may_exist ? make_unless(code, Opcode::Brtrue, {real_.read(code)}) : make(code);
        replace_carriers(use.at, real_.read(code));
    }

    Value access_cell(Builder& code, const Use& use, size_t slot) const {
        const Cell& cell = slots_[slot];
        if (use.kind != UseKind::Write) return use.kind == UseKind::Read ? cell.read(code) : cell.address(code);
        cell.write(code, body_.arguments(use.at).back());
        return Value::None;
    }

    // Ends the current block with a jump to one new block for each element.
    std::vector<BlockId> dispatch_on_index(Builder& code, Value index) const {
        const Value length = code.integer(static_cast<int64_t>(slots_.size()));
        code.call(check("Index"), {index, length});
        std::vector<BlockId> cases(slots_.size());
        std::ranges::generate(cases, [&] { return code.new_block(); });
        cases.size() == 1 ? code.jump(cases[0]) : code.jump_table(index, cases);
        return cases;
    }

    void access(Builder& code, const Use& use) {
        const bool is_indexed = use.slot == any_slot;
        if (!use.may_exist && !is_indexed) return replace(use.at, access_cell(code, use, use.slot));
        const Type* type = use.kind == UseKind::Read ? slots_[is_indexed ? 0 : use.slot].type : body_[use.at].type;
        const VariableId result = type != nullptr ? add_variable(body_, type) : VariableId::None;
        const BlockId rest = code.split();
        const auto finish = [&](Value value) {
            if (type != nullptr) code.store(result, value);
            code.jump(rest);
        };
        if (use.may_exist) {
            const BlockId on_heap = code.new_block();
            const BlockId in_cell = code.new_block();
            code.branch(Opcode::Brtrue, {real_.read(code)}, on_heap, in_cell);
            code.enter(on_heap);
            std::vector<Value> arguments(body_.arguments(use.at).begin(), body_.arguments(use.at).end());
            arguments[0] = real_.read(code);
            finish(code.repeat(use.at, arguments));
            code.enter(in_cell);
        }
        if (is_indexed) {
            size_t slot = 0;
            for (const BlockId block : dispatch_on_index(code, body_.argument(use.at, 1))) {
                code.enter(block);
                finish(access_cell(code, use, slot++));
            }
        } else {
            finish(access_cell(code, use, use.slot));
        }
        code.resume();
        replace(use.at, type != nullptr ? code.load(result) : Value::None);
    }

    void invoke(Builder& code, Value call) {
        std::vector<Value> arguments;
        for (const Cell& target : inputs_) arguments.push_back(target.read(code));
        std::ranges::copy(body_.arguments(call).subspan(1), std::back_inserter(arguments));
        replace(call, code.call(helpers_.invoker(*body_[call].method), arguments));
    }

    void call_clone(Builder& code, const Use& use) {
        const Followed& source = *use.callee->source;
        Body clone = source.body;
        Deferrer callee(helpers_, clone, *use.callee);
        callee.rewrite_uses();

        std::vector<VariableId> parameters;
        std::vector<Value> arguments;
        for (const VariableId parameter : Ids<VariableId>(clone.argument_count)) {
            const Value argument = body_.argument(use.at, index_of(parameter));
            if (trace_.is_carrier(argument)) continue;
            parameters.push_back(parameter);
            arguments.push_back(argument);
        }
        if (body_[use.at].op == Op::CallVirtual && !trace_.is_carrier(body_.argument(use.at, 0))) {
            code.call(check("NotNull"), {arguments[0]});
            // The one override that there is.
            const Type* owner = source.original.owner;
            if (owner != body_[use.at].method->owner)
                arguments[0] = code.call(helpers_.caster(source.original), {arguments[0]});
        }
        const auto pass = [&](const Cell& ours, const Cell& theirs) {
            if (theirs.type == nullptr) return;
            parameters.push_back(theirs.variable);
            arguments.push_back(theirs.is_borrowed ? ours.address(code) : ours.read(code));
        };
        pass(real_, callee.real_);
        for (size_t input = 0; input < inputs_.size(); ++input) pass(inputs_[input], callee.inputs_[input]);
        for (size_t slot = 0; slot < slots_.size(); ++slot) pass(slots_[slot], callee.slots_[slot]);
        replace(use.at, code.call(helpers_.additions.add_clone(std::move(clone), source, parameters), arguments));
    }

    Helpers& helpers_;
    const Recipe& recipe_;
    Body& body_;
    const Trace& trace_;
    Cell real_;  // Null until the object exists.
    std::vector<Cell> inputs_, slots_;
};

}  // namespace

void apply_deferral(Rewrite& rewrite, Additions& additions, Body& body, const Deferral& deferral) {
    Helpers helpers(rewrite, additions, body, deferral);
    Deferrer(helpers, body, deferral.trace).rewrite_origin();
}

}  // namespace unheap::transform::cold
