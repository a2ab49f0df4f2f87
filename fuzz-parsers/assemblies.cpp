// Targets that load the input with its references: signatures and types, IL, and all that is built on those.
#include <algorithm>

#include "analysis/scanner.h"
#include "emit/writer.h"
#include "fuzz-parsers/targets.h"
#include "report/il/listing.h"
#include "rules/invalid_il.h"
#include "rules/scan_rules.h"
#include "support/output.h"
#include "transform/optimize.h"
#include "types/csharp_names.h"
#include "types/hierarchy.h"
#include "types/layout.h"
#include "types/names.h"

namespace unheap::fuzz {
namespace {

void examine_type(const Type* type) {
    full_name(type);
    csharp_name(type);
    all_interfaces(type);
    heap_size(type);
    may_have_finalizer(type);
    if (layout_of(type).known()) padding_bytes(type);
}

void examine_definition(const TypeDef& def) {
    examine_type(def.self);
    generic_parameters(def);
    smaller_field_order(def.self);
    for (const FieldDef& field : fields_of(def)) examine_type(field_of(field)->type);
    for (const MethodDef& method : methods_of(def)) {
        csharp_signature(method);
        generic_parameters(method);
        for (const Method* overridden : overridden_methods(method)) resolve_virtual(def.self, overridden);
    }
}

void scan_with_rules(const Scanner& scanner) {
    ScanRules rules(scanner);
    scanner.scan({.visit = [&](ScannedMethod& method) { rules.visit(method); }});
    rules.finish({});
}

void optimize_and_write(const Scanner& scanner) {
    const transform::Optimizer optimizer(
        scanner, {.why_not_writable = [](const Assembly& assembly) { return emit::why_not_writable(assembly); }});
    for (const transform::OptimizedAssembly& result : optimizer.optimize_inputs()) {
        const auto is_writable = [](const ir::Body& body) { return emit::why_not_writable(body).empty(); };
        if (result.left_alone.empty() && std::ranges::all_of(result.edits.bodies, is_writable)) {
            emit::write_assembly(*result.assembly, result.edits);
        }
    }
}

}  // namespace

void read_signatures(Input input) {
    const std::unique_ptr<Universe> universe = universe_of(input);
    const Assembly& assembly = *universe->inputs().front();
    const auto for_each = [&](Table table, const std::function<void(Token)>& read) {
        for (const uint32_t row : assembly.metadata().rows(table)) allow_refusal([&] { read({table, row}); });
    };
    const auto read_member = [&](Token token) {
        if (assembly.is_field(token)) return examine_type(assembly.field(token)->type);
        csharp_name(*assembly.method(token));
        examine_type(signature_of(*assembly.method(token)).result);
    };
    for_each(Table::TypeDef, [&](Token token) { examine_definition(assembly.type_def(token.row())); });
    for_each(Table::TypeRef, [&](Token token) { full_name(assembly.type(token)); });
    for_each(Table::TypeSpec, [&](Token token) { examine_type(assembly.type(token)); });
    for_each(Table::MemberRef, read_member);
    for_each(Table::MethodSpec, read_member);
    for_each(Table::StandAloneSig, [&](Token token) { assembly.locals(token); });
}

void verify_code(Input input) {
    const std::unique_ptr<Universe> universe = universe_of(input);
    const Assembly* assembly = universe->inputs().front();
    verify_assemblies({&assembly, 1}, [](size_t) {});
}

void run_analyses(Input input) {
    const std::unique_ptr<Universe> universe = universe_of(input);
    const Scanner scanner(*universe);
    allow_refusal([&] { scan_with_rules(scanner); });
    allow_refusal([&] { optimize_and_write(scanner); });
    Output output("/dev/null");
    il::write_assembly(output, *universe->inputs().front());
}

}  // namespace unheap::fuzz
