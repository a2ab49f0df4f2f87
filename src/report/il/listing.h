// Disassembly in ILAsm's syntax, with source lines and allocations as comments.
#pragma once

#include <memory>

#include "report/text.h"
#include "support/concurrent_map.h"
#include "types/members.h"

namespace unheap::il {

void write_assembly(Output& output, const Assembly& assembly);

class Listing;

// Lists single methods, of any assemblies. Threads may share it.
class MethodListings {
public:
    explicit MethodListings(const TextStyle& style);
    ~MethodListings();

    // Under a comment with its full name and token.
    void append(std::string& text, const MethodDef& method) const;

private:
    TextStyle style_;
    mutable ConcurrentMap<const Assembly*, std::shared_ptr<const Listing>> listings_;
};

}  // namespace unheap::il
