#include "emit/rewriting.h"

#include "ir/edit.h"
#include "ir/import.h"
#include "ir/typing.h"
#include "ir/verify.h"
#include "support/folders.h"
#include "types/names.h"
#include "types/universe.h"

namespace unheap::test {

using namespace ir;

AssemblyEdits all_bodies(const Assembly& assembly) {
    AssemblyEdits edits;
    for (const uint32_t row : assembly.metadata().rows(Table::MethodDef)) {
        const MethodDef& def = assembly.method_def(row);
        if (def.has_body()) edits.bodies.push_back(import_body(def.self));
    }
    return edits;
}

std::string write_edited(const Assembly& assembly, const AssemblyEdits& edits, const std::string& folder,
                         const emit::WriterOptions& options) {
    for (const Body& body : edits.bodies) {
        for (const Problem& problem : verify(body, Author::Rewriter)) {
            fail("{}: {}", full_name(*body.method->def), problem.message);
        }
    }
    const emit::WrittenAssembly written = emit::write_assembly(assembly, edits, options);
    const std::string path = join_path(folder, file_name_of(assembly.path()));
    write_file(path, written.image);
    if (!written.pdb.empty()) write_file(std::string(without_extension(path)) + ".pdb", written.pdb);
    return path;
}

std::string round_trip(const std::string& path, const emit::WriterOptions& options) {
    return write_edited(load(path), all_bodies(load(path)), scratch_folder(), options);
}

CodeAppender::CodeAppender(const Method& method) {
    body.method = &method;
    body.init_locals = true;
    body.regions.emplace_back();
    body.frames.push_back({method.def});
    add_block(body, RegionId::Root);
    for (const Type* type : signature_of(method).parameters) body.variables.push_back({type, VariableKind::Argument});
    body.argument_count = static_cast<uint32_t>(body.variables.size());
}

Value CodeAppender::add(Instruction instruction, std::initializer_list<Value> arguments) {
    return insert(body, block, Value::None, instruction, arguments);
}

Value CodeAppender::integer(int32_t value) {
    return add({.op = Op::Integer, .type = body.universe().primitive(ElementType::I4), .integer = value});
}

Value CodeAppender::variable(Op op, VariableId id, std::initializer_list<Value> arguments) {
    const Type* type = op == Op::LoadVariable ? body[id].type : nullptr;
    if (op == Op::VariableAddress) {
        body[id].address_taken = true;
        type = byref_to(body[id].type);
    }
    return add({.op = op, .type = type, .variable = id}, arguments);
}

Value CodeAppender::field(Op op, const Field* field, std::initializer_list<Value> arguments) {
    const Type* type = op == Op::StoreField || op == Op::StoreStatic ? nullptr : field->type;
    return add({.op = op, .type = op == Op::FieldAddress ? byref_to(type) : type, .field = field}, arguments);
}

Value CodeAppender::call(const Method* method, std::initializer_list<Value> arguments) {
    const Type* result = signature_of(*method).result;
    return add({.op = Op::Call, .type = result->is_void() ? nullptr : result, .method = method}, arguments);
}

Value CodeAppender::compute(Opcode opcode, std::initializer_list<Value> arguments) {
    const Type* first = body[*arguments.begin()].type;
    if (arguments.size() == 1)
        return add({.op = Op::Unary, .opcode = opcode, .type = unary_result(opcode, first)}, arguments);
    const Type* type = binary_result(opcode, first, body[*(arguments.end() - 1)].type);
    return add({.op = Op::Binary, .opcode = opcode, .type = type}, arguments);
}

void CodeAppender::end(Instruction terminator, std::initializer_list<Value> arguments,
                       std::initializer_list<BlockId> targets) {
    add(terminator, arguments);
    set_successors(body, block, targets);
}

}  // namespace unheap::test
