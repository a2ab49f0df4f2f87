// The weights are RyuJIT's: Microsoft fitted them by regression, which is why some are negative.
#include "analysis/jit/native_size.h"

#include <algorithm>

namespace unheap {
namespace {

using enum Opcode;

constexpr int16_t average_weight = 65;

// clang-format off
constexpr auto opcode_weights = [] {
    std::array<int16_t, opcode_count> weights{};
    weights.fill(average_weight);
    const auto from = [&](Opcode first, std::initializer_list<int16_t> run) {
        std::ranges::copy(run, weights.begin() + static_cast<ptrdiff_t>(first));
    };
    from(Ldarg0, {10, 16, 35, 28, 12, 9, 22, 24, 6, 34, 4, 49, 32, 77, 21, 32, 61, -45});
    from(Ldnull, {7, 22, 15, 28, 34, -6, 20, 4, 10, 56, 42, 41, 38, 160, 33, 113});
    from(Dup, {11, -24, 65, 79, 65, 19, 44, 27, 25, 6, 20, 33, 53, 28, 12, 85, -52, 147, -63});
    from(Switch, {116, -19, 17, -18, 10, -11, -33, 41, -110, 31, 45, 1, 60, 36, 40, 11, 84, 50, 73});
    from(Add, {-12, -15, -9, 35, 89, 89, 82, -5, -7, 35, 0, 17, 27, 58, 19, 78, 54, 2, 99, 273, 197, 45, 55});
    from(Callvirt, {83, 65, 29, 66, 227, 261, 166, 209});
    from(Throw, {210, 18, 17, 31, 159, 177, 125, 36, 148, 148, 148, 148, 148, 148, 148, 148, 148, 148});
    from(Box, {247, 152, 7, 145, 103, 91, 267, 148, 92, 213, 223, 65, 65, 549, 81});
    from(StelemI1, {14, 23, 66, 254, 65, 65, 94, 65, 65, 274});
    from(ConvOvfI4, {242, 65, 293, 293});
    from(Ldtoken, {32, 25, 50, 0, 178});
    from(LeaveS, {-17, 182, -36});
    from(Arglist, {120, 20, -1, 47, 26, 85, 102, 234});
    from(Localloc, {347});
    from(Volatile, {-44, 65, 55});
    from(Sizeof, {38, -68});
    return weights;
}();

struct Idiom {
    std::array<Opcode, 6> opcodes;  // Padded with Nop.
    int16_t weight;
};

// Sequences that are weighed as one, the longer first.
constexpr auto idioms = std::to_array<Idiom>({
    {{Ldarg0, Dup, Ldfld, Ldarg1, Add, Stfld}, 34}, {{Ldarg0, Dup, Ldfld, Ldarg1, Sub, Stfld}, -10},
    {{Ldarg0, Dup, Ldfld, Ldarg1, Mul, Stfld}, 65}, {{Ldarg0, Dup, Ldfld, Ldarg1, Div, Stfld}, 65},
    {{Ldarg0, Ldfld, Ldarg1, Ldfld, Add}, 65}, {{Ldarg0, Ldfld, Ldarg1, Ldfld, Sub}, 65},
    {{LdargaS, Ldfld, LdargaS, Ldfld, Add}, 65}, {{LdargaS, Ldfld, LdargaS, Ldfld, Sub}, 65},
    {{Ldarg0, Ldarg1, Ldfld, Stfld}, 64},
    {{Ldarg0, Ldarg1, Stfld}, 69}, {{Ldarg0, Ldarg2, Stfld}, 98}, {{Ldarg0, Ldarg3, Stfld}, 97},
    {{Ldarg0, LdcI40, Stfld}, 32}, {{Ldarg0, LdcR4, Stfld}, 65}, {{Ldarg0, LdcR8, Stfld}, 38},
    {{Ldarg0, Ldfld}, 31}, {{Ldarg1, Ldfld}, 29}, {{Ldarg2, Ldfld}, 22}, {{Ldarg3, Ldfld}, 321},
    {{LdargaS, Ldfld}, 46}, {{LdlocaS, Ldfld}, 8}, {{Constrained, Callvirt}, 161},
    {{Stloc0, Ldloc0}, 20}, {{Stloc1, Ldloc1}, -7}, {{Stloc2, Ldloc2}, -10}, {{Stloc3, Ldloc3}, -4},
    {{LdcR4, Add}, 65}, {{LdcR4, Sub}, 65}, {{LdcR4, Mul}, 65}, {{LdcR4, Div}, 65},
    {{LdcR8, Add}, 52}, {{LdcR8, Sub}, 65}, {{LdcR8, Mul}, -169}, {{LdcR8, Div}, -17},
    {{ConvR4, Add}, 65}, {{ConvR4, Sub}, 65}, {{ConvR4, Mul}, 65}, {{ConvR4, Div}, 65},
    {{ConvR8, Mul}, 358}, {{ConvR8, Div}, 65},
});
// clang-format on

// The number of opcodes that the idiom covers at the start of `code`; 0 where it does not match.
size_t idiom_length(const Idiom& idiom, std::span<const WeighedOpcode> code) {
    size_t length = 0;
    for (; length < idiom.opcodes.size() && idiom.opcodes[length] != Nop; ++length) {
        if (length == code.size() || code[length].opcode != idiom.opcodes[length]) return 0;
    }
    return length;
}

}  // namespace

int estimate_native_size(std::span<const WeighedOpcode> code) {
    int size = 0;
    while (!code.empty()) {
        size_t length = 1;
        int weight = opcode_weights[static_cast<size_t>(code[0].opcode)];
        if (code[0].of_primitive) {
            weight = code[0].opcode == LdargaS ? 55 : 35;
        } else {
            for (const Idiom& idiom : idioms) {
                if (const size_t matched = idiom_length(idiom, code)) {
                    length = matched;
                    weight = idiom.weight;
                    break;
                }
            }
        }
        size += weight;
        code = code.subspan(length);
    }
    return size;
}

}  // namespace unheap
