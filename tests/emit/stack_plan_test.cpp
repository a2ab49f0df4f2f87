// Compilers use each temporary once, in stack order. Passes do not, so random programs stand in for them here: the
// generator computes what each must return, and the runtimes run what was written.
#include <random>

#include "emit/rewriting.h"
#include "ir/edit.h"
#include "types/universe.h"

namespace unheap::test {
namespace {

using namespace ir;

constexpr int program_count = 400;

class RandomProgram {
public:
    RandomProgram(const Assembly& assembly, int number)
        : code_(method_named(assembly, "Programs", "P" + std::to_string(number)).self),
          mix_(&method_named(assembly, "Programs", "Mix").self),
          state_(field_of(fields_of(*mix_->def->owner)[0])),
          int_(state_->type),
          random_(static_cast<uint32_t>(number)) {
        for (size_t at = 0; at < memory_.variables.size(); ++at) {
            variables_.push_back(
                add_variable(code_.body, at == 0 ? code_.body.universe().primitive(ElementType::U1) : int_));
        }
        code_.field(Op::StoreStatic, state_, {constant().value});
        memory_.state = known_.back().result;
        add_steps(2 + pick(40), 0);
        const Known last = call();
        code_.end({.op = Op::Return}, {last.value});
        result = static_cast<int32_t>(last.result);
    }

    const Body& body() const { return code_.body; }
    int32_t result = 0;

private:
    struct Known {
        Value value;
        uint32_t result;
    };
    struct Memory {
        std::array<uint32_t, 5> variables{};
        uint32_t state = 0;
    };

    uint32_t pick(size_t count) { return static_cast<uint32_t>(random_() % count); }
    // Mostly a recent one, as those may still be on the stack.
    Known operand() {
        return known_[known_.size() - 1 - pick(pick(4) == 0 ? known_.size() : std::min<size_t>(known_.size(), 4))];
    }
    Known keep(Value value, uint32_t outcome) { return known_.emplace_back(Known{value, outcome}); }

    Known constant() {
        const uint32_t number = pick(1000);
        return keep(code_.integer(static_cast<int32_t>(number)), number);
    }

    Known call() {
        const Known a = operand(), b = operand(), c = operand();
        memory_.state = memory_.state * 31 + a.result * 7 + b.result * 3 + c.result;
        return keep(code_.call(mix_, {a.value, b.value, c.value}), memory_.state);
    }

    void store(size_t variable) {
        const Known stored = operand();
        memory_.variables[variable] = variable == 0 ? stored.result & 0xFF : stored.result;
        if (variable != 1) return void(code_.variable(Op::StoreVariable, variables_[variable], {stored.value}));
        const Value pointer = code_.compute(Opcode::ConvU, {code_.variable(Op::VariableAddress, variables_[1])});
        code_.add({.op = Op::Store, .operand_type = int_}, {pointer, stored.value});
    }

    void pass_through_stack_memory() {
        const Known size = keep(code_.compute(Opcode::Add, {code_.integer(4), code_.integer(4)}), 8),
                    stored = operand();
        const Type* pointer = code_.body.universe().primitive(ElementType::I);
        const Value memory = code_.add({.op = Op::StackAlloc, .type = pointer}, {size.value});
        code_.add({.op = Op::Store, .operand_type = int_}, {memory, stored.value});
        keep(code_.add({.op = Op::Load, .type = int_, .operand_type = int_}, {memory}), stored.result);
    }

    void choose(int depth) {
        const Known left = operand(), right = operand();
        const std::array blocks{add_block(code_.body, RegionId::Root), add_block(code_.body, RegionId::Root),
                                add_block(code_.body, RegionId::Root)};
        const uint32_t taken = pick(2);
        code_.end({.op = Op::Branch, .opcode = Opcode::BltUn}, {left.value, right.value},
                  {blocks[taken], blocks[1 - taken]});
        const VariableId joined = add_variable(code_.body, int_);
        const Memory before = memory_;
        const size_t visible = known_.size();
        std::array<std::pair<Memory, uint32_t>, 2> after;
        for (size_t arm = 0; arm < 2; ++arm) {
            code_.block = blocks[arm];
            add_steps(pick(4), depth + 1);
            const Known chosen = operand();
            code_.variable(Op::StoreVariable, joined, {chosen.value});
            code_.end({.op = Op::Jump}, {}, {blocks[2]});
            after[arm] = {std::exchange(memory_, before), chosen.result};
            known_.resize(visible);
        }
        const auto& [memory, outcome] = after[left.result < right.result ? taken : 1 - taken];
        memory_ = memory;
        code_.block = blocks[2];
        keep(code_.variable(Op::LoadVariable, joined), outcome);
    }

    void add_steps(uint32_t count, int depth) {
        for (; count > 0; --count) {
            const uint32_t kind = pick(20), variable = pick(variables_.size());
            if (kind < 2) {
                constant();
            } else if (kind < 6) {
                const Known left = operand(), right = operand();
                keep(code_.compute(Opcode::Sub, {left.value, right.value}), left.result - right.result);
            } else if (kind < 8) {
                const Known negated = operand();
                keep(code_.compute(Opcode::Not, {negated.value}), ~negated.result);
            } else if (kind < 10) {
                keep(code_.field(Op::LoadStatic, state_), memory_.state);
            } else if (kind < 13) {
                call();
            } else if (kind < 15) {
                store(variable);
            } else if (kind < 18) {
                keep(code_.variable(Op::LoadVariable, variables_[variable]), memory_.variables[variable]);
            } else if (kind == 18) {
                pass_through_stack_memory();
            } else if (depth < 2) {
                choose(depth);
            }
        }
    }

    CodeAppender code_;
    const Method* mix_;
    const Field* state_;
    const Type* int_;
    std::mt19937 random_;
    std::vector<VariableId> variables_;
    std::vector<Known> known_;
    Memory memory_;
};

TEST(StackPlan, RandomProgramsComputeWhatTheyShould) {
    std::string source = R"(public static class Programs {
        static int state;
        static int Mix(int a, int b, int c) => state = state * 31 + a * 7 + b * 3 + c;)";
    for (int number = 0; number < program_count; ++number)
        source += fmt::format("public static int P{}() => 0;", number);
    const Assembly& assembly = load(compile_text("Programs", source + "}", {.target = Target::Mono}));

    AssemblyEdits edits;
    std::map<std::string, std::string> expected;
    for (int number = 0; number < program_count; ++number) {
        const RandomProgram program(assembly, number);
        edits.bodies.push_back(program.body());
        expected[fmt::format("Programs::P{}", number)] = fmt::format("7: {}", program.result);
    }
    const std::string written = write_edited(assembly, edits);
    for (const Host host : {Host::FirstTier, Host::Mono}) {
        const auto probed = probe(host, written);
        for (const auto& [name, result] : expected) EXPECT_EQ(probed.at(name).results, result) << name;
    }
}

}  // namespace
}  // namespace unheap::test
