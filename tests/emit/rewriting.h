// Drives the writer without the passes.
#pragma once

#include "emit/writer.h"
#include "harness/harness.h"
#include "harness/load.h"
#include "support/error.h"

namespace unheap::test {

// Every body, as it was read.
ir::AssemblyEdits all_bodies(const Assembly& assembly);

// Verifies the bodies, writes the assembly and its PDB into `folder`, and returns the assembly's path.
std::string write_edited(const Assembly& assembly, const ir::AssemblyEdits& edits,
                         const std::string& folder = scratch_folder(), const emit::WriterOptions& options = {});

// Sends every method through the IR and back.
std::string round_trip(const std::string& path, const emit::WriterOptions& options = {});

// Appends an instruction to a block.
class CodeAppender {
public:
    explicit CodeAppender(const Method& method);

    ir::Value add(ir::Instruction instruction, std::initializer_list<ir::Value> arguments = {});
    ir::Value integer(int32_t value);
    ir::Value variable(ir::Op op, ir::VariableId id, std::initializer_list<ir::Value> arguments = {});
    ir::Value field(ir::Op op, const Field* field, std::initializer_list<ir::Value> arguments = {});
    ir::Value call(const Method* method, std::initializer_list<ir::Value> arguments);
    ir::Value compute(Opcode opcode, std::initializer_list<ir::Value> arguments);
    void end(ir::Instruction terminator, std::initializer_list<ir::Value> arguments,
             std::initializer_list<ir::BlockId> targets = {});

    ir::Body body;
    ir::BlockId block = ir::BlockId::Entry;
};

}  // namespace unheap::test
