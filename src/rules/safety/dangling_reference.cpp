// dangling-reference: a reference into the method's own frame, or a `scoped` one, is returned or is stored where the
// caller can reach it.
#include <algorithm>

#include "rules/common/annotations.h"
#include "rules/safety/checks.h"
#include "rules/safety/lifetimes.h"
#include "support/error.h"

namespace unheap {
namespace {

using ir::Op;
using ir::Value;

struct ShortLived {
    std::string what;
    std::string_view compiler_error, fix;
};

constexpr std::string_view use_longer_lived_storage = "Return a copy, or let the caller supply the storage";

// A cast is how code says that it knows better than `scoped`, so only what the compiler tracks counts here.
std::optional<ShortLived> scoped_origin(const ir::Body& body, Origins origins, bool by_reference, Value at) {
    const MethodDef& method = *body.method->def;
    for (uint32_t argument = 0; argument < body.argument_count; ++argument) {
        const Type* type = body.variables[argument].type;
        const bool is_byref = type->kind == TypeKind::ByRef;
        if ((origins & (is_byref ? origin::argument_target(argument) : origin::argument_contents(argument))) == 0) {
            continue;
        }
        if (!is_scoped_argument(method, argument) || is_compiler_generated(*method.owner)) continue;
        if (argument == 0 && !method.is_static()) {
            return ShortLived{"a field of the struct itself", "CS8170", "Mark the member [UnscopedRef]"};
        }
        return ShortLived{fmt::format("the scoped parameter {}", variable_name(body, ir::VariableId{argument}, at)),
                          by_reference && is_byref ? "CS9075" : "CS8352",
                          is_out_argument(method, argument) ? "Mark the parameter [UnscopedRef]" : "Remove 'scoped'"};
    }
    return std::nullopt;
}

std::optional<ShortLived> short_lived_origin(const ir::Body& body, Origins origins, const Outflow& outflow) {
    const TypeKind result = signature_of(*body.method).result->kind;
    const bool by_reference = !outflow.argument && result == TypeKind::ByRef;
    const bool mixed = body[outflow.at].is_call();
    const auto error = [&](std::string_view direct) { return mixed ? "CS8350" : by_reference ? direct : "CS8352"; };
    const Origins all = origin::hidden_or_not(origins);
    if ((all & origin::stack_buffer) != 0) {
        return ShortLived{"a stackalloc buffer", error("CS8352"), use_longer_lived_storage};
    }
    if ((all & origin::local) != 0) return ShortLived{"a local variable", error("CS8168"), use_longer_lived_storage};
    if ((all & origin::by_value_parameter) != 0) {
        return ShortLived{"a parameter that is passed by value", error("CS8166"), "Pass it by reference"};
    }
    if (!outflow.argument && result == TypeKind::Pointer) return std::nullopt;
    return scoped_origin(body, origins, by_reference, outflow.at);
}

// In Debug builds, and from inside a `try`, each `return` stores to one temporary and jumps to a shared exit.
Values return_statements(const BodyIndex& index, Value exit) {
    const ir::Body& body = index.body;
    const Value result = body.argument(exit, 0);
    const bool shared = body[result].op == Op::LoadVariable && body[body[exit].block].first == result &&
                        variable_name(body, body[result].variable, result).empty();
    Values stores;
    if (shared) {
        std::ranges::copy_if(index.uses().of(body[result].variable), std::back_inserter(stores),
                             [&](Value user) { return body[user].op == Op::StoreVariable; });
    }
    return stores;
}

bool report_dangling(const ir::Body& body, const Outflow& outflow, Origins origins, Value at,
                     std::vector<Finding>& findings) {
    const auto storage = short_lived_origin(body, origins, outflow);
    if (!storage) return false;
    const std::string way =
        outflow.argument
            ? fmt::format("stored in '{}'", variable_name(body, static_cast<ir::VariableId>(*outflow.argument), at))
            : "returned";
    findings.push_back({Rule::DanglingReference, place_of(*body.method->def, body[at].offset),
                        fmt::format("A reference to {} is {}, and can outlive that storage ({}). {}.", storage->what,
                                    way, storage->compiler_error, storage->fix),
                        storage->what});
    return true;
}

}  // namespace

void check_dangling_references(const BodyIndex& index, std::vector<Finding>& findings) {
    const ir::Body& body = index.body;
    if (!has_way_out(body)) return;
    const Lifetimes lifetimes = lifetimes_of(index);
    const Type* result = signature_of(*body.method).result;
    Value reported = Value::None;
    for (const Outflow& outflow : lifetimes.outflows) {
        // An address that is returned as a number is not there to be followed.
        if (!outflow.argument && result->stack == StackKind::NativeInt && result->kind != TypeKind::Pointer) continue;
        if (outflow.at == reported || !short_lived_origin(body, outflow.origins, outflow)) continue;
        reported = outflow.at;
        bool placed = false;
        for (const Value store : outflow.argument ? Values() : return_statements(index, outflow.at)) {
            const Origins stored = lifetimes.values[ir::index_of(body.argument(store, 0))];
            placed |= report_dangling(body, outflow, stored, store, findings);
        }
        if (!placed) report_dangling(body, outflow, outflow.origins, outflow.at, findings);
    }
}

}  // namespace unheap
