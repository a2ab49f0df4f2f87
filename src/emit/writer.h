// Writes an assembly and its portable PDB with the rewriter's edits applied.
#pragma once

#include <string>
#include <vector>

#include "ir/assembly_edits.h"
#include "types/assembly.h"

namespace unheap::emit {

class SigningKey;

struct WriterOptions {
    const SigningKey* key = nullptr;  // Used if it is the assembly's; without it a strong name is public-signed.
};

struct WrittenAssembly {
    std::vector<uint8_t> image;
    std::vector<uint8_t> pdb;  // Empty where the input has none, or has it embedded.
    bool dropped_ready_to_run = false;
    bool dropped_authenticode = false;
    bool dropped_damaged_pdb = false;
    bool public_signed = false;  // It had a real signature, and there was no key to renew it.
};

// Why the assembly must be left as it is (mixed mode, several modules...), or empty if it can be written.
std::string_view why_not_writable(const Assembly& assembly);
// The same for a body, which can only fail where a referenced assembly is missing. Quick in every other case.
std::string_view why_not_writable(const ir::Body& body);

// Existing types, fields and methods keep their tokens. Every body must have passed the verifier. The result depends
// on nothing but the arguments. Several assemblies may be written at once.
WrittenAssembly write_assembly(const Assembly& assembly, const ir::AssemblyEdits& edits,
                               const WriterOptions& options = {});

}  // namespace unheap::emit
