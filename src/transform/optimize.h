// Runs the passes over a universe's inputs. docs/internals/rewriting.md gives the promise that they keep.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/scanner.h"
#include "analysis/sites/removal.h"
#include "ir/assembly_edits.h"

namespace unheap::transform {

struct OptimizeOptions {
    std::vector<std::string> excluded;  // Patterns of methods that are neither changed nor copied.
    std::vector<std::string> skipped;   // Names of passes.
    std::vector<std::string> listed;    // Patterns of methods whose IR is listed before and after each pass.
    bool is_patchable = false;          // Mods will patch the program, so no method may rely on another's code.
    // Of the methods that would change, in order of input and token and counted from 1, only these do.
    size_t first_rewrite = 1, last_rewrite = SIZE_MAX;
    // Chooses the methods whose outcomes are needed; without it, all are. Others are tried only where those outcomes
    // depend on them. The edits are then incomplete, and must not be written.
    std::function<bool(const MethodDef&)> wanted;
    // From a profile: the bytes allocated in a method. Costly methods get more of the budget for growth, and first.
    std::function<uint64_t(const MethodDef&)> measured_bytes;
    // Asks the writer for a reason why it cannot write an assembly. Empty means that it can.
    std::function<std::string_view(const Assembly&)> why_not_writable;
    // Called now and then, from any thread, with the number of methods newly done.
    std::function<void(size_t)> progress;
};

// A condition that several passes give to Outcome::only_for.
constexpr std::string_view first_levels_of_recursion = "the first levels of a recursion";

// What became of an allocation that a method makes, itself or through the call at `offset`.
struct Outcome {
    const MethodDef* method = nullptr;
    uint32_t offset = 0;
    const MethodDef* made_in = nullptr;  // The callee, where it is not the method's own.
    const Type* type = nullptr;          // May be null.
    std::optional<uint64_t> bytes;
    std::string_view pass;
    std::string_view reason;     // Why it stays; empty where it was removed.
    bool jit_may_match = false;  // See Gain.
    bool was_withdrawn = false;  // A pass could have removed it, but the driver said no.
    Extent extent = Extent::Always;
    std::string condition;  // The types or sizes for which it is gone, if it is not gone for all.

    // Whether a pass rewrote the site, to any extent.
    bool removed() const { return reason.empty(); }
    // Narrows the claim. `cases` completes "It is removed for...", as in "arrays and List<T>" or "up to 64 elements".
    // The conditions of several calls must all hold.
    Outcome& only_for(std::string_view cases);
    // Narrows the claim: some paths still make the allocation.
    Outcome& moved_to_rare_path();
};

// A rewrite that the verifier refused, which is our fault. It is left out.
struct Fault {
    const MethodDef* method;
    std::string message;
};

struct OptimizedAssembly {
    const Assembly* assembly = nullptr;
    ir::AssemblyEdits edits;  // Empty where nothing changes.
    // By token and offset. Only sites that some pass looked at are here.
    std::vector<Outcome> outcomes;
    std::vector<Fault> faults;
    std::string listing;                      // See OptimizeOptions::listed.
    std::vector<const MethodDef*> rewritten;  // In order.
    size_t numbered = 0;          // The count of those, plus the methods that first_rewrite and last_rewrite held back.
    std::string_view left_alone;  // Why no method was tried, or empty.
};

struct PassDescription {
    std::string_view name, summary;
};
std::vector<PassDescription> pass_descriptions();

class PassEnvironment;

// One for each universe; threads may share it. The edits refer to it, so it must outlive them.
class Optimizer {
public:
    // Fails for an unknown name in `options.skipped`.
    Optimizer(const Scanner& scanner, OptimizeOptions options = {});
    ~Optimizer();

    // One for each input, in order, on all cores.
    std::vector<OptimizedAssembly> optimize_inputs() const;
    // Frees what the passes have cached, which is most of the memory. The results stay valid.
    void free_caches();

private:
    std::unique_ptr<PassEnvironment> env_;
};

}  // namespace unheap::transform
