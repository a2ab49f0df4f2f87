// Each rewrite clones its callees for itself, and many such clones come out alike. An assembly needs only one of each.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "transform/added_code.h"

namespace unheap::transform {

class DuplicateMethods {
public:
    explicit DuplicateMethods(const AddedCode& added) : added_(added) {}

    // Where the body names an added method, makes it name the first one met that has the same code.
    void merge_callees(ir::Body& body);

private:
    using Fingerprint = std::vector<uint64_t>;

    const MethodDef* first_like(const MethodDef& method);
    Fingerprint fingerprint_of(const ir::Body& body);
    void append_operand(Fingerprint& print, const ir::Instruction& instruction);

    const AddedCode& added_;
    boost::unordered_flat_map<const MethodDef*, const MethodDef*> firsts_;
    boost::unordered_flat_map<Fingerprint, const MethodDef*> by_fingerprint_;
};

}  // namespace unheap::transform
