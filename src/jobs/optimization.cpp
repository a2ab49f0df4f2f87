#include "jobs/optimization.h"

#include <algorithm>

#include "jobs/job.h"
#include "jobs/output_folder.h"
#include "report/progress.h"
#include "semantics/program.h"
#include "support/folders.h"
#include "support/listing.h"
#include "support/parallel.h"
#include "types/names.h"

namespace unheap {
namespace {

using transform::OptimizedAssembly;

bool has_edits(const OptimizedAssembly& result) { return !result.edits.bodies.empty() || !result.edits.types.empty(); }

// Adds the methods that went into a body which a missing reference keeps from being written.
bool exclude_unwritable(std::span<const OptimizedAssembly> results, std::vector<std::string>& excluded) {
    const size_t before = excluded.size();
    for (const OptimizedAssembly& result : results) {
        for (const ir::Body& body : result.edits.bodies) {
            if (emit::why_not_writable(body).empty() || body.frames[0].method == nullptr) continue;
            const std::string name = full_name(*body.frames[0].method);
            if (std::ranges::count(excluded, name) == 0) excluded.push_back(name);
        }
    }
    return excluded.size() != before;
}

bool has_other_symbols(const Assembly& assembly) {
    return assembly.pdb() == nullptr &&
           (is_file(assembly.path() + ".mdb") || is_file(std::string(without_extension(assembly.path())) + ".pdb"));
}

struct Loss {
    std::string_view what;
    bool (*applies)(const Assembly& assembly, const emit::WrittenAssembly& written);
};

constexpr Loss possible_losses[] = {
    {"dropped the ReadyToRun code of {}, so start-up takes more JIT time: precompile after optimizing",
     [](const Assembly&, const emit::WrittenAssembly& written) { return written.dropped_ready_to_run; }},
    {"dropped the Authenticode signature of {}: sign after optimizing",
     [](const Assembly&, const emit::WrittenAssembly& written) { return written.dropped_authenticode; }},
    {"public-signed {}, which .NET and Mono accept: for .NET Framework, pass the original key pair with --key",
     [](const Assembly&, const emit::WrittenAssembly& written) { return written.public_signed; }},
    {"left out the symbols of {}, as its PDB is damaged",
     [](const Assembly&, const emit::WrittenAssembly& written) { return written.dropped_damaged_pdb; }},
    {"left out the symbols of {}, as only a matching portable PDB can be rewritten",
     [](const Assembly& assembly, const emit::WrittenAssembly&) { return has_other_symbols(assembly); }},
};

std::vector<std::string> describe_losses(std::span<const OptimizedAssembly> results,
                                         std::span<const emit::WrittenAssembly> written) {
    std::vector<std::string> notes;
    for (const Loss& loss : possible_losses) {
        std::vector<std::string_view> names;
        for (size_t at = 0; at < results.size(); ++at) {
            const Assembly& assembly = *results[at].assembly;
            if (has_edits(results[at]) && loss.applies(assembly, written[at])) names.push_back(assembly.name());
        }
        if (!names.empty()) notes.push_back(fmt::format(fmt::runtime(loss.what), list_a_few(names)));
    }
    return notes;
}

std::vector<Universe*> all_universes(const Workspace& workspace) {
    std::vector<Universe*> universes;
    for (const std::unique_ptr<Universe>& universe : workspace.universes()) universes.push_back(universe.get());
    return universes;
}

// One program may span several universes, as a library that may be replaced has its own. Its patches reach them all.
void share_patching(const std::vector<Universe*>& universes) {
    Patching strongest = Patching::None;
    for (Universe* universe : universes) strongest = std::max(strongest, patching_in(*universe));
    for (Universe* universe : universes) expect_patches(*universe, strongest);
}

size_t count_methods(const std::vector<Universe*>& universes) {
    size_t count = 0;
    for (const Universe* universe : universes) {
        for (const Assembly* input : universe->inputs()) count += input->metadata().row_count(Table::MethodDef);
    }
    return count;
}

}  // namespace

Optimization::Optimization(const Workspace& workspace, const transform::OptimizeOptions& options)
    : Optimization(all_universes(workspace), options) {}

Optimization::Optimization(const std::vector<Universe*>& universes, const transform::OptimizeOptions& options) {
    Progress progress("Optimizing", count_methods(universes));
    share_patching(universes);

    size_t numbered = 0;
    for (Universe* universe : universes) {
        transform::OptimizeOptions own = options;
        own.progress = [&progress](size_t methods) { progress.advance(methods); };
        own.why_not_writable = [](const Assembly& assembly) { return emit::why_not_writable(assembly); };
        own.first_rewrite -= std::min(numbered, own.first_rewrite);
        own.last_rewrite -= std::min(numbered, own.last_rewrite);
        for (OptimizedAssembly& result : optimize(*scanners_.emplace_back(std::make_unique<Scanner>(*universe)), own)) {
            numbered += result.numbered;
            results_.push_back(std::move(result));
        }
    }
}

Optimization::~Optimization() = default;

std::vector<OptimizedAssembly> Optimization::optimize(const Scanner& scanner, transform::OptimizeOptions options) {
    for (;;) {
        // The last one keeps its caches, as freeing them would only take time.
        if (!optimizers_.empty()) optimizers_.back()->free_caches();
        optimizers_.push_back(std::make_unique<transform::Optimizer>(scanner, options));
        std::vector<OptimizedAssembly> results = optimizers_.back()->optimize_inputs();
        if (!exclude_unwritable(results, options.excluded)) return results;
    }
}

std::vector<const MethodDef*> Optimization::rewritten_methods() const {
    std::vector<const MethodDef*> methods;
    for (const OptimizedAssembly& result : results_) {
        methods.insert(methods.end(), result.rewritten.begin(), result.rewritten.end());
    }
    return methods;
}

const Scanner& Optimization::scanner_for(const Assembly& assembly) const {
    return **std::ranges::find(scanners_, &assembly.universe(),
                               [](const auto& scanner) { return &scanner->universe(); });
}

std::vector<std::string> Optimization::write(OutputFolder& folder, const emit::SigningKey* key) const {
    std::vector<emit::WrittenAssembly> written(results_.size());
    parallel_for(results_.size(), [&](size_t at) {
        const OptimizedAssembly& result = results_[at];
        if (has_edits(result)) written[at] = emit::write_assembly(*result.assembly, result.edits, {key});
    });
    std::vector<std::string> notes = describe_losses(results_, written);
    for (size_t at = 0; at < results_.size(); ++at) {
        if (has_edits(results_[at])) folder.replace(*results_[at].assembly, std::move(written[at]));
    }
    folder.write();
    return notes;
}

}  // namespace unheap
